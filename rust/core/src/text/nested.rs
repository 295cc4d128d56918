//! Writes wire bytes front to back, although each length precedes what it measures.
//!
//! A length gets one byte. The few that need more are noted, and one last pass makes room for them
//! all, so no byte moves twice however deep it lies.

use crate::decode::ITEM_TAG;
use crate::schema::Kind;
use crate::wire::{WireType, put_tag, put_varint};

/// A buffer of wire bytes with lengths still to be filled in.
#[derive(Default)]
pub struct NestedWriter {
    /// Append freely. Truncate only what was appended since the last `close`.
    pub bytes: Vec<u8>,
    /// The position and value of each length that outgrew its byte.
    long: Vec<(usize, usize)>,
    /// How many bytes those lengths lack.
    owed: usize,
}

/// The start of a length-delimited value.
#[derive(Clone, Copy)]
pub struct Mark {
    start: usize,
    owed: usize,
}

/// How many bytes beyond the first the varint of a length takes.
fn excess(length: usize) -> usize {
    (length | 1).ilog2() as usize / 7
}

impl NestedWriter {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(capacity),
            ..Self::default()
        }
    }

    /// Writes the wire form of a number, a bool or an enum, with no key.
    #[inline(always)]
    pub fn number(&mut self, kind: Kind, bits: u64) {
        match kind.fixed_width() {
            None => put_varint(&mut self.bytes, bits),
            Some(4) => self.bytes.extend_from_slice(&(bits as u32).to_le_bytes()),
            Some(_) => self.bytes.extend_from_slice(&bits.to_le_bytes()),
        }
    }

    /// Starts the item of a MessageSet that holds this extension, up to the key of its message.
    pub fn open_item(&mut self, number: u32) {
        put_varint(&mut self.bytes, ITEM_TAG.into());
        put_tag(&mut self.bytes, 2, WireType::Varint);
        put_varint(&mut self.bytes, number.into());
    }

    pub fn close_item(&mut self) {
        put_tag(&mut self.bytes, 1, WireType::EndGroup);
    }

    /// Starts a length-delimited value. Its key is already written.
    #[inline]
    pub fn open(&mut self) -> Mark {
        self.bytes.push(0);
        Mark {
            start: self.bytes.len(),
            owed: self.owed,
        }
    }

    /// Ends the innermost open value, and returns its length.
    #[inline]
    pub fn close(&mut self, mark: Mark) -> usize {
        let length = self.bytes.len() - mark.start + self.owed - mark.owed;
        if length < 0x80 {
            self.bytes[mark.start - 1] = length as u8;
        } else {
            self.long.push((mark.start - 1, length));
            self.owed += excess(length);
        }
        length
    }

    /// Gives every length from position `start` on its final form, so that those bytes can be read
    /// or rearranged. No value that opens at or after `start` may still be open.
    pub fn settle(&mut self, start: usize) {
        let recent = self.long.iter().rev().take_while(|long| long.0 >= start);
        let kept = self.long.len() - recent.count();
        let (bytes, long) = (&mut self.bytes, &mut self.long[kept..]);
        long.sort_unstable();
        let mut owed: usize = long.iter().map(|long| excess(long.1)).sum();
        self.owed -= owed;
        let mut end = bytes.len();
        bytes.resize(end + owed, 0);
        for &(at, length) in long.iter().rev() {
            bytes.copy_within(at + 1..end, at + 1 + owed);
            let last = excess(length);
            owed -= last;
            for (i, byte) in bytes[at + owed..][..=last].iter_mut().enumerate() {
                *byte = (length >> (7 * i)) as u8 & 0x7f | u8::from(i < last) << 7;
            }
            end = at;
        }
        self.long.truncate(kept);
    }

    /// The finished bytes, with every length in its shortest form.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.reserve_exact(self.owed);
        self.settle(0);
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delimited(payload: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        prost::encode_length_delimiter(payload.len(), &mut out).unwrap();
        out.extend_from_slice(payload);
        out
    }

    #[test]
    fn nested_lengths_are_minimal_at_every_boundary() {
        for size in (0..260).chain(16_370..16_390) {
            let payload: Vec<u8> = (0..size).map(|i| i as u8).collect();
            let mut writer = NestedWriter::default();
            let outer = writer.open();
            for _ in 0..2 {
                let (middle, inner) = (writer.open(), writer.open());
                writer.bytes.extend_from_slice(&payload);
                assert_eq!(writer.close(inner), size);
                writer.close(middle);
            }
            writer.close(outer);
            writer.bytes.push(7);
            let mut expected = delimited(&delimited(&delimited(&payload)).repeat(2));
            expected.push(7);
            assert_eq!(writer.finish(), expected);
        }
    }
}
