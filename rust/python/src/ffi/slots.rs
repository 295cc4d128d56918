//! Building types whose slots and methods are safe Rust functions.
//!
//! Each builder takes a function item and makes a C entry point for it that checks the receiver's
//! type and turns a panic into a `SystemError`.

use std::ffi::{CStr, CString, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use pyo3::ffi::*;

use super::{Exc, Obj, Res, fail};

type Raw = *mut PyObject;

/// A typed look at an object.
pub trait View {
    fn cast(object: &Obj) -> Option<&Self>;

    #[inline(always)]
    fn require(object: &Obj) -> Res<&Self> {
        #[cold]
        fn refuse<T>(object: &Obj) -> Res<T> {
            fail(
                Exc::Type,
                format!("this operation does not apply to a {}", object.type_name()),
            )
        }
        Self::cast(object).map_or_else(|| refuse(object), Ok)
    }
}

impl View for Obj {
    #[inline(always)]
    fn cast(object: &Obj) -> Option<&Self> {
        Some(object)
    }
}

/// A result as a slot returns it.
pub(super) trait Reply {
    type Raw;
    const FAILED: Self::Raw;
    fn into_raw(self) -> Self::Raw;
}

macro_rules! replies {
    ($($of:ty => $raw:ty, $failed:expr, $convert:expr;)*) => {$(
        impl Reply for $of {
            type Raw = $raw;
            const FAILED: $raw = $failed;
            #[inline(always)]
            fn into_raw(self) -> $raw {
                ($convert)(self)
            }
        }
    )*};
}

replies! {
    Obj => Raw, ptr::null_mut(), Obj::into_ptr;
    Option<Obj> => Raw, ptr::null_mut(), |next: Self| next.map_or(ptr::null_mut(), Obj::into_ptr);
    () => c_int, -1, |()| 0;
    bool => c_int, -1, c_int::from;
    usize => isize, -1, |len| len as isize;
}

#[inline(always)]
pub(super) fn guard<T: Reply>(body: impl FnOnce() -> Res<T>) -> T::Raw {
    #[cold]
    fn report(panic: Box<dyn std::any::Any + Send>) {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or_default();
        let _: Res = fail(Exc::System, format!("internal error in tfwire: {text}"));
    }
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => result.map_or(T::FAILED, T::into_raw),
        Err(panic) => {
            report(panic);
            T::FAILED
        }
    }
}

/// The one value of a function item's type, which a builder was given.
#[inline(always)]
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, is `Copy`, and is inhabited, since a builder took a value.
    unsafe { std::mem::zeroed() }
}

/// Calls `body` with the receiver of a slot.
///
/// # Safety
/// `receiver` is a live object.
#[inline(always)]
unsafe fn enter<S: View, T: Reply>(receiver: Raw, body: impl FnOnce(&S) -> Res<T>) -> T::Raw {
    // SAFETY: by the caller's promise.
    guard(|| body(S::require(unsafe { Obj::view(&receiver) })?))
}

/// Ends a table with its zeroed entry, and keeps it for good.
pub(super) fn leak_table<T: Default>(mut table: Vec<T>) -> *mut T {
    table.push(T::default());
    table.leak().as_mut_ptr()
}

/// The arguments of a vectorcall.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub positional: &'a [Obj],
    names: &'a [Obj],
    values: &'a [Obj],
}

impl<'a> Args<'a> {
    /// # Safety
    /// These are the arguments of a vectorcall that is under way.
    #[inline(always)]
    pub(super) unsafe fn new(args: *const Raw, count: isize, names: &'a Raw) -> Self {
        // SAFETY: `args` holds the positional arguments and then a value for each name.
        unsafe {
            let names = if names.is_null() {
                &[]
            } else {
                Obj::view(names).tuple_items()
            };
            let all = match count as usize + names.len() {
                0 => &[],
                len => std::slice::from_raw_parts(args.cast::<Obj>(), len),
            };
            let (positional, values) = all.split_at(count as usize);
            Self {
                positional,
                names,
                values,
            }
        }
    }

    #[inline(always)]
    pub fn keywords(self) -> impl Iterator<Item = (&'a Obj, &'a Obj)> {
        self.names.iter().zip(self.values)
    }

    /// Matches the arguments to `parameters`. The first `required` must be given, and only the
    /// first `positional` can be given by position.
    #[inline(always)]
    pub fn bind<const N: usize>(
        self,
        parameters: [&str; N],
        required: usize,
        positional: usize,
    ) -> Res<[Option<&'a Obj>; N]> {
        let mut bound = std::array::from_fn(|i| self.positional.get(i));
        if !self.names.is_empty() || !(required..=positional).contains(&self.positional.len()) {
            self.bind_keywords(&parameters, &mut bound, required, positional)?;
        }
        Ok(bound)
    }

    fn bind_keywords(
        self,
        parameters: &[&str],
        bound: &mut [Option<&'a Obj>],
        required: usize,
        positional: usize,
    ) -> Res {
        if self.positional.len() > positional {
            return fail(
                Exc::Type,
                format!("expected at most {positional} positional arguments"),
            );
        }
        for (name, value) in self.keywords() {
            let text = name.text()?.unwrap_or_default();
            match parameters
                .iter()
                .position(|parameter| parameter.as_bytes() == text)
            {
                Some(at) if bound[at].is_none() => bound[at] = Some(value),
                _ => return fail(Exc::Type, format!("unexpected argument {}", name.repr()?)),
            }
        }
        match bound[..required].iter().position(Option::is_none) {
            Some(at) => fail(Exc::Type, format!("missing argument '{}'", parameters[at])),
            None => Ok(()),
        }
    }
}

/// A method. Its `doc` starts with its name and signature, in the form that `inspect` reads.
pub struct Method(PyMethodDef);

impl Method {
    fn new(doc: &'static CStr, ml_flags: c_int, ml_meth: PyMethodDefPointer) -> Self {
        let name = doc
            .to_bytes()
            .split(|&byte| byte == b'(')
            .next()
            .unwrap_or_default();
        let ml_name = CString::new(name).expect("a part of a C string").into_raw();
        Self(PyMethodDef {
            ml_name,
            ml_meth,
            ml_flags,
            ml_doc: doc.as_ptr(),
        })
    }

    pub fn no_args<S: View, F: Fn(&S) -> Res<Obj> + Copy>(doc: &'static CStr, _: F) -> Self {
        unsafe extern "C" fn call<S: View, F: Fn(&S) -> Res<Obj> + Copy>(
            receiver: Raw,
            _: Raw,
        ) -> Raw {
            // SAFETY: CPython passes a live receiver.
            unsafe { enter(receiver, conjure::<F>()) }
        }
        Self::new(
            doc,
            METH_NOARGS,
            PyMethodDefPointer {
                PyCFunction: call::<S, F>,
            },
        )
    }

    pub fn one_arg<S: View, F: Fn(&S, &Obj) -> Res<Obj> + Copy>(doc: &'static CStr, _: F) -> Self {
        Self::new(
            doc,
            METH_O,
            PyMethodDefPointer {
                PyCFunction: binary::<S, Obj, F>,
            },
        )
    }

    pub fn any_args<S: View, F: Fn(&S, Args<'_>) -> Res<Obj> + Copy>(
        doc: &'static CStr,
        _: F,
    ) -> Self {
        unsafe extern "C" fn call<S: View, F: Fn(&S, Args<'_>) -> Res<Obj> + Copy>(
            receiver: Raw,
            args: *const Raw,
            count: isize,
            names: Raw,
        ) -> Raw {
            // SAFETY: CPython passes a live receiver and the arguments of a vectorcall.
            unsafe {
                enter(receiver, |receiver| {
                    conjure::<F>()(receiver, Args::new(args, count, &names))
                })
            }
        }
        let pointer = PyMethodDefPointer {
            PyCFunctionFastWithKeywords: call::<S, F>,
        };
        Self::new(doc, METH_FASTCALL | METH_KEYWORDS, pointer)
    }

    /// Makes it a class method, whose receiver is the class.
    pub fn on_class(mut self) -> Self {
        self.0.ml_flags |= METH_CLASS;
        self
    }

    pub fn name(&self) -> &'static CStr {
        // SAFETY: `new` leaked the name.
        unsafe { CStr::from_ptr(self.0.ml_name) }
    }

    /// A function that always has this receiver.
    pub fn bound_to(&'static self, receiver: &Obj) -> Res<Obj> {
        let definition = ptr::from_ref(&self.0).cast_mut();
        // SAFETY: the definition lasts for good, and CPython only reads it.
        unsafe {
            Obj::owned(PyCFunction_NewEx(
                definition,
                receiver.as_ptr(),
                ptr::null_mut(),
            ))
        }
    }
}

// SAFETY: a definition points only at static code and text, and never changes.
unsafe impl Sync for Method {}
// SAFETY: as above.
unsafe impl Send for Method {}

unsafe extern "C" fn unary<S: View, T: Reply, F: Fn(&S) -> Res<T> + Copy>(receiver: Raw) -> T::Raw {
    // SAFETY: CPython passes a live receiver.
    unsafe { enter(receiver, conjure::<F>()) }
}

unsafe extern "C" fn binary<S: View, T: Reply, F: Fn(&S, &Obj) -> Res<T> + Copy>(
    receiver: Raw,
    other: Raw,
) -> T::Raw {
    // SAFETY: CPython passes live objects.
    unsafe {
        enter(receiver, |receiver| {
            conjure::<F>()(receiver, Obj::view(&other))
        })
    }
}

unsafe extern "C" fn assign<S: View, F: Fn(&S, &Obj, Option<&Obj>) -> Res + Copy>(
    receiver: Raw,
    key: Raw,
    value: Raw,
) -> c_int {
    // SAFETY: CPython passes live objects, and null for a value that is absent.
    unsafe {
        let value = (!value.is_null()).then(|| Obj::view(&value));
        enter(receiver, |receiver| {
            conjure::<F>()(receiver, Obj::view(&key), value)
        })
    }
}

/// A type under construction.
pub struct TypeSpec {
    name: CString,
    flags: u32,
    slots: Vec<PyType_Slot>,
}

impl TypeSpec {
    /// `name` is the module and the name, joined by a dot.
    pub fn new(name: &str) -> Self {
        let name = CString::new(name.replace('\0', "")).expect("no NUL is left");
        Self {
            name,
            flags: Py_TPFLAGS_DEFAULT as u32,
            slots: Vec::new(),
        }
    }

    pub(super) fn slot(mut self, slot: c_int, pfunc: *mut c_void) -> Self {
        self.slots.push(PyType_Slot { slot, pfunc });
        self
    }

    pub(super) fn subclassable(mut self) -> Self {
        self.flags |= Py_TPFLAGS_BASETYPE as u32;
        self
    }

    /// Python code cannot make instances.
    pub(super) fn sealed(mut self) -> Self {
        self.flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION as u32;
        self
    }

    pub fn methods<'m>(self, methods: impl IntoIterator<Item = &'m Method>) -> Self {
        self.slot(
            Py_tp_methods,
            leak_table(methods.into_iter().map(|method| method.0).collect()).cast(),
        )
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
        self.slot(Py_tp_getset, leak_table(vec![getter]).cast())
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
        self.flags |= Py_TPFLAGS_SEQUENCE as u32;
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
                Ok(equal.map_or_else(Obj::not_implemented, |equal| {
                    Obj::bool(equal == (op == Py_EQ))
                }))
            };
            // SAFETY: CPython passes a live receiver.
            unsafe { enter(receiver, reply) }
        }
        self.slot(Py_tp_richcompare, compare::<S, F> as _)
    }

    /// May run Python code. Only this crate can allocate the type's instances.
    pub(super) fn build(self, size: usize, dealloc: destructor, base: Option<&Obj>) -> Res<Obj> {
        unsafe extern "C" fn refuse(_: *mut PyTypeObject, _: isize) -> Raw {
            guard(|| fail::<Obj>(Exc::Type, "this type's instances cannot be made that way"))
        }
        let Self {
            name,
            flags,
            mut slots,
        } = self
            .slot(Py_tp_dealloc, dealloc as _)
            .slot(Py_tp_alloc, refuse as _);
        slots.push(PyType_Slot::default());
        let (name, basicsize) = (name.into_raw(), size as c_int);
        let mut spec = PyType_Spec {
            name,
            basicsize,
            itemsize: 0,
            flags,
            slots: slots.as_mut_ptr(),
        };
        // SAFETY: each slot has its number's signature, and all that the type points to is leaked.
        unsafe {
            Obj::owned(PyType_FromSpecWithBases(
                &mut spec,
                base.map_or(ptr::null_mut(), Obj::as_ptr),
            ))
        }
    }
}
