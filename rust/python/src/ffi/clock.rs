//! Exact `datetime` and `timedelta` objects.

use chrono::{NaiveDate, NaiveDateTime};
use pyo3::ffi::*;

use super::plain::time_api;
use super::{Gil, Obj, Res};

/// Proof that the C interface of `datetime` is loaded.
#[derive(Clone, Copy)]
pub struct Clock(&'static PyDateTime_CAPI);

impl Clock {
    /// May run Python code, the first time.
    #[inline]
    pub fn get(gil: Gil) -> Res<Self> {
        time_api(gil).map(Self)
    }

    pub fn utc(self) -> Obj {
        // SAFETY: `timezone.utc` is always alive.
        unsafe { Obj::borrowed(self.0.TimeZone_UTC) }
    }

    /// What the clock of an exact `datetime` shows, and its `tzinfo`.
    #[inline]
    pub fn read_datetime(self, object: &Obj) -> Option<(NaiveDateTime, Obj)> {
        (object.type_ptr() == self.0.DateTimeType).then_some(())?;
        let it = object.as_ptr();
        // SAFETY: the object is a live `datetime`.
        unsafe {
            let (month, day) = (PyDateTime_GET_MONTH(it), PyDateTime_GET_DAY(it));
            let date = NaiveDate::from_ymd_opt(PyDateTime_GET_YEAR(it), month as u32, day as u32)?;
            let moment = date.and_hms_micro_opt(
                PyDateTime_DATE_GET_HOUR(it) as u32,
                PyDateTime_DATE_GET_MINUTE(it) as u32,
                PyDateTime_DATE_GET_SECOND(it) as u32,
                PyDateTime_DATE_GET_MICROSECOND(it) as u32,
            )?;
            Some((moment, Obj::borrowed(PyDateTime_DATE_GET_TZINFO(it))))
        }
    }

    /// The seconds of an exact `timedelta`, rounded down, and the microseconds beyond them.
    #[inline]
    pub fn read_timedelta(self, object: &Obj) -> Option<(i64, i64)> {
        (object.type_ptr() == self.0.DeltaType).then_some(())?;
        let it = object.as_ptr();
        // SAFETY: the object is a live `timedelta`.
        unsafe {
            let days = i64::from(PyDateTime_DELTA_GET_DAYS(it));
            let seconds = days * 86_400 + i64::from(PyDateTime_DELTA_GET_SECONDS(it));
            Some((seconds, PyDateTime_DELTA_GET_MICROSECONDS(it).into()))
        }
    }

    /// The parts run from year to second. `zone` is `None` or a `tzinfo`.
    #[inline]
    pub fn datetime(self, parts: [i32; 6], micros: i32, zone: &Obj) -> Res<Obj> {
        let [year, month, day, hour, minute, second] = parts;
        let (zone, class) = (zone.as_ptr(), self.0.DateTimeType);
        // SAFETY: the call checks its arguments, and returns a new reference or raises.
        unsafe {
            Obj::owned((self.0.DateTime_FromDateAndTime)(
                year, month, day, hour, minute, second, micros, zone, class,
            ))
        }
    }
}
