//! The message types that are times in Arrow. Their fields are integers, numbered from 1.

use arrow_schema::{DataType, TimeUnit};
use chrono::{Datelike, NaiveDate};

use super::Cause;

pub const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;
/// The number of 1970-01-01, where 0001-01-01 is 1.
const EPOCH_DAY: i32 = 719_163;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Timestamp,
    Duration,
    Date,
    TimeOfDay,
}

pub fn nanos_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

impl Clock {
    pub fn of(full_name: &str) -> Option<Self> {
        Some(match full_name {
            "google.protobuf.Timestamp" => Self::Timestamp,
            "google.protobuf.Duration" => Self::Duration,
            "google.type.Date" => Self::Date,
            "google.type.TimeOfDay" => Self::TimeOfDay,
            _ => return None,
        })
    }

    pub fn data_type(self, unit: TimeUnit) -> DataType {
        match self {
            Self::Timestamp => DataType::Timestamp(unit, Some("UTC".into())),
            Self::Duration => DataType::Duration(unit),
            Self::Date => DataType::Date32,
            Self::TimeOfDay => DataType::Time64(unit),
        }
    }

    /// Arrow's number for a message with these fields.
    #[inline]
    pub fn to_arrow(
        self,
        unit: TimeUnit,
        [a, b, c, d]: [i64; 4],
    ) -> Result<i64, (Cause, &'static str)> {
        let (seconds, nanos) = match self {
            Self::Date => {
                let date = NaiveDate::from_ymd_opt(a as i32, b as u32, c as u32).filter(|_| a > 0);
                let date = date.ok_or((Cause::OddTime, "it is not a whole date"))?;
                return Ok((date.num_days_from_ce() - EPOCH_DAY).into());
            }
            Self::TimeOfDay => {
                let limits = [(a, 24), (b, 60), (c, 60), (d, SECOND as i64)];
                if !limits.iter().all(|(part, end)| (0..*end).contains(part)) {
                    return Err((Cause::OddTime, "it is not a time of day"));
                }
                (a * 3600 + b * 60 + c, d)
            }
            Self::Timestamp | Self::Duration => (a, b),
        };
        let count = match unit {
            TimeUnit::Nanosecond => i128::from(seconds) * SECOND + i128::from(nanos),
            _ => i128::from(seconds) * 1_000_000 + i128::from(nanos / 1000),
        };
        count.try_into().map_err(|_| match unit {
            TimeUnit::Nanosecond => (
                Cause::FarTime,
                "it is beyond the 292 years that nanoseconds can count",
            ),
            _ => (Cause::OddTime, "it is beyond what microseconds can count"),
        })
    }

    /// The fields for a number of nanoseconds, if the type can hold it.
    #[inline]
    pub fn to_fields(self, nanos: i128) -> Option<[i64; 4]> {
        const BILLION: i64 = SECOND as i64;
        // Dividing 128 bits is slow.
        let (seconds, rest) = match i64::try_from(nanos) {
            Ok(nanos) => (nanos / BILLION, nanos % BILLION),
            Err(_) => ((nanos / SECOND).try_into().ok()?, (nanos % SECOND) as i64),
        };
        match self {
            Self::Duration => (seconds.abs() <= 315_576_000_000).then_some([seconds, rest, 0, 0]),
            Self::Timestamp => {
                let seconds = seconds - i64::from(rest < 0);
                (-62_135_596_800..=253_402_300_799)
                    .contains(&seconds)
                    .then_some([seconds, rest.rem_euclid(BILLION), 0, 0])
            }
            Self::TimeOfDay => (0..DAY).contains(&nanos).then_some([
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60,
                rest,
            ]),
            Self::Date => {
                let day = i32::try_from(seconds / 86_400)
                    .ok()?
                    .checked_add(EPOCH_DAY)?;
                let date = NaiveDate::from_num_days_from_ce_opt(day)?;
                (rest == 0 && seconds % 86_400 == 0 && (1..=9999).contains(&date.year())).then_some(
                    [
                        date.year().into(),
                        date.month().into(),
                        date.day().into(),
                        0,
                    ],
                )
            }
        }
    }
}
