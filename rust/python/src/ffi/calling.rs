//! The CPython calls that may run Python code.
//!
//! Before 3.14, CPython ends a daemon thread that wants the GIL during shutdown by unwinding its
//! stack, and unwinding into Rust aborts the process. So these are declared as able to unwind, which
//! PyO3's own declarations are not, and a guard stops the thread for good, as later versions do.
#![allow(non_snake_case)]

use std::ffi::{c_char, c_int};

type Raw = *mut pyo3::ffi::PyObject;

struct Stop;

impl Drop for Stop {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

macro_rules! may_unwind {
    ($(fn $name:ident($($argument:ident: $of:ty),*) -> $result:ty;)*) => {$(
        /// # Safety
        /// As CPython's function of this name.
        #[inline(always)]
        pub(super) unsafe fn $name($($argument: $of),*) -> $result {
            #[cfg(unix)]
            unsafe extern "C-unwind" {
                fn $name($($argument: $of),*) -> $result;
            }
            // Windows ends a thread without unwinding it.
            #[cfg(not(unix))]
            use pyo3::ffi::$name;

            let stop = Stop;
            // LLVM keeps one declaration for each symbol, which may be PyO3's. A call through a
            // pointer goes by the pointer's type.
            #[cfg(unix)]
            let function: unsafe extern "C-unwind" fn($($of),*) -> $result = $name;
            #[cfg(not(unix))]
            let function = $name;
            // SAFETY: by the caller's promise.
            let call = || unsafe { (&raw const function).read_volatile()($($argument),*) };
            let result = super::Lock::NONE.hold(call);
            std::mem::forget(stop);
            result
        }
    )*};
}

may_unwind! {
    fn Py_DecRef(object: Raw) -> ();
    fn PyFloat_AsDouble(object: Raw) -> f64;
    fn PyImport_ImportModule(name: *const c_char) -> Raw;
    fn PyIter_Next(iterator: Raw) -> Raw;
    fn PyList_Sort(list: Raw) -> c_int;
    fn PyNumber_Index(object: Raw) -> Raw;
    fn PyObject_Call(callable: Raw, args: Raw, keywords: Raw) -> Raw;
    fn PyObject_GetAttrString(object: Raw, name: *const c_char) -> Raw;
    fn PyObject_GetItem(object: Raw, key: Raw) -> Raw;
    fn PyObject_GetIter(object: Raw) -> Raw;
    fn PyObject_IsTrue(object: Raw) -> c_int;
    fn PyObject_Repr(object: Raw) -> Raw;
    fn PyObject_RichCompare(left: Raw, right: Raw, operator: c_int) -> Raw;
    fn PyObject_Size(object: Raw) -> isize;
    fn PyObject_Vectorcall(callable: Raw, args: *const Raw, count: usize, names: Raw) -> Raw;
    fn PySequence_List(object: Raw) -> Raw;
    fn PySlice_Unpack(slice: Raw, start: *mut isize, stop: *mut isize, step: *mut isize) -> c_int;
}
