//! Reads one message of descriptor.proto, if it is written as a serializer would write it.

use crate::wire::{Reader, Value, utf8};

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
    /// A bit for each field number that is there.
    present: u32,
    /// By field number: where a string begins and ends, or all the records of a repeated field do.
    /// A singular `int32` is the first of its pair.
    places: [[u32; 2]; FIELD.len() + 1],
}

impl<'a> Part<'a> {
    #[inline(always)]
    pub fn read(data: &'a [u8], shape: Shape) -> Option<Self> {
        let size = u32::try_from(data.len()).ok()?;
        let (mut present, mut places) = (0, [[0; 2]; FIELD.len() + 1]);
        let mut rest = data;
        while !rest.is_empty() {
            let start = size - rest.len() as u32;
            let (tag, bits) = (varint(&mut rest)?, varint(&mut rest)?);
            let number = usize::try_from(tag >> 3).ok()?;
            let letter = *shape.get(number.wrapping_sub(1))?;
            let first = match (letter.to_ascii_lowercase(), tag & 7) {
                (kind @ (b's' | b'b'), 2) => {
                    let first = size - rest.len() as u32;
                    let value = rest.split_off(..usize::try_from(bits).ok()?)?;
                    require(kind == b'b' || value.is_ascii() || utf8(value).is_some())?;
                    first
                }
                (b'i', 0) => i32::try_from(bits as i64).ok()? as u32,
                _ => return None,
            };
            let (end, is_repeated) = (size - rest.len() as u32, letter.is_ascii_uppercase());
            if present & 1 << number == 0 {
                places[number] = [if is_repeated { start } else { first }, end];
            } else {
                require(is_repeated)?;
                places[number][1] = end;
            }
            present |= 1 << number;
        }
        Some(Self {
            data,
            present,
            places,
        })
    }

    pub fn has(&self, number: usize) -> bool {
        self.present & 1 << number != 0
    }

    pub fn bytes(&self, number: usize) -> Option<&'a [u8]> {
        let [start, end] = self.places[number];
        self.has(number)
            .then(|| &self.data[start as usize..end as usize])
    }

    pub fn int(&self, number: usize) -> Option<i32> {
        self.has(number).then_some(self.places[number][0] as i32)
    }

    /// The values of a repeated field.
    pub fn all(&self, number: u32) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let mut rest = self.bytes(number as usize).unwrap_or_default();
        std::iter::from_fn(move || {
            while !rest.is_empty() {
                let (tag, bits) = (varint(&mut rest)?, varint(&mut rest)?);
                let value = match tag & 7 {
                    2 => Value::Bytes(rest.split_off(..bits as usize)?),
                    _ => Value::Varint(bits),
                };
                if tag >> 3 == u64::from(number) {
                    return Some(value);
                }
            }
            None
        })
    }

    /// The name, which every definition has as field 1, if it is an identifier.
    pub fn name(&self) -> Option<&'a [u8]> {
        self.bytes(1).filter(|name| is_identifier(name))
    }
}

/// Takes a varint that has no padding off the front.
#[inline(always)]
fn varint(rest: &mut &[u8]) -> Option<u64> {
    let first = *rest.split_off_first()?;
    let mut bits = u64::from(first & 0x7f);
    if first < 0x80 {
        return Some(bits);
    }
    for shift in (7..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        bits |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return (byte != 0 && (shift < 63 || byte == 1)).then_some(bits);
        }
    }
    None
}

pub(super) fn is_identifier(name: &[u8]) -> bool {
    const IS_LETTER: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && (name.iter()).fold(true, |all, &byte| all & IS_LETTER[usize::from(byte)])
}
