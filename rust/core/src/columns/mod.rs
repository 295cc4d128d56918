//! Serialized messages to Arrow's columns, and back.

pub mod confluent;
mod decode;
mod encode;
pub mod flatten;
mod layout;
mod plan;
mod strings;
mod time;
pub mod unknown;

use std::fmt;

pub use decode::{Decoded, Options, Unknown, decode};
pub use encode::encode;
pub use layout::Rows;
pub use plan::{Filling, Form, Plan};
pub use strings::{Payloads, Strings};

use crate::schema::Field;

/// The most bytes or items that Arrow's 32-bit offsets can count.
const MOST_IN_COLUMN: usize = i32::MAX as usize;

/// The name of a field's column. An extension's is its full name in brackets, as in JSON.
pub fn column_name(field: &Field) -> String {
    match field.is_extension {
        true => format!("[{}]", field.name),
        false => field.name.clone(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The bytes are no message of the type.
    Invalid,
    /// The bytes are nested past the limit.
    TooDeep,
    /// A value has no form on the other side.
    Value,
    /// A time has no form in nanoseconds, but may in microseconds.
    FarTime,
    /// A date or a time has no form as one value, though its parts have.
    OddTime,
    /// A column would grow too large.
    Full,
    /// Something has no column, and the caller asked to hear of that.
    Unknown,
    /// Confluent's header names another type.
    OtherType,
}

/// Why one row cannot be converted.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    pub cause: Cause,
    pub row: usize,
    /// In the row's payload, when decoding.
    pub offset: usize,
    /// The field, such as `items[2].price`; empty at the root.
    pub path: String,
    pub problem: String,
}

type Outcome<T = ()> = Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    fn new(problem: impl fmt::Display) -> Box<Self> {
        Box::new(Self {
            cause: Cause::Value,
            row: 0,
            offset: 0,
            path: String::new(),
            problem: problem.to_string(),
        })
    }

    /// For bytes that the loops refuse. The validator is asked for the words.
    #[cold]
    fn invalid() -> Box<Self> {
        Self::new("it is not a valid message").because(Cause::Invalid)
    }

    #[cold]
    fn full() -> Box<Self> {
        Self::new("it makes a column pass Arrow's limit of 2 GiB").because(Cause::Full)
    }

    #[cold]
    fn because(mut self: Box<Self>, cause: Cause) -> Box<Self> {
        self.cause = cause;
        self
    }

    #[cold]
    fn in_row(mut self: Box<Self>, row: usize) -> Box<Self> {
        self.row = row;
        self
    }

    #[cold]
    fn at(mut self: Box<Self>, offset: usize) -> Box<Self> {
        self.offset = offset;
        self
    }

    /// Notes a step from the root towards the fault: a field's name, or an index in brackets.
    #[cold]
    fn inside(mut self: Box<Self>, step: impl fmt::Display) -> Box<Self> {
        let is_index = |rest: &str| rest.starts_with(|first: char| first.is_ascii_digit());
        let joined = self.path.is_empty() || self.path.strip_prefix('[').is_some_and(is_index);
        self.path = format!("{step}{}{}", if joined { "" } else { "." }, self.path);
        self
    }
}
