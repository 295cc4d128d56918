//! Making the plain values that a whole message turns into: dicts, long strings and times.
//!
//! Making a dict or a time can start the cyclic collector, and so run Python code.

use std::ptr;

use pyo3::ffi::*;

use super::object::status;
use super::{Exc, Gil, Obj, Raised, Res, fail};

/// An exact `dict`.
pub struct NewDict(Obj);

impl NewDict {
    #[inline(always)]
    pub fn new(_: Gil) -> Res<Self> {
        // SAFETY: the call returns a new reference or raises.
        unsafe { Obj::owned(PyDict_New()) }.map(Self)
    }

    #[inline(always)]
    pub fn set(&self, key: &Obj, value: &Obj) -> Res {
        // SAFETY: the objects are alive, and the first is a dict.
        let code = unsafe { PyDict_SetItem(self.0.as_ptr(), key.as_ptr(), value.as_ptr()) };
        status(key.gil(), code).map(drop)
    }
}

impl From<NewDict> for Obj {
    #[inline(always)]
    fn from(dict: NewDict) -> Self {
        dict.0
    }
}

impl Obj {
    /// A string that passes the cache by, if `text` is UTF-8.
    #[inline]
    pub fn fresh_str(gil: Gil, text: &[u8]) -> Res<Option<Self>> {
        if text.len() < 2 || !text.is_ascii() {
            let decoded = Self::decode(gil, text).map(Some);
            return decoded.or_else(|error| error.catch(&[Exc::Value]).map(|()| None));
        }
        // SAFETY: the new string has room for these bytes, which are ASCII.
        unsafe {
            let made = Self::owned(PyUnicode_New(text.len() as isize, 0x7f))?;
            let room = PyUnicode_DATA(made.as_ptr()).cast();
            ptr::copy_nonoverlapping(text.as_ptr(), room, text.len());
            Ok(Some(made))
        }
    }

    /// A `datetime` in UTC, or one of the subclass `class`. The parts run from year to microsecond.
    pub fn utc_datetime(gil: Gil, parts: [i32; 7], class: Option<&Self>) -> Res<Self> {
        let (api, [year, month, day, hour, minute, second, micros]) = (time_api(gil)?, parts);
        let (class, utc) = (subclass(class, api.DateTimeType)?, api.TimeZone_UTC);
        // SAFETY: the class is a `datetime`'s. The call checks the parts.
        unsafe {
            Self::owned((api.DateTime_FromDateAndTime)(
                year, month, day, hour, minute, second, micros, utc, class,
            ))
        }
    }

    /// Sets an attribute, whatever the class's `__setattr__` says.
    pub fn set_slot(&self, name: &Self, value: &Self) -> Res {
        // SAFETY: the objects are alive.
        let code = unsafe { PyObject_GenericSetAttr(self.as_ptr(), name.as_ptr(), value.as_ptr()) };
        status(self.gil(), code).map(drop)
    }

    /// A `timedelta` of days, seconds and microseconds, or one of the subclass `class`.
    pub fn timedelta_of(gil: Gil, parts: [i32; 3], class: Option<&Self>) -> Res<Self> {
        let (api, [days, seconds, micros]) = (time_api(gil)?, parts);
        let class = subclass(class, api.DeltaType)?;
        // SAFETY: the class is a `timedelta`'s. The call normalises and checks the parts.
        unsafe { Self::owned((api.Delta_FromDelta)(days, seconds, micros, 1, class)) }
    }
}

pub(super) fn time_api(gil: Gil) -> Res<&'static PyDateTime_CAPI> {
    // SAFETY: the thread is attached, and the table lasts as long as the process.
    unsafe {
        PyDateTime_IMPORT();
        PyDateTimeAPI().as_ref().ok_or(Raised::by_python(gil))
    }
}

fn subclass(class: Option<&Obj>, base: *mut PyTypeObject) -> Res<*mut PyTypeObject> {
    let Some(class) = class else { return Ok(base) };
    let pointer = class.as_ptr();
    // SAFETY: both are alive, and the first is checked to be a type.
    match unsafe { PyType_Check(pointer) != 0 && PyType_IsSubtype(pointer.cast(), base) != 0 } {
        true => Ok(pointer.cast()),
        false => fail(class.gil(), Exc::Type, "expected a class of times"),
    }
}
