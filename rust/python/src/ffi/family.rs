//! The types that all message classes share, and a class before it is defined.
//!
//! Most classes of a large package are never used. So a class is first only declared: it is a type
//! with a name and no fields, which cannot have instances. Its first use has Python define it.

use std::cell::OnceCell;
use std::ptr;

use pyo3::ffi::*;

use super::node::size_for;
use super::object::OnGil;
use super::slots::{Raw, guard};
use super::{Class, Gil, Lock, Node, Obj, Pool, Res, TypeSpec};

pub struct Family {
    /// `Message`, with the methods. Programs may derive plain classes from it, such as fakes.
    pub message: Obj,
    /// The base of each message class, which derives from `Message`.
    pub concrete: Obj,
    /// The type of each message class.
    pub meta: Obj,
    /// The constructor's second step, unless a program has put in its own.
    init: Option<initproc>,
}

static FAMILY: OnGil<OnceCell<Family>> = OnGil(OnceCell::new());

impl Family {
    /// Makes the types, once. May run Python code.
    pub fn define(gil: Gil, message: TypeSpec, concrete: TypeSpec) -> Res<&'static Self> {
        let message = message.subclassable().build(None, None)?;
        let concrete = concrete.slot(Py_tp_new, new as _).subclassable();
        let meta = TypeSpec::new(gil, "tfwire.protobuf.message.MessageMeta")
            .slot(Py_tp_getattro, class_attribute as _)
            .subclassable();
        // SAFETY: `type` is always alive. The metaclass inherits the place of a class's vectorcall
        // from it, but not the flag.
        unsafe {
            let meta = meta.build(Some(&Obj::borrowed((&raw mut PyType_Type).cast())), None)?;
            *flags(meta.as_ptr().cast()) |= Py_TPFLAGS_HAVE_VECTORCALL;
            let family = Self {
                init: (*message.as_ptr().cast::<PyTypeObject>()).tp_init,
                concrete: concrete.build(Some(&message), None)?,
                message,
                meta,
            };
            Ok(FAMILY.0.get_or_init(|| family))
        }
    }

    #[inline(always)]
    pub fn get(_: Gil) -> &'static Self {
        FAMILY.0.get().expect("the submodule was registered")
    }

    /// A class that `Pool::define` can complete. May run Python code.
    pub fn declare(&self, pool: &Pool, module: &Obj, qualname: &str) -> Res<Obj> {
        let gil = module.gil();
        let name = qualname.rsplit('.').next().unwrap_or_default();
        // Its size keeps any object from taking it as its `__class__`.
        let class = TypeSpec::new(gil, &format!(".{name}"))
            .own_instances(size_for(0), never_freed)
            .build(Some(&self.concrete), Some(pool.object()))?;
        // SAFETY: the metaclass has the layout of `type`, and the class owns a reference to it.
        unsafe { (*class.as_ptr()).ob_type = self.meta.clone().into_ptr().cast() };
        class.set_attr(c"__module__", module)?;
        class.set_attr(c"__name__", &Obj::str(gil, name)?)?;
        if name != qualname {
            class.set_attr(c"__qualname__", &Obj::str(gil, qualname)?)?;
        }
        Ok(class)
    }

    /// Has Python define a declared class, unless the attribute `name` can do without.
    pub(super) fn prepare(&self, class: &Obj, name: &Obj) -> Res {
        let prepare = self.meta.attr(c"_prepare_")?;
        prepare.call(&[class.clone(), name.clone()]).map(drop)
    }

    /// Whether a program has replaced the class's `__new__` or `__init__`.
    #[inline(always)]
    pub fn is_patched(class: &Class) -> bool {
        let address = |slot: Option<initproc>| slot.map(|function| function as usize);
        // SAFETY: the class owns a reference to its type.
        let of = unsafe { &*class.type_ptr() };
        address(of.tp_init) != address(Self::get(class.gil()).init)
            || of
                .tp_new
                .is_none_or(|it| !ptr::fn_addr_eq(it, new as newfunc))
    }
}

/// # Safety
/// `of` is a live type, whose flags no other thread is using.
unsafe fn flags(of: *mut PyTypeObject) -> *mut std::ffi::c_ulong {
    // SAFETY: by the caller's promise.
    unsafe { (&raw mut (*of).tp_flags).cast() }
}

/// Whether `object` is a class that is declared and not yet defined.
#[inline(always)]
pub fn is_declared(object: &Obj) -> bool {
    // SAFETY: the first step checks what the second needs. Such a class has no subclasses.
    unsafe {
        PyType_Check(object.as_ptr()) != 0
            && (*object.as_ptr().cast::<PyTypeObject>())
                .tp_dealloc
                .is_some_and(|dealloc| ptr::fn_addr_eq(dealloc, never_freed as destructor))
    }
}

/// Its address marks a declared class.
#[inline(never)]
unsafe extern "C" fn never_freed(_: Raw) {
    unreachable!("a class has no instances until it is defined");
}

#[inline(never)]
unsafe extern "C" fn new(of: *mut PyTypeObject, _: Raw, _: Raw) -> Raw {
    let of = of.cast();
    // SAFETY: CPython passes a live type.
    let of = unsafe { Obj::view(&of) };
    guard(of.gil(), || {
        let class = Class::require(of)?;
        Lock::fresh().hold(|| Node::new(class).map(Obj::from))
    })
}

unsafe extern "C" fn class_attribute(class: Raw, name: Raw) -> Raw {
    // SAFETY: CPython passes a live type and a live name, which is what `type`'s own slot takes.
    unsafe {
        let (of, wanted) = (Obj::view(&class), Obj::view(&name));
        if is_declared(of) && guard(of.gil(), || Family::get(of.gil()).prepare(of, wanted)) < 0 {
            return ptr::null_mut();
        }
        PyType_Type.tp_getattro.unwrap_unchecked()(class, name)
    }
}
