//! Exact `datetime` and `timedelta` objects.

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};
use pyo3::ffi::*;

use super::{Gil, Obj, Raised, Res};

/// Proof that the C interface of `datetime` is loaded.
#[derive(Clone, Copy)]
pub struct Clock(&'static PyDateTime_CAPI);

impl Clock {
    /// May run Python code, the first time.
    #[inline]
    pub fn get(gil: Gil) -> Res<Self> {
        // SAFETY: the thread is attached. Once loaded, the interface stays as it is.
        unsafe {
            if PyDateTimeAPI().is_null() {
                PyDateTime_IMPORT();
            }
            let api = PyDateTimeAPI().as_ref();
            api.map(Self).ok_or(Raised::by_python(gil))
        }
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

    /// `zone` is `None` or a `tzinfo`.
    #[inline]
    pub fn datetime(self, moment: NaiveDateTime, zone: &Obj) -> Res<Obj> {
        // SAFETY: the call checks its arguments, and returns a new reference or raises.
        unsafe {
            Obj::owned((self.0.DateTime_FromDateAndTime)(
                moment.year(),
                moment.month() as i32,
                moment.day() as i32,
                moment.hour() as i32,
                moment.minute() as i32,
                moment.second() as i32,
                (moment.nanosecond() / 1000) as i32,
                zone.as_ptr(),
                self.0.DateTimeType,
            ))
        }
    }

    /// The sum of these parts, which may have any sign.
    #[inline]
    pub fn timedelta(self, days: i32, seconds: i32, micros: i32) -> Res<Obj> {
        // SAFETY: the call checks its arguments, and returns a new reference or raises.
        unsafe {
            Obj::owned((self.0.Delta_FromDelta)(
                days,
                seconds,
                micros,
                1,
                self.0.DeltaType,
            ))
        }
    }
}
