//! Owned references, exceptions and calls.

use std::ffi::{CStr, c_int};
use std::ptr::{self, NonNull};

use pyo3::ffi::*;
use pyo3::{Bound, PyAny, PyErr, Python};

use super::Gil;
use super::calling;

/// Proof that an exception is set in the interpreter.
#[derive(Debug)]
pub struct Raised(Gil);

pub type Res<T = ()> = Result<T, Raised>;

impl Raised {
    /// For when a CPython call has just reported failure.
    pub(super) fn by_python(gil: Gil) -> Self {
        Self(gil)
    }

    /// Whether a call that has no error value of its own set an exception.
    pub(super) fn check(gil: Gil) -> Res {
        // SAFETY: the GIL is held.
        if unsafe { PyErr_Occurred() }.is_null() {
            Ok(())
        } else {
            Err(Self(gil))
        }
    }

    /// Clears the exception.
    pub fn ignore(self) {
        // SAFETY: the GIL is held.
        unsafe { PyErr_Clear() }
    }

    /// Clears the exception if it is one of `kinds`.
    pub fn catch(self, kinds: &[Exc]) -> Res {
        // SAFETY: the GIL is held and the classes are alive.
        unsafe {
            if !kinds
                .iter()
                .any(|kind| PyErr_ExceptionMatches(kind.class()) != 0)
            {
                return Err(self);
            }
            PyErr_Clear();
        }
        Ok(())
    }
}

impl From<Raised> for PyErr {
    fn from(_: Raised) -> Self {
        // SAFETY: a `Raised` holds the proof.
        PyErr::fetch(unsafe { Python::assume_attached() })
    }
}

#[derive(Clone, Copy)]
pub enum Exc {
    Attribute,
    Buffer,
    Index,
    Key,
    Overflow,
    Recursion,
    Runtime,
    System,
    Type,
    Value,
}

impl Exc {
    fn class(self) -> *mut PyObject {
        // SAFETY: CPython sets these before any extension loads, and never again.
        unsafe {
            match self {
                Self::Attribute => PyExc_AttributeError,
                Self::Buffer => PyExc_BufferError,
                Self::Index => PyExc_IndexError,
                Self::Key => PyExc_KeyError,
                Self::Overflow => PyExc_OverflowError,
                Self::Recursion => PyExc_RecursionError,
                Self::Runtime => PyExc_RuntimeError,
                Self::System => PyExc_SystemError,
                Self::Type => PyExc_TypeError,
                Self::Value => PyExc_ValueError,
            }
        }
    }

    /// Raises this exception with one argument, which is not a tuple. May run Python code.
    #[cold]
    pub fn raise(self, argument: &Obj) -> Raised {
        // SAFETY: both objects are alive.
        unsafe { PyErr_SetObject(self.class(), argument.as_ptr()) };
        Raised(argument.gil())
    }
}

/// Raises an exception with a message. May run Python code.
#[cold]
pub fn fail<T>(gil: Gil, kind: Exc, message: impl AsRef<str>) -> Res<T> {
    Err(kind.raise(&Obj::str(gil, message.as_ref())?))
}

/// An owned reference to a Python object.
#[repr(transparent)]
pub struct Obj(NonNull<PyObject>);

impl Clone for Obj {
    #[inline(always)]
    fn clone(&self) -> Self {
        // SAFETY: `self` keeps the object alive.
        unsafe { Self::borrowed(self.as_ptr()) }
    }
}

impl Drop for Obj {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `self` owns one reference.
        unsafe { Py_DECREF(self.as_ptr()) }
    }
}

impl<T> From<&Bound<'_, T>> for Obj {
    fn from(bound: &Bound<'_, T>) -> Self {
        // SAFETY: `bound` keeps the object alive.
        unsafe { Self::borrowed(bound.as_ptr()) }
    }
}

pub(super) fn status(gil: Gil, code: c_int) -> Res<c_int> {
    if code < 0 { Err(Raised(gil)) } else { Ok(code) }
}

impl Obj {
    /// # Safety
    /// `pointer` is a new reference, or null with an exception set.
    #[inline(always)]
    pub(super) unsafe fn owned(pointer: *mut PyObject) -> Res<Self> {
        // SAFETY: only an attached thread can have got such a pointer.
        let failure = Raised(unsafe { Gil::assume() });
        NonNull::new(pointer).map(Self).ok_or(failure)
    }

    /// # Safety
    /// `pointer` is a live object.
    #[inline(always)]
    pub(super) unsafe fn borrowed(pointer: *mut PyObject) -> Self {
        // SAFETY: by the caller's promise.
        unsafe {
            Py_INCREF(pointer);
            Self(NonNull::new_unchecked(pointer))
        }
    }

    /// # Safety
    /// `pointer` is an object that lives as long as the borrow.
    #[inline(always)]
    pub(super) unsafe fn view(pointer: &*mut PyObject) -> &Self {
        // SAFETY: `Obj` is a transparent non-null pointer, and a shared borrow never drops it.
        unsafe { &*ptr::from_ref(pointer).cast() }
    }

    #[inline(always)]
    pub fn gil(&self) -> Gil {
        // SAFETY: an `Obj` exists only on an attached thread.
        unsafe { Gil::assume() }
    }

    #[inline(always)]
    pub(super) fn as_ptr(&self) -> *mut PyObject {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub(super) fn into_ptr(self) -> *mut PyObject {
        std::mem::ManuallyDrop::new(self).as_ptr()
    }

    #[inline(always)]
    pub(super) fn type_ptr(&self) -> *mut PyTypeObject {
        // SAFETY: the object is alive.
        unsafe { Py_TYPE(self.as_ptr()) }
    }

    pub fn into_bound(self, py: Python<'_>) -> Bound<'_, PyAny> {
        // SAFETY: the reference is handed over.
        unsafe { Bound::from_owned_ptr(py, self.into_ptr()) }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.as_ptr().addr()
    }

    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub fn none(_: Gil) -> Self {
        // SAFETY: `None` is always alive.
        unsafe { Self::borrowed(Py_None()) }
    }

    pub fn not_implemented(_: Gil) -> Self {
        // SAFETY: `NotImplemented` is always alive.
        unsafe { Self::borrowed(Py_NotImplemented()) }
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.is(&Self::none(self.gil()))
    }

    /// The name of its type, without the module.
    pub fn type_name(&self) -> String {
        self.full_type_name()
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    fn full_type_name(&self) -> String {
        // SAFETY: a type's name is a C string.
        unsafe { CStr::from_ptr((*self.type_ptr()).tp_name) }
            .to_string_lossy()
            .into_owned()
    }

    pub fn type_is_named(&self, name: &CStr) -> bool {
        // SAFETY: a type's name is a C string.
        name == unsafe { CStr::from_ptr((*self.type_ptr()).tp_name) }
    }

    #[inline(always)]
    pub fn is_exact_dict(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { PyDict_CheckExact(self.as_ptr()) != 0 }
    }

    /// An item of an exact `list` or `tuple`.
    #[inline(always)]
    pub fn sequence_item(&self, at: usize) -> Option<Self> {
        let pointer = self.as_ptr();
        // SAFETY: the type and the length are checked before the item is read.
        unsafe {
            // Another thread could drop the item between the look and the count.
            #[cfg(Py_GIL_DISABLED)]
            if PyList_CheckExact(pointer) != 0 {
                let is_there = at < PyList_GET_SIZE(pointer) as usize;
                let item =
                    is_there.then(|| Self::owned(PyList_GetItemRef(pointer, at as isize)))?;
                return item.map_err(Raised::ignore).ok();
            }
            #[cfg(not(Py_GIL_DISABLED))]
            if PyList_CheckExact(pointer) != 0 {
                let is_there = at < PyList_GET_SIZE(pointer) as usize;
                return is_there.then(|| Self::borrowed(PyList_GET_ITEM(pointer, at as isize)));
            }
            (PyTuple_CheckExact(pointer) != 0).then(|| self.tuple_items().get(at).cloned())?
        }
    }

    /// The items of an exact `list` or `tuple`.
    #[inline(always)]
    pub fn sequence_items(&self) -> Option<impl Iterator<Item = Self>> {
        let pointer = self.as_ptr();
        // SAFETY: the object is alive.
        let is_one = unsafe { PyList_CheckExact(pointer) != 0 || PyTuple_CheckExact(pointer) != 0 };
        is_one.then(|| (0..).map_while(|at| self.sequence_item(at)))
    }

    pub fn is_dict(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { PyDict_Check(self.as_ptr()) != 0 }
    }
}

/// All of these may run Python code.
impl Obj {
    pub fn import(_: Gil, module: &CStr, name: &CStr) -> Res<Self> {
        // SAFETY: the call returns a new reference or raises.
        unsafe { Self::owned(calling::PyImport_ImportModule(module.as_ptr())) }?.attr(name)
    }

    pub fn attr(&self, name: &CStr) -> Res<Self> {
        // SAFETY: the call returns a new reference or raises.
        unsafe {
            Self::owned(calling::PyObject_GetAttrString(
                self.as_ptr(),
                name.as_ptr(),
            ))
        }
    }

    pub fn set_attr(&self, name: &CStr, value: &Self) -> Res {
        // SAFETY: the objects are alive.
        status(self.gil(), unsafe {
            PyObject_SetAttrString(self.as_ptr(), name.as_ptr(), value.as_ptr())
        })
        .map(drop)
    }

    pub fn item(&self, key: &Self) -> Res<Self> {
        // SAFETY: the call returns a new reference or raises.
        unsafe { Self::owned(calling::PyObject_GetItem(self.as_ptr(), key.as_ptr())) }
    }

    pub fn call(&self, args: &[Self]) -> Res<Self> {
        let (first, count) = (args.as_ptr().cast(), args.len());
        // SAFETY: `args` is an array of live objects; the call returns a new reference or raises.
        unsafe {
            Self::owned(calling::PyObject_Vectorcall(
                self.as_ptr(),
                first,
                count,
                ptr::null_mut(),
            ))
        }
    }

    /// Raises this exception object.
    pub fn raise(&self) -> Raised {
        // SAFETY: the object is alive; CPython checks that it is an exception.
        unsafe { PyErr_SetObject(self.type_ptr().cast(), self.as_ptr()) };
        Raised(self.gil())
    }

    pub fn is_true(&self) -> Res<bool> {
        // SAFETY: the object is alive.
        Ok(status(self.gil(), unsafe {
            calling::PyObject_IsTrue(self.as_ptr())
        })? != 0)
    }

    pub fn repr(&self) -> Res<String> {
        // SAFETY: the call returns a new reference or raises.
        let text = unsafe { Self::owned(calling::PyObject_Repr(self.as_ptr())) }?;
        Ok(String::from_utf8_lossy(text.text()?.unwrap_or_default()).into_owned())
    }

    pub fn for_each(&self, mut visit: impl FnMut(Self) -> Res) -> Res {
        if let Some(mut items) = self.sequence_items() {
            return items.try_for_each(|item| visit(item.clone()).map(|()| item.release()));
        }
        // SAFETY: the call returns a new reference or raises.
        let iterator = unsafe { Self::owned(calling::PyObject_GetIter(self.as_ptr())) }?;
        // SAFETY: it is an iterator. Null is its end, or an error.
        while let Ok(item) = unsafe { Self::owned(calling::PyIter_Next(iterator.as_ptr())) } {
            visit(item.clone())?;
            item.release();
        }
        Raised::check(self.gil())
    }

    /// The next item of an iterator.
    pub fn next_item(&self) -> Res<Option<Self>> {
        // SAFETY: the type is checked first. Null is the iterator's end, or an error.
        unsafe {
            assert!(PyIter_Check(self.as_ptr()) != 0);
            let item = Self::owned(calling::PyIter_Next(self.as_ptr())).ok();
            Raised::check(self.gil()).map(|()| item)
        }
    }

    /// Drops what may be the last reference to an object with a finaliser.
    #[inline(always)]
    fn release(self) {
        // SAFETY: the object is alive, and the reference is given up once.
        unsafe {
            if Py_REFCNT(self.as_ptr()) == 1 {
                let pointer = self.into_ptr();
                calling::Py_DecRef(pointer);
            }
        }
    }

    /// A dict's items; nothing if it is not a dict. If it is changed meanwhile, some may be missed.
    #[inline(always)]
    pub fn dict_items(&self) -> impl Iterator<Item = (Self, Self)> {
        let mut at = 0;
        std::iter::from_fn(move || self.dict_next(&mut at))
    }

    /// One step of `dict_items`, from a position that starts at 0.
    #[inline(always)]
    pub fn dict_next(&self, at: &mut isize) -> Option<(Self, Self)> {
        let (mut key, mut value) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: `PyDict_Next` checks the type, and the position against the dict as it is now.
        unsafe {
            #[cfg(Py_GIL_DISABLED)]
            let mut section = std::mem::zeroed();
            #[cfg(Py_GIL_DISABLED)]
            PyCriticalSection_Begin(&mut section, self.as_ptr());
            let found = PyDict_Next(self.as_ptr(), at, &mut key, &mut value) != 0;
            let item = found.then(|| (Self::borrowed(key), Self::borrowed(value)));
            #[cfg(Py_GIL_DISABLED)]
            PyCriticalSection_End(&mut section);
            item
        }
    }

    #[inline(always)]
    pub fn pair(first: Self, second: Self) -> Res<Self> {
        // SAFETY: the new tuple has two empty places, which take the references.
        unsafe {
            let tuple = Self::owned(PyTuple_New(2))?;
            PyTuple_SET_ITEM(tuple.as_ptr(), 0, first.into_ptr());
            PyTuple_SET_ITEM(tuple.as_ptr(), 1, second.into_ptr());
            Ok(tuple)
        }
    }

    /// A list of `items`, which must run no Python code as they are drawn.
    #[inline(always)]
    pub fn list(gil: Gil, items: impl ExactSizeIterator<Item = Self>) -> Res<Self> {
        let len = items.len();
        let mut items = items.fuse();
        // SAFETY: each of the new list's places takes a reference before anything else sees it.
        unsafe {
            let list = Self::owned(PyList_New(len as isize))?;
            for at in 0..len as isize {
                PyList_SET_ITEM(
                    list.as_ptr(),
                    at,
                    items.next().unwrap_or_else(|| Self::none(gil)).into_ptr(),
                );
            }
            Ok(list)
        }
    }

    pub fn tuple_items(&self) -> &[Self] {
        // SAFETY: a tuple's items are live objects, and stay as they are while it lives.
        unsafe {
            if PyTuple_Check(self.as_ptr()) == 0 {
                return &[];
            }
            let first = &raw const (*self.as_ptr().cast::<PyTupleObject>()).ob_item;
            std::slice::from_raw_parts(first.cast(), Py_SIZE(self.as_ptr()) as usize)
        }
    }
}

/// A static that only code holding the GIL touches. With no GIL, it is written once, under an import.
pub(super) struct OnGil<T>(pub(super) T);

// SAFETY: the field is private to this module tree, which runs with the GIL.
unsafe impl<T> Sync for OnGil<T> {}

#[cfg(not(Py_GIL_DISABLED))]
impl<T> OnGil<T> {
    /// As `LocalKey::with`.
    #[inline(always)]
    pub(super) fn with<R>(&self, visit: impl FnOnce(&T) -> R) -> R {
        visit(&self.0)
    }
}
