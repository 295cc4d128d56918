//! Reading records that were validated. Payloads are skipped by length, not checked again.

use super::Value;
use super::reader::long_varint;

/// A position in valid bytes. It has no errors to report: on any other bytes it may panic.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    data: &'a [u8],
    pos: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(data: &'a [u8]) -> Self {
        Self { data, pos: 0 }
    }

    /// The bytes read since position `start`.
    #[inline(always)]
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.data[start..self.pos]
    }

    /// The bytes not yet read.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.data[self.pos..]
    }

    #[inline(always)]
    pub fn skip(&mut self, len: usize) {
        self.pos += len;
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
            if let Some(word) = bytes.first_chunk().map(|&word| u64::from_le_bytes(word))
                && let ends @ 1.. = !word & 0x8080_8080_8080_8080
            {
                return (
                    super::packed::compact(word, 0),
                    ends.trailing_zeros() as usize / 8 + 1,
                );
            }
            let (value, len) = long_varint(bytes, 10);
            assert!(len > 0, "valid bytes");
            (value, len)
        }
        let first = self.data[self.pos];
        if first < 0x80 {
            self.pos += 1;
            return first.into();
        }
        let (value, len) = match self.data[self.pos + 1] {
            second @ ..0x80 => (u64::from(first & 0x7f) | u64::from(second) << 7, 2),
            _ => long(self.rest()),
        };
        self.pos += len;
        value
    }

    #[inline(always)]
    pub fn tag(&mut self) -> u32 {
        self.varint() as u32
    }

    /// Passes a length and its payload.
    #[inline(always)]
    pub fn bytes(&mut self) -> &'a [u8] {
        let len = self.varint() as usize;
        self.pos += len;
        self.since(self.pos - len)
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> [u8; N] {
        let bytes = self.data[self.pos..].first_chunk().expect("valid bytes");
        self.pos += N;
        *bytes
    }

    /// The value that follows `tag`, which starts no group.
    #[inline(always)]
    pub fn value(&mut self, tag: u32) -> Value<'a> {
        match tag & 7 {
            2 => Value::Bytes(self.bytes()),
            0 => Value::Varint(self.varint()),
            1 => Value::Fixed64(u64::from_le_bytes(self.array())),
            _ => Value::Fixed32(u32::from_le_bytes(self.array())),
        }
    }

    /// Passes the value that follows `tag`, which starts no group, and does not decode it.
    #[inline(always)]
    pub fn skip_value(&mut self, tag: u32) {
        match tag & 7 {
            2 => {
                let len = self.varint();
                self.skip(len as usize);
            }
            0 => loop {
                self.pos += 1;
                if self.data[self.pos - 1] < 0x80 {
                    break;
                }
            },
            1 => self.pos += 8,
            _ => self.pos += 4,
        }
    }

    /// Passes the next record, which is no group, and gives its value.
    #[inline(always)]
    pub fn record(&mut self) -> Value<'a> {
        let tag = self.tag();
        self.value(tag)
    }

    /// Passes the value that follows `tag`, and every next record that has the same tag.
    #[inline(always)]
    pub fn skip_run(&mut self, tag: u32) {
        loop {
            self.skip_value(tag);
            let mut ahead = *self;
            if ahead.is_empty() || ahead.tag() != tag {
                return;
            }
            *self = ahead;
        }
    }
}
