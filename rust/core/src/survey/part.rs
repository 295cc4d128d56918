//! Reads one message of descriptor.proto, if it is written as a serializer would write it.

use crate::wire::{Reader, Value, records, utf8};

/// What each field number of a message holds, beginning with number 1: `s` a string, `b` bytes or a
/// message, `i` an `int32`, `-` nothing. A capital means that the field is repeated.
pub(super) type Shape = &'static [u8];

pub(super) const FILE: Shape = b"ssSBBBBbbIIs-iS";
pub(super) const MESSAGE: Shape = b"sBBBBBbBBSi";
pub(super) const FIELD: Shape = b"ssiiisbbis------i";
pub(super) const ONEOF: Shape = b"sb";
pub(super) const ENUM: Shape = b"sBbBSi";
pub(super) const ENUM_VALUE: Shape = b"sib";
pub(super) const SERVICE: Shape = b"sBb";
pub(super) const METHOD: Shape = b"sssbii";
pub(super) const EXTENSION_RANGE: Shape = b"iib";
pub(super) const RESERVED_RANGE: Shape = b"ii";

/// Turns a condition into something that `?` can test.
pub(super) fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// Calls `visit` for each record. `None` if one is malformed, or `visit` says so.
pub(super) fn each_record<'a>(
    data: &'a [u8],
    mut visit: impl FnMut(u32, Value<'a>) -> Option<()>,
) -> Option<()> {
    let mut reader = Reader::new(data);
    while !reader.is_empty() {
        let (number, value) = reader.record().ok()?;
        require(number > 0 && !matches!(value, Value::Group(_)))?;
        visit(number, value)?;
    }
    Some(())
}

/// A message that has its shape: no unknown field, and no singular field twice.
pub(super) struct Part<'a> {
    data: &'a [u8],
    /// The last value of each field number.
    values: [Option<Value<'a>>; FIELD.len() + 1],
}

impl<'a> Part<'a> {
    pub fn read(data: &'a [u8], shape: Shape) -> Option<Self> {
        let mut values = [None; FIELD.len() + 1];
        each_record(data, |number, value| {
            let letter = *shape.get(number as usize - 1)?;
            require(match (letter.to_ascii_lowercase(), value) {
                (b's', Value::Bytes(text)) => text.is_ascii() || utf8(text).is_some(),
                (b'b', Value::Bytes(_)) => true,
                (b'i', Value::Varint(bits)) => i32::try_from(bits as i64).is_ok(),
                _ => false,
            })?;
            require(values[number as usize].replace(value).is_none() || letter.is_ascii_uppercase())
        })?;
        Some(Self { data, values })
    }

    pub fn bytes(&self, number: usize) -> Option<&'a [u8]> {
        self.values[number].map(Value::bytes)
    }

    pub fn int(&self, number: usize) -> Option<i32> {
        self.values[number].map(|value| value.number() as i32)
    }

    /// The values of a repeated field.
    pub fn all(&self, number: u32) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let is_present = self.values[number as usize].is_some();
        records(if is_present { self.data } else { &[] })
            .filter_map(move |(found, value)| (found == number).then_some(value))
    }

    /// The name, which every definition has as field 1, if it is an identifier.
    pub fn name(&self) -> Option<&'a [u8]> {
        self.bytes(1).filter(|name| is_identifier(name))
    }
}

pub(super) fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && (name.iter()).all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub(super) fn are_distinct<T: Ord>(mut items: Vec<T>) -> bool {
    items.sort_unstable();
    items.windows(2).all(|pair| pair[0] != pair[1])
}
