//! Handing a call over to a method that is written in Python.

use std::ffi::CStr;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use pyo3::ffi::*;
use smallvec::SmallVec;

use super::{Args, Obj, Res, calling};

/// An attribute of a module, or of a class in it, which is looked up once and kept for good.
pub struct Deferral {
    module: &'static CStr,
    path: &'static [&'static CStr],
    found: AtomicPtr<PyObject>,
}

impl Deferral {
    pub const fn new(module: &'static CStr, path: &'static [&'static CStr]) -> Self {
        let found = AtomicPtr::new(ptr::null_mut());
        Self {
            module,
            path,
            found,
        }
    }

    /// Calls it with `receiver` before `args`. Runs Python code.
    #[cold]
    pub fn call(&self, receiver: &Obj, args: Args<'_>) -> Res<Obj> {
        let mut function = self.found.load(Ordering::Acquire);
        if function.is_null() {
            let first = Obj::import(args.gil, self.module, self.path[0])?;
            function = (self.path[1..]
                .iter()
                .try_fold(first, |it, name| it.attr(name))?)
            .into_ptr();
            self.found.store(function, Ordering::Release);
        }
        let values = args.keywords().map(|(_, value)| value);
        let all = [receiver].into_iter().chain(args.positional).chain(values);
        let all: SmallVec<[_; 4]> = all.map(Obj::as_ptr).collect();
        let count = 1 + args.positional.len();
        // SAFETY: the function is never freed. `all` has `count` live objects, and then one for
        // each place of `names`, which takes its references before anything else sees it.
        unsafe {
            let names = Obj::owned(PyTuple_New((all.len() - count) as isize))?;
            for (at, (name, _)) in args.keywords().enumerate() {
                PyTuple_SET_ITEM(names.as_ptr(), at as isize, name.clone().into_ptr());
            }
            let names = if all.len() > count {
                names.as_ptr()
            } else {
                ptr::null_mut()
            };
            Obj::owned(calling::PyObject_Vectorcall(
                function,
                all.as_ptr(),
                count,
                names,
            ))
        }
    }
}

impl super::Method {
    /// Makes it a method of `class`, unless that is no class. May run Python code.
    pub fn install(&'static self, class: &Obj) -> Res {
        // SAFETY: the type is checked first, and a method's name is a C string.
        unsafe {
            if PyType_Check(class.as_ptr()) == 0 {
                return super::fail(class.gil(), super::Exc::Type, "expected a class");
            }
            class.set_attr(
                CStr::from_ptr(self.definition.ml_name),
                &self.for_class(class)?,
            )
        }
    }
}
