//! Splitting one level of a plain message. Children are skipped by length, not checked again.

use std::ops::Range;

use crate::schema::{Field, MessageType};
use crate::wire::packed::compact;
use crate::wire::{Reader, Value};

/// A position in plain bytes. It has no errors to report: on any other bytes it may panic.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    data: &'a [u8],
    pos: usize,
}

impl<'a> Cursor<'a> {
    /// Reads `data[range]`, giving positions in all of `data`.
    #[inline(always)]
    pub fn within(data: &'a [u8], range: Range<usize>) -> Self {
        Self {
            data: &data[..range.end],
            pos: range.start,
        }
    }

    #[inline(always)]
    pub fn pos(&self) -> usize {
        self.pos
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.pos >= self.data.len()
    }

    #[inline(always)]
    pub fn varint(&mut self) -> u64 {
        #[inline(never)]
        fn long(bytes: &[u8]) -> (u64, usize) {
            if let Some(window) = bytes.first_chunk::<16>() {
                let [head, tail] = [0, 1].map(|at| u64::from_le_bytes(window.as_chunks().0[at]));
                let ends =
                    !(u128::from(tail) << 64 | u128::from(head)) & u128::from_le_bytes([0x80; 16]);
                return (compact(head, tail), ends.trailing_zeros() as usize / 8 + 1);
            }
            let mut reader = Reader::new(bytes);
            (reader.varint().expect("plain bytes"), reader.pos())
        }
        let first = self.data[self.pos];
        if first < 0x80 {
            self.pos += 1;
            return first.into();
        }
        let (value, len) = match self.data[self.pos + 1] {
            second @ ..0x80 => (u64::from(first & 0x7f) | u64::from(second) << 7, 2),
            _ => long(&self.data[self.pos..]),
        };
        self.pos += len;
        value
    }

    #[inline(always)]
    pub fn tag(&mut self) -> u32 {
        self.varint() as u32
    }

    /// Passes a length and its payload, and gives the payload's place.
    #[inline(always)]
    pub fn span(&mut self) -> Range<usize> {
        let len = self.varint() as usize;
        self.pos += len;
        self.pos - len..self.pos
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> &'a [u8] {
        &self.data[self.span()]
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> [u8; N] {
        let bytes = self.data[self.pos..].first_chunk().expect("plain bytes");
        self.pos += N;
        *bytes
    }

    /// The value that follows the tag of a known field.
    #[inline(always)]
    pub fn value(&mut self, tag: u32) -> Value<'a> {
        match tag & 7 {
            2 => Value::Bytes(self.bytes()),
            0 => Value::Varint(self.varint()),
            1 => Value::Fixed64(u64::from_le_bytes(self.array())),
            _ => Value::Fixed32(u32::from_le_bytes(self.array())),
        }
    }

    /// Passes the next record of a known field, and gives its value.
    #[inline(always)]
    pub fn record(&mut self) -> Value<'a> {
        let tag = self.tag();
        self.value(tag)
    }

    /// Passes the value that follows `tag`, and every next record that has the same tag.
    #[inline(always)]
    pub fn skip_run(&mut self, tag: u32) {
        loop {
            if tag & 7 == 2 {
                self.span();
            } else {
                self.value(tag);
            }
            let mut ahead = *self;
            if ahead.is_empty() || ahead.tag() != tag {
                return;
            }
            *self = ahead;
        }
    }
}

/// Visits each known field of a plain message, with the place of all its records.
#[inline(always)]
pub fn each_field(of: &MessageType, plain: &[u8], mut visit: impl FnMut(&Field, Range<usize>)) {
    let mut cursor = Cursor::within(plain, 0..plain.len());
    while !cursor.is_empty() {
        let (start, tag) = (cursor.pos(), cursor.tag());
        let Some(field) = of.field(tag >> 3).filter(|field| field.tag == tag) else {
            return;
        };
        cursor.skip_run(tag);
        visit(field, start..cursor.pos());
    }
}

/// The key and the value of a plain map entry. The value runs to the entry's end.
#[inline(always)]
pub fn split_entry(entry: &[u8]) -> (Value<'_>, Value<'_>) {
    let mut cursor = Cursor::within(entry, 0..entry.len());
    (cursor.record(), cursor.record())
}
