//! Native fronts for methods written in Python, which answer a repeated call from a slot.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::OnceLock;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi::*;
use pyo3::prelude::*;
use pyo3::types::PyType;

type Raw = *mut PyObject;

struct Memo {
    /// Of the slot, in an instance.
    offset: isize,
    method: Py<PyAny>,
}

/// A C method carries no data, so each front is a function of its own with a place here.
static MEMOS: [OnceLock<Memo>; FRONTS.len()] = [const { OnceLock::new() }; FRONTS.len()];

macro_rules! fronts {
    ($($at:literal)*) => { [$((plain::<$at>, keyed::<$at>)),*] };
}
const FRONTS: [(PyCFunction, PyCFunctionFastWithKeywords); 20] =
    fronts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);

/// A method of `class` that stands for `method`, and keeps its results in the member `slot`.
///
/// With `is_keyed`, the method takes a string, and the slot has a dict of results. `doc` begins with
/// the signature. With no GIL a slot cannot be read without a lock, so the result is `method` itself.
pub fn memoize<'py>(
    class: &Bound<'py, PyType>,
    method: Bound<'py, PyAny>,
    slot: &Bound<'py, PyAny>,
    is_keyed: bool,
    doc: &str,
) -> PyResult<Bound<'py, PyAny>> {
    if cfg!(Py_GIL_DISABLED) {
        return Ok(method);
    }
    // SAFETY: `slot` is read as a member descriptor only if it is one.
    let offset = unsafe {
        let slot = slot.as_ptr().cast::<PyMemberDescrObject>();
        let is_slot = Py_TYPE(slot.cast()) == &raw mut PyMemberDescr_Type
            && PyType_IsSubtype(class.as_type_ptr(), (*slot).d_common.d_type) != 0
            && (*(*slot).d_member).type_code == Py_T_OBJECT_EX
            && (*(*slot).d_member).flags == 0;
        is_slot.then(|| (*(*slot).d_member).offset)
    };
    let offset = offset.ok_or_else(|| PyTypeError::new_err("not a slot of the class"))?;
    let name = CString::new(method.getattr("__name__")?.extract::<String>()?)?;
    let doc = CString::new(doc)?;
    let claim = |place: &OnceLock<Memo>| {
        let method = method.clone().unbind();
        place.set(Memo { offset, method }).is_ok()
    };
    let Some(at) = MEMOS.iter().position(claim) else {
        return Ok(method);
    };
    let (ml_meth, ml_flags) = match is_keyed {
        true => (
            PyMethodDefPointer {
                PyCFunctionFastWithKeywords: FRONTS[at].1,
            },
            METH_FASTCALL | METH_KEYWORDS,
        ),
        false => (
            PyMethodDefPointer {
                PyCFunction: FRONTS[at].0,
            },
            METH_NOARGS,
        ),
    };
    let definition = Box::leak(Box::new(PyMethodDef {
        ml_name: name.into_raw(),
        ml_meth,
        ml_flags,
        ml_doc: doc.into_raw(),
    }));
    // SAFETY: the definition lasts for good. CPython calls it only on instances of `class`.
    unsafe {
        let front = PyDescr_NewMethod(class.as_type_ptr(), definition);
        Bound::from_owned_ptr_or_err(class.py(), front)
    }
}

/// The method and the slot of a front.
///
/// # Safety
/// `this` is an instance of the class for which the front `at` was made.
#[inline(always)]
unsafe fn parts(at: usize, this: Raw) -> (Raw, *mut Raw) {
    let memo = MEMOS[at].get().expect("it is set before its front is made");
    // SAFETY: by the caller's promise, the instance has the slot.
    (memo.method.as_ptr(), unsafe {
        this.byte_offset(memo.offset).cast()
    })
}

/// The method fills the slot itself.
unsafe extern "C" fn plain<const AT: usize>(this: Raw, _: Raw) -> Raw {
    // SAFETY: CPython has checked the type of `this`, and holds the GIL.
    unsafe {
        let (method, slot) = parts(AT, this);
        match (*slot).is_null() {
            true => PyObject_Vectorcall(method, &this, 1, null_mut()),
            false => Py_NewRef(*slot),
        }
    }
}

unsafe extern "C" fn keyed<const AT: usize>(
    this: Raw,
    args: *const Raw,
    count: isize,
    names: Raw,
) -> Raw {
    // SAFETY: as in `plain`.
    unsafe { look_up(parts(AT, this), this, args, count as usize, names) }
}

/// # Safety
/// The arguments are those of a vector call on `this`, and the thread has the GIL.
#[inline(never)]
unsafe fn look_up(
    (method, slot): (Raw, *mut Raw),
    this: Raw,
    args: *const Raw,
    count: usize,
    names: Raw,
) -> Raw {
    // SAFETY: by the caller's promise. The dict is owned here while Python code can run.
    unsafe {
        if count != 1 || !names.is_null() || PyUnicode_CheckExact(*args) == 0 {
            let named = if names.is_null() {
                0
            } else {
                PyTuple_Size(names) as usize
            };
            let mut all = vec![this];
            all.extend((0..count + named).map(|at| *args.add(at)));
            return PyObject_Vectorcall(method, all.as_ptr(), count + 1, names);
        }
        if (*slot).is_null() {
            let empty = PyDict_New(); // which can run the collector, and so fill the slot
            if empty.is_null() {
                return empty;
            }
            match (*slot).is_null() {
                true => *slot = empty,
                false => Py_DECREF(empty),
            }
        }
        // If the dict is replaced meanwhile, the result goes into the old one. CPython raises
        // an error if the slot holds anything else.
        let results = Py_NewRef(*slot);
        let mut result = Py_XNewRef(PyDict_GetItemWithError(results, *args));
        if result.is_null() && PyErr_Occurred().is_null() {
            result = PyObject_Vectorcall(method, [this, *args].as_ptr(), 2, null_mut());
            if !result.is_null() && PyDict_SetItem(results, *args, result) < 0 {
                Py_DECREF(std::mem::replace(&mut result, null_mut()));
            }
        }
        Py_DECREF(results);
        result
    }
}
