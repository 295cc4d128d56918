//! Freeing a message, with a bounded stack however deep its tree is.

use std::cell::{Cell, RefCell};
use std::ptr;

use pyo3::ffi::*;

use super::{EXTRA, Extra, Node, slot_offset};
use crate::ffi::Word;
use crate::ffi::lock::per_thread;
use crate::ffi::memory::free;
use crate::ffi::word::Head;

/// Messages that are freed inside this many others are deferred, to bound the stack.
const MOST_NESTED_FREES: usize = 32;
per_thread! {
    static FREES: Frees = Frees { nested: Cell::new(0), deferred: Cell::new(ptr::null_mut()) };
}

struct Frees {
    nested: Cell<usize>,
    /// Chained through `Head::parent`, which a message that is being freed no longer needs.
    deferred: Cell<*mut PyObject>,
}

#[inline(never)]
pub(in crate::ffi) unsafe extern "C" fn dealloc(object: *mut PyObject) {
    // SAFETY: the object is a message with no references left.
    unsafe {
        let lock = (*object.cast::<Head>()).lock;
        lock.free(object, || FREES.with(|frees| free_message(object, frees)));
    }
}

#[inline(always)]
unsafe fn free_message(mut object: *mut PyObject, frees: &Frees) {
    let depth = frees.nested.get();
    // SAFETY: each object is a message with no references left. No Python code runs until the
    // outermost call returns, so nothing follows a child's pointer to a deferred parent.
    unsafe {
        if depth == MOST_NESTED_FREES {
            (*object.cast::<Head>())
                .parent
                .set(frees.deferred.replace(object));
            return;
        }
        frees.nested.set(depth + 1);
        loop {
            let node = &*ptr::from_ref(&object).cast::<Node>();
            let slots = object.byte_add(slot_offset(0)).cast::<u64>();
            for index in node.occupied_slots() {
                drop(Word::from_bits(*slots.add(index)));
            }
            let backing = node.header().backing.get();
            if backing.addr() & EXTRA != 0 {
                drop(Box::from_raw(
                    backing.byte_sub(EXTRA).cast::<RefCell<Extra>>(),
                ));
            } else {
                Py_XDECREF(backing);
            }
            let of = Py_TYPE(object);
            free(object.cast(), (*of).tp_basicsize as usize);
            Py_DECREF(of.cast());
            object = frees.deferred.get();
            if depth > 0 || object.is_null() {
                break;
            }
            frees.deferred.set((*object.cast::<Head>()).parent.get());
        }
        frees.nested.set(depth);
    }
}
