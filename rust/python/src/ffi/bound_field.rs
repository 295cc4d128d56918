//! What the binding knows about a field, beyond the core's tables.

use std::cell::OnceCell;
use std::sync::OnceLock;

use pyo3::ffi::{Py_DECREF, Py_INCREF, PyObject};
use tfwire_core::schema::{Field, Kind};

use super::pool::lend;
use super::{Class, Gil, Obj, Res};

/// How a field is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A scalar that becomes an object as its message is expanded, and that CPython then reads as
    /// a member slot, with no call.
    SlotScalar,
    /// A scalar that becomes an object when it is first read.
    LazyScalar,
    Message,
    List,
    Map,
}

/// What a `BoundField` is made from.
pub struct FieldParts {
    pub role: Role,
    pub descriptor: Obj,
    pub default: Obj,
}

/// A field or an extension. Its private references point into its own pool.
pub struct BoundField {
    field: &'static Field,
    /// The object that owns it.
    pub(super) pool: *mut PyObject,
    // Copies from the field, which save a load on the hot paths.
    pub index: usize,
    pub tag: u32,
    pub kind: Kind,
    is_extension: bool,
    pub role: Role,
    pub name: Obj,
    json_key: OnceLock<Obj>,
    pub descriptor: Obj,
    /// `None` unless it is a singular scalar.
    pub default: Obj,
    /// The class of a message or map entry.
    pub(super) class: OnceCell<&'static Class>,
}

impl BoundField {
    /// # Safety
    /// `field` belongs to the schema of `pool`, which will own the result.
    pub(super) unsafe fn new(pool: *mut PyObject, field: &Field, parts: FieldParts) -> Res<Self> {
        Ok(Self {
            // SAFETY: by the caller's promise.
            field: unsafe { lend(field) },
            pool,
            index: field.index,
            tag: field.tag,
            kind: field.kind,
            is_extension: field.is_extension,
            role: parts.role,
            name: Obj::interned(parts.default.gil(), &field.name)?,
            json_key: OnceLock::new(),
            descriptor: parts.descriptor,
            default: parts.default,
            class: OnceCell::new(),
        })
    }

    #[inline(always)]
    pub fn gil(&self) -> Gil {
        self.name.gil()
    }

    #[inline(always)]
    pub fn field(&self) -> &Field {
        self.field
    }

    #[inline(always)]
    pub fn class(&self) -> Option<&Class> {
        self.class.get().copied()
    }

    /// Its key in JSON, which for an extension is `[full.name]`.
    #[inline(always)]
    pub fn json_key(&self) -> Res<&Obj> {
        self.json_key
            .get()
            .map_or_else(|| self.first_json_key(), Ok)
    }

    #[cold]
    fn first_json_key(&self) -> Res<&Obj> {
        let key = match self.is_extension {
            true => Obj::interned(self.gil(), &format!("[{}]", self.field.name))?,
            false => Obj::interned(self.gil(), &self.field.json_name)?,
        };
        Ok(self.json_key.get_or_init(|| key))
    }

    /// Its slot in a message. An extension has none.
    #[inline(always)]
    pub fn slot(&self) -> Option<usize> {
        (!self.is_extension).then_some(self.index)
    }

    #[inline(always)]
    pub fn child(&self) -> &Class {
        self.class
            .get()
            .expect("a message field is linked to its class")
    }

    /// The key and the value of a map.
    #[inline(always)]
    pub fn entry(&self) -> (&BoundField, &BoundField) {
        let members = self.child().members();
        (&members[0], &members[1])
    }
}

/// A field that keeps its pool alive, for a list or a map, which may outlive its message.
pub struct OwnedField(&'static BoundField);

impl From<&BoundField> for OwnedField {
    #[inline(always)]
    fn from(member: &BoundField) -> Self {
        // SAFETY: the pool is alive, and stays so until `drop`.
        unsafe {
            Py_INCREF(member.pool);
            Self(lend(member))
        }
    }
}

impl Drop for OwnedField {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: it owns a reference. The pool's types hold others, so no Python code runs.
        unsafe { Py_DECREF(self.0.pool) }
    }
}

impl std::ops::Deref for OwnedField {
    type Target = BoundField;

    #[inline(always)]
    fn deref(&self) -> &BoundField {
        self.0
    }
}
