//! Which columns a caller wants of a message type.

use arrow_schema::TimeUnit;

use super::time::Clock;
use crate::schema::Kind;

/// One column. The form is that of each value, if the field is a list.
pub struct Plan {
    pub number: u32,
    pub form: Form,
    /// The fields of a message or a time, or the key and value of a map.
    pub children: Vec<Plan>,
    /// What stands for an absent value. Without it, that is null or zero.
    pub default: Option<Filling>,
}

pub enum Filling {
    Whole(i128),
    Real(f64),
    Text(Vec<u8>),
}

impl Filling {
    /// Its wire form as a number of this kind.
    pub(super) fn bits(&self, kind: Kind) -> u64 {
        match (self, kind) {
            (&Self::Whole(whole), Kind::Float | Kind::Double) => {
                Self::Real(whole as f64).bits(kind)
            }
            (&Self::Whole(whole), _) => kind.signed_bits(whole as i64),
            (&Self::Real(real), Kind::Float) => (real as f32).to_bits().into(),
            (Self::Real(real), _) => real.to_bits(),
            (Self::Text(_), _) => 0,
        }
    }

    pub(super) fn text(&self) -> &[u8] {
        match self {
            Self::Text(text) => text,
            _ => &[],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A number, a bool, a string or bytes; or a message, as its bytes.
    Plain,
    EnumName,
    Struct,
    /// A message, as JSON text.
    Json,
    /// A message that stands for its one field.
    Wrapper,
    Time(Clock, TimeUnit),
}

impl Form {
    /// `full_name` is that of a message type, for the forms that depend on it.
    pub fn named(name: &str, full_name: &str) -> Option<Self> {
        Some(match name {
            "plain" => Self::Plain,
            "name" => Self::EnumName,
            "struct" => Self::Struct,
            "json" => Self::Json,
            "wrapper" => Self::Wrapper,
            "ns" => Self::Time(Clock::of(full_name)?, TimeUnit::Nanosecond),
            "us" => Self::Time(Clock::of(full_name)?, TimeUnit::Microsecond),
            _ => return None,
        })
    }
}
