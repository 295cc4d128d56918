//! Splitting one level of a plain message. Children are skipped by length, not checked again.

use std::ops::Range;

use crate::schema::{Field, MessageType};
use crate::wire::{Reader, Value};

const VALIDATED: &str = "a plain span was validated";

/// All records of one field.
pub struct Piece<'a> {
    /// Where they lie, tags included.
    pub span: Range<usize>,
    /// The value of the first.
    pub value: Value<'a>,
}

/// Visits each known field of the plain message in `data[span]`, and returns the position at which
/// its unknown fields start.
#[inline(always)]
pub fn expand<'a>(
    of: &MessageType,
    data: &'a [u8],
    span: Range<usize>,
    mut visit: impl FnMut(&Field, Piece<'a>),
) -> usize {
    let mut reader = Reader::within(data, span);
    while !reader.is_empty() {
        let start = reader.pos();
        let tag = reader.tag().expect(VALIDATED);
        let Some(field) = of.field(tag >> 3).filter(|field| field.tag == tag) else {
            return start;
        };
        let value = reader.value(tag).expect(VALIDATED);
        if field.repeated {
            let mut ahead = reader;
            while !ahead.is_empty() && ahead.tag() == Ok(tag) {
                ahead.value(tag).expect(VALIDATED);
                reader = ahead;
            }
        }
        visit(
            field,
            Piece {
                span: start..reader.pos(),
                value,
            },
        );
    }
    reader.pos()
}

/// The key and the value of a plain map entry. The value runs to the entry's end.
#[inline(always)]
pub fn split_entry(entry: &[u8]) -> (Value<'_>, Value<'_>) {
    let mut reader = Reader::new(entry);
    let (_, key) = reader.record().expect(VALIDATED);
    let (_, value) = reader.record().expect(VALIDATED);
    (key, value)
}
