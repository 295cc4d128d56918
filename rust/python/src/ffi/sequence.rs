//! Comparing objects, and measuring, copying and sorting sequences.

use pyo3::ffi::{Py_EQ, PyList_Check};

use super::object::status;
use super::{Obj, Raised, Res, calling};

impl Obj {
    /// Whether it is a `list` or of a subclass.
    #[inline(always)]
    pub fn is_list(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { PyList_Check(self.as_ptr()) != 0 }
    }
}

/// All of these may run Python code.
impl Obj {
    /// `bool(self == other)`, with no short cut for one and the same object.
    pub fn equals(&self, other: &Self) -> Res<bool> {
        let (left, right) = (self.as_ptr(), other.as_ptr());
        // SAFETY: the call returns a new reference or raises.
        let verdict = unsafe { Self::owned(calling::PyObject_RichCompare(left, right, Py_EQ)) }?;
        verdict.as_bool().map_or_else(|| verdict.is_true(), Ok)
    }

    pub fn length(&self) -> Res<usize> {
        // SAFETY: the object is alive.
        let length = unsafe { calling::PyObject_Size(self.as_ptr()) };
        usize::try_from(length).map_err(|_| Raised::by_python(self.gil()))
    }

    pub fn to_list(&self) -> Res<Self> {
        // SAFETY: the call returns a new reference or raises.
        unsafe { Self::owned(calling::PySequence_List(self.as_ptr())) }
    }

    /// Sorts a `list`.
    pub fn sort(&self) -> Res {
        // SAFETY: the object is alive, and CPython checks its type.
        status(self.gil(), unsafe { calling::PyList_Sort(self.as_ptr()) }).map(drop)
    }
}
