//! Building types whose slots are safe Rust functions.

use std::ffi::{CStr, CString, c_int, c_ulong, c_void};
use std::ptr;

use pyo3::ffi::*;

use super::slots::{Raw, assign, binary, conjure, enter, guard, unary};
use super::{Exc, Gil, Method, Obj, Res, View, fail};

/// A type under construction.
pub struct TypeSpec {
    _attached: Gil,
    name: CString,
    flags: c_ulong,
    slots: Vec<PyType_Slot>,
    /// Zero for the size of its base.
    size: usize,
}

impl TypeSpec {
    /// `name` is the module and the name, joined by a dot.
    pub fn new(gil: Gil, name: &str) -> Self {
        let name = CString::new(name.replace('\0', "")).expect("no NUL is left");
        Self {
            name,
            flags: Py_TPFLAGS_DEFAULT,
            slots: Vec::new(),
            _attached: gil,
            size: 0,
        }
    }

    pub(super) fn slot(mut self, slot: c_int, pfunc: *mut c_void) -> Self {
        self.slots.push(PyType_Slot { slot, pfunc });
        self
    }

    /// Gives the type an array to point into for good, and ends that with its zeroed entry.
    fn table<T: Default + 'static>(self, slot: c_int, mut items: Vec<T>) -> Self {
        items.push(T::default());
        self.slot(slot, items.leak().as_mut_ptr().cast())
    }

    pub(super) fn subclassable(mut self) -> Self {
        self.flags |= Py_TPFLAGS_BASETYPE;
        self
    }

    /// Python code cannot make instances.
    pub(super) fn sealed(mut self) -> Self {
        self.flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
        self
    }

    pub fn methods<'m>(self, methods: impl IntoIterator<Item = &'m Method>) -> Self {
        let methods = methods.into_iter().map(|method| PyMethodDef {
            ml_flags: method.definition.ml_flags | if method.is_on_class { METH_CLASS } else { 0 },
            ..method.definition
        });
        self.table(Py_tp_methods, methods.collect())
    }

    /// The type's one read-only attribute.
    pub fn attribute<S: View, F: Fn(&S) -> Res<Obj> + Copy>(
        self,
        name: &'static CStr,
        _: F,
    ) -> Self {
        unsafe extern "C" fn get<S: View, F: Fn(&S) -> Res<Obj> + Copy>(
            receiver: Raw,
            _: *mut c_void,
        ) -> Raw {
            // SAFETY: CPython passes a live receiver.
            unsafe { enter(receiver, conjure::<F>()) }
        }
        let getter = PyGetSetDef {
            name: name.as_ptr(),
            get: Some(get::<S, F>),
            ..PyGetSetDef::default()
        };
        self.table(Py_tp_getset, vec![getter])
    }

    pub fn len<S: View, F: Fn(&S) -> Res<usize> + Copy>(self, _: F) -> Self {
        let len = unary::<S, usize, F> as _;
        self.slot(Py_mp_length, len).slot(Py_sq_length, len)
    }

    pub fn iter<S: View, F: Fn(&S) -> Res<Obj> + Copy>(self, _: F) -> Self {
        self.slot(Py_tp_iter, unary::<S, Obj, F> as _)
    }

    pub fn next<S: View, F: Fn(&S) -> Res<Option<Obj>> + Copy>(self, _: F) -> Self {
        self.slot(Py_tp_iter, PyObject_SelfIter as _)
            .slot(Py_tp_iternext, unary::<S, Option<Obj>, F> as _)
    }

    pub fn contains<S: View, F: Fn(&S, &Obj) -> Res<bool> + Copy>(self, _: F) -> Self {
        self.slot(Py_sq_contains, binary::<S, bool, F> as _)
    }

    pub fn get_item<S: View, F: Fn(&S, &Obj) -> Res<Obj> + Copy>(self, _: F) -> Self {
        self.slot(Py_mp_subscript, binary::<S, Obj, F> as _)
    }

    /// Makes it a sequence to C code, such as NumPy's, and to `match`.
    pub fn sequence<S: View, F: Fn(&S, i128) -> Res<Obj> + Copy>(mut self, _: F) -> Self {
        unsafe extern "C" fn item<S: View, F: Fn(&S, i128) -> Res<Obj> + Copy>(
            receiver: Raw,
            at: isize,
        ) -> Raw {
            // CPython has already added the length to a negative index.
            let at = if at < 0 { i128::MAX } else { at as i128 };
            // SAFETY: CPython passes a live receiver.
            unsafe { enter(receiver, |receiver| conjure::<F>()(receiver, at)) }
        }
        self.flags |= Py_TPFLAGS_SEQUENCE;
        self.slot(Py_sq_item, item::<S, F> as _)
    }

    /// The function gets no value for a deletion.
    pub fn set_item<S: View, F: Fn(&S, &Obj, Option<&Obj>) -> Res + Copy>(self, _: F) -> Self {
        self.slot(Py_mp_ass_subscript, assign::<S, F> as _)
    }

    /// The function gets no value for a deletion.
    pub fn set_attr<S: View, F: Fn(&S, &Obj, Option<&Obj>) -> Res + Copy>(self, _: F) -> Self {
        self.slot(Py_tp_setattro, assign::<S, F> as _)
    }

    /// The function gets the tuple of arguments, and the dict of keywords if there is one.
    pub fn init<S: View, F: Fn(&S, &Obj, Option<&Obj>) -> Res + Copy>(self, _: F) -> Self {
        self.slot(Py_tp_init, assign::<S, F> as _)
    }

    /// The function gives nothing for an object of another type. Instances are not hashable.
    pub fn equality<S: View, F: Fn(&S, &Obj) -> Res<Option<bool>> + Copy>(self, _: F) -> Self {
        unsafe extern "C" fn compare<S: View, F: Fn(&S, &Obj) -> Res<Option<bool>> + Copy>(
            receiver: Raw,
            other: Raw,
            op: c_int,
        ) -> Raw {
            let reply = |receiver: &S| {
                // SAFETY: CPython passes a live object.
                let other = unsafe { Obj::view(&other) };
                let equal = if op == Py_EQ || op == Py_NE {
                    conjure::<F>()(receiver, other)?
                } else {
                    None
                };
                Ok(equal.map_or_else(
                    || Obj::not_implemented(other.gil()),
                    |equal| Obj::bool(other.gil(), equal == (op == Py_EQ)),
                ))
            };
            // SAFETY: CPython passes a live receiver.
            unsafe { enter(receiver, reply) }
        }
        self.slot(Py_tp_richcompare, compare::<S, F> as _)
    }

    /// Only this crate can allocate its instances, which have `size` bytes.
    pub(super) fn own_instances(mut self, size: usize, dealloc: destructor) -> Self {
        unsafe extern "C" fn refuse(_: *mut PyTypeObject, _: isize) -> Raw {
            // SAFETY: CPython calls a slot attached.
            let gil = unsafe { Gil::assume() };
            guard(gil, || {
                fail::<Obj>(
                    gil,
                    Exc::Type,
                    "this type's instances cannot be made that way",
                )
            })
        }
        self.size = size;
        self.slot(Py_tp_dealloc, dealloc as _)
            .slot(Py_tp_alloc, refuse as _)
    }

    /// May run Python code.
    pub(super) fn build(mut self, base: Option<&Obj>, module: Option<&Obj>) -> Res<Obj> {
        self.slots.push(PyType_Slot::default());
        let mut spec = PyType_Spec {
            name: self.name.as_ptr(),
            basicsize: self.size as c_int,
            itemsize: 0,
            flags: self.flags as _,
            slots: self.slots.as_mut_ptr(),
        };
        let [base, module] = [base, module].map(|it| it.map_or(ptr::null_mut(), Obj::as_ptr));
        // SAFETY: each slot has its number's signature. CPython copies the name.
        unsafe { Obj::owned(PyType_FromModuleAndSpec(module, &mut spec, base)) }
    }
}
