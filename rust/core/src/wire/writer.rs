//! The one writer of wire bytes. It works front to back in one pass, although each length precedes
//! what it measures.
//!
//! A length gets one byte. A short payload that needs two is moved up at once. For a long one the
//! rest of the length is noted, and so is a long slice that outlives the writer. One last pass puts
//! all of these in place, so the cost of a byte does not grow with its depth.

use prost::encoding::{encode_key, encode_varint, encoded_len_varint};

use super::{Value, WireType, packed, tag};

/// Slices of this length and more are not copied until the end.
pub const SHARED_FROM: usize = 512;
/// Moving a payload up to this long costs less than a note, which has to be sorted.
const LONGEST_MOVED: usize = 1024;

#[inline]
pub const fn varint_len(value: u64) -> usize {
    encoded_len_varint(value)
}

#[inline(always)]
pub fn put_varint(out: &mut Vec<u8>, value: u64) {
    if value < 0x80 {
        out.push(value as u8);
    } else if value < 0x4000 {
        out.extend_from_slice(&[value as u8 | 0x80, (value >> 7) as u8]);
    } else {
        encode_varint(value, out);
    }
}

#[inline]
pub fn put_tag(out: &mut Vec<u8>, number: u32, wire_type: WireType) {
    match number {
        ..16 => out.push(tag(number, wire_type) as u8),
        _ => encode_key(number, wire_type, out),
    }
}

/// Appends a whole length-delimited record.
#[inline]
pub fn put_bytes(out: &mut Vec<u8>, number: u32, payload: &[u8]) {
    put_tag(out, number, WireType::LengthDelimited);
    put_varint(out, payload.len() as u64);
    out.extend_from_slice(payload);
}

/// Wire bytes, some of which are still to be put in place.
#[derive(Default)]
pub struct Writer<'a> {
    /// Append freely. Truncate only what was appended since the last `close` or `share`.
    pub bytes: Vec<u8>,
    /// What belongs before each of these positions in `bytes`.
    notes: Vec<(usize, Note<'a>)>,
    /// How many bytes the notes stand for.
    owed: usize,
    longest: usize,
}

enum Note<'a> {
    /// A varint: what a length has past its first seven bits.
    Length(usize),
    Shared(&'a [u8]),
}

/// The start of a length-delimited value.
#[derive(Clone, Copy)]
pub struct Mark {
    start: usize,
    owed: usize,
}

impl<'a> Writer<'a> {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(capacity),
            ..Self::default()
        }
    }

    /// The length of all that was written.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len() + self.owed
    }

    /// The length of the longest payload, if any was long.
    pub fn longest(&self) -> usize {
        self.longest
    }

    #[inline(always)]
    pub fn varint(&mut self, value: u64) {
        put_varint(&mut self.bytes, value);
    }

    /// Writes the wire form of a number, a bool or an enum, with no tag.
    #[inline(always)]
    pub fn number(&mut self, wire_type: u32, bits: u64) {
        match wire_type {
            0 => self.varint(bits),
            1 => self.bytes.extend_from_slice(&bits.to_le_bytes()),
            _ => self.bytes.extend_from_slice(&(bits as u32).to_le_bytes()),
        }
    }

    /// Writes a whole record. The tag decides how a number is written.
    #[inline(always)]
    pub fn record(&mut self, tag: u32, value: Value<'a>) {
        match value {
            Value::Bytes(payload) if payload.len() >= SHARED_FROM => {
                self.varints(tag, payload.len() as u64);
                self.longest = self.longest.max(payload.len());
                self.share(payload);
            }
            _ => self.copy_record(tag, value),
        }
    }

    /// As `record`, for a short value that does not last.
    #[inline(always)]
    pub fn copy_record(&mut self, tag: u32, value: Value<'_>) {
        if let Value::Bytes(payload) = value {
            self.varints(tag, payload.len() as u64);
            self.bytes.extend_from_slice(payload);
        } else if tag & 7 == 0 {
            self.varints(tag, value.number());
        } else {
            self.varint(tag.into());
            self.number(tag & 7, value.number());
        }
    }

    #[inline(always)]
    fn varints(&mut self, tag: u32, value: u64) {
        if u64::from(tag) | value < 0x80 {
            self.bytes.extend_from_slice(&[tag as u8, value as u8]);
        } else {
            self.varint(tag.into());
            self.varint(value);
        }
    }

    /// Writes the record of a packed list, from the wire forms of its numbers.
    pub fn packed(&mut self, tag: u32, wire_type: u32, numbers: &[u64]) {
        let (mark, out) = (self.open_record(tag), &mut self.bytes);
        match wire_type {
            0 => packed::encode(numbers, |bits| bits, out),
            1 => out.extend(numbers.iter().flat_map(|bits| bits.to_le_bytes())),
            _ => out.extend(numbers.iter().flat_map(|&bits| (bits as u32).to_le_bytes())),
        }
        self.close(mark);
    }

    /// Appends bytes as they are.
    #[inline(always)]
    pub fn share(&mut self, bytes: &'a [u8]) {
        if bytes.len() < SHARED_FROM {
            self.bytes.extend_from_slice(bytes);
        } else {
            self.notes.push((self.bytes.len(), Note::Shared(bytes)));
            self.owed += bytes.len();
        }
    }

    /// Starts a length-delimited value. Its tag is already written.
    #[inline(always)]
    pub fn open(&mut self) -> Mark {
        self.bytes.push(0);
        Mark {
            start: self.bytes.len(),
            owed: self.owed,
        }
    }

    /// As `open`, with the tag.
    #[inline(always)]
    pub fn open_record(&mut self, tag: u32) -> Mark {
        self.varints(tag, 0);
        Mark {
            start: self.bytes.len(),
            owed: self.owed,
        }
    }

    /// Ends the innermost open value, and returns its length.
    #[inline(always)]
    pub fn close(&mut self, mark: Mark) -> usize {
        let length = self.size() - mark.start - mark.owed;
        self.bytes[mark.start - 1] = length as u8;
        if length >= 0x80 {
            self.close_long(mark, length);
        }
        length
    }

    #[inline(never)]
    fn close_long(&mut self, mark: Mark, length: usize) {
        self.bytes[mark.start - 1] |= 0x80;
        if length <= LONGEST_MOVED && self.owed == mark.owed {
            self.bytes.insert(mark.start, (length >> 7) as u8);
        } else {
            self.notes.push((mark.start, Note::Length(length >> 7)));
            self.owed += varint_len(length as u64 >> 7);
            self.longest = self.longest.max(length);
        }
    }

    /// Hands over all that was written, in order, a piece at a time.
    #[inline]
    pub fn drain(&mut self, sink: impl FnMut(&[u8])) {
        self.drain_from(0, 0, sink);
    }

    /// Takes back what was written from position `start` of `bytes` on, where a record begins.
    pub fn split_off(&mut self, start: usize) -> Vec<u8> {
        let recent = self.notes.iter().rev().take_while(|note| note.0 > start);
        let kept = self.notes.len() - recent.count();
        let mut tail = Vec::with_capacity(self.bytes.len() - start);
        self.drain_from(start, kept, |piece| tail.extend_from_slice(piece));
        tail
    }

    /// The finished bytes.
    pub fn finish(mut self) -> Vec<u8> {
        if self.notes.is_empty() {
            return self.bytes;
        }
        let mut all = Vec::with_capacity(self.size());
        self.drain(|piece| all.extend_from_slice(piece));
        all
    }

    #[inline]
    fn drain_from(&mut self, start: usize, first_note: usize, mut sink: impl FnMut(&[u8])) {
        let mut done = start;
        if first_note < self.notes.len() {
            // A length is noted after the slice that its payload starts with.
            self.notes[first_note..]
                .sort_by_key(|(at, note)| (*at, matches!(note, Note::Shared(_))));
            let mut varint = Vec::new();
            for (at, note) in self.notes.drain(first_note..) {
                sink(&self.bytes[std::mem::replace(&mut done, at)..at]);
                let piece = match note {
                    Note::Shared(bytes) => bytes,
                    Note::Length(rest) => {
                        varint.clear();
                        put_varint(&mut varint, rest as u64);
                        &varint
                    }
                };
                self.owed -= piece.len();
                sink(piece);
            }
        }
        sink(&self.bytes[done..]);
        self.bytes.truncate(start);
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
        for size in (0..260).chain(500..1040).chain(16_370..16_390) {
            let payload: Vec<u8> = (0..size).map(|i| i as u8).collect();
            let mut writer = Writer::default();
            let outer = writer.open();
            for copies in [true, false] {
                let (middle, inner) = (writer.open(), writer.open());
                match copies {
                    true => writer.bytes.extend_from_slice(&payload),
                    false => writer.share(&payload),
                }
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
