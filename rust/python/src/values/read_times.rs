//! A Timestamp as a `datetime`, and a Duration as a `timedelta`.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use tfwire_core::transcode::json::rules::{Form, calendar, is_duration};

use crate::ffi::{Gil, Obj, Res};

const DAY: i64 = 86_400;

/// The subclasses that keep nanoseconds, and the name of the slot in which they do.
pub struct NanoClasses([Py<PyAny>; 3]);

impl NanoClasses {
    pub fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static CLASSES: PyOnceLock<NanoClasses> = PyOnceLock::new();
        CLASSES.get_or_try_init(py, || {
            let module = py.import("tfwire._runtime.shared.nano_times")?;
            let part = |name: &str| module.getattr(name).map(Bound::unbind);
            let slot = pyo3::intern!(py, "_nanos").clone().into_any().unbind();
            Ok(Self([part("NanoDatetime")?, part("NanoTimedelta")?, slot]))
        })
    }

    /// Nothing for a time that is not valid.
    pub fn time(&self, py: Python<'_>, form: Form, seconds: i64, nanos: i32) -> Res<Option<Obj>> {
        let (gil, [datetime, timedelta, slot]) = (Gil::from(py), &self.0);
        let (micros, rest) = (nanos.div_euclid(1000), nanos.rem_euclid(1000));
        let class = |class: &Py<PyAny>| (rest != 0).then(|| Obj::from(class.bind(py)));
        let made = if form == Form::Timestamp {
            let Some([year, month, day, hour, minute, second]) = calendar(seconds, nanos.into())
            else {
                return Ok(None);
            };
            let parts = [year, month, day, hour, minute, second, micros];
            Obj::utc_datetime(gil, parts, class(datetime).as_ref())?
        } else if is_duration(seconds, nanos.into()) {
            let parts = [(seconds / DAY) as i32, (seconds % DAY) as i32, micros];
            Obj::timedelta_of(gil, parts, class(timedelta).as_ref())?
        } else {
            return Ok(None);
        };
        if rest != 0 {
            made.set_slot(&slot.bind(py).into(), &Obj::int(gil, rest.into())?)?;
        }
        Ok(Some(made))
    }
}
