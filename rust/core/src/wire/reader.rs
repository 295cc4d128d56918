//! Reading records with no schema, by upb's rules.
//!
//! prost decodes every varint of more than two bytes. The rules around it are here, since prost
//! refuses some ten-byte varints that upb takes, and takes padded tags that upb refuses.

use prost::encoding::decode_varint;

use super::{MAX_LENGTH, WireType, tag};

/// Why bytes are not a run of records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Malformed {
    /// The bytes end inside a record.
    Short,
    LongVarint,
    LongTag,
    LongLength,
    FieldZero,
    WireType,
    EndGroup,
    TooDeep,
}

/// The value of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Varint(u64),
    Fixed64(u64),
    Fixed32(u32),
    Bytes(&'a [u8]),
    /// What lies between the start and end tags.
    Group(&'a [u8]),
}

impl<'a> Value<'a> {
    /// The bits of a varint or fixed value; zero for the others.
    #[inline]
    pub fn number(self) -> u64 {
        match self {
            Self::Varint(n) | Self::Fixed64(n) => n,
            Self::Fixed32(n) => n.into(),
            Self::Bytes(_) | Self::Group(_) => 0,
        }
    }

    /// Whether a field without presence leaves it out. Negative zero is written.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.number() == 0 && self.bytes().is_empty()
    }

    /// The payload of a length-delimited value or a group; empty for the others.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Bytes(bytes) | Self::Group(bytes) => bytes,
            _ => &[],
        }
    }
}

/// A position in wire bytes.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    data: &'a [u8],
    pos: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(data: &'a [u8]) -> Self {
        Self { data, pos: 0 }
    }

    /// Reads `data[range]`, giving positions in all of `data`.
    #[inline]
    pub fn within(data: &'a [u8], range: std::ops::Range<usize>) -> Self {
        Self {
            data: &data[..range.end],
            pos: range.start,
        }
    }

    #[inline]
    pub fn pos(&self) -> usize {
        self.pos
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.data.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.pos >= self.data.len()
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.data[self.pos..]
    }

    /// The bytes read since position `start`.
    #[inline]
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.data[start..self.pos]
    }

    /// A varint of up to ten bytes. Bits past the 64th are dropped.
    #[inline(always)]
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        self.bounded_varint(10, Malformed::LongVarint)
    }

    #[inline(always)]
    fn bounded_varint(&mut self, most: usize, long: Malformed) -> Result<u64, Malformed> {
        match self.data.get(self.pos) {
            Some(&byte) if byte < 0x80 => {
                self.pos += 1;
                Ok(byte.into())
            }
            Some(&first)
                if self
                    .data
                    .get(self.pos + 1)
                    .is_some_and(|&second| second < 0x80) =>
            {
                self.pos += 2;
                Ok(u64::from(first & 0x7f) | u64::from(self.data[self.pos - 1]) << 7)
            }
            _ => match long_varint(self.rest(), most) {
                (_, 0) if self.rest().len() < most => Err(Malformed::Short),
                (_, 0) => Err(long),
                (value, len) => {
                    self.pos += len;
                    Ok(value)
                }
            },
        }
    }

    /// A tag of up to five bytes, whose field number is not zero.
    #[inline(always)]
    pub fn tag(&mut self) -> Result<u32, Malformed> {
        let tag = self.bounded_varint(5, Malformed::LongTag)?;
        if tag < 8 {
            return Err(Malformed::FieldZero);
        }
        u32::try_from(tag).map_err(|_| Malformed::LongTag)
    }

    /// A length of up to five bytes, below 2 GiB.
    #[inline(always)]
    pub fn length(&mut self) -> Result<usize, Malformed> {
        match self.bounded_varint(5, Malformed::LongLength)? {
            length if length <= MAX_LENGTH as u64 => Ok(length as usize),
            _ => Err(Malformed::LongLength),
        }
    }

    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        let end = self.pos.wrapping_add(len);
        let bytes = self.data.get(self.pos..end).ok_or(Malformed::Short)?;
        self.pos = end;
        Ok(bytes)
    }

    /// A length and that many bytes.
    #[inline(always)]
    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let len = self.length()?;
        self.take(len)
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let bytes = self.rest().first_chunk().ok_or(Malformed::Short)?;
        self.pos += N;
        Ok(*bytes)
    }

    #[inline(always)]
    pub fn fixed32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn fixed64(&mut self) -> Result<u64, Malformed> {
        self.array().map(u64::from_le_bytes)
    }

    /// The value that follows `tag`, with groups nested to any depth.
    #[inline(always)]
    pub fn value(&mut self, tag: u32) -> Result<Value<'a>, Malformed> {
        self.value_within(tag, usize::MAX)
    }

    /// The value that follows `tag`, with groups nested at most `depth` deep.
    #[inline(always)]
    pub fn value_within(&mut self, tag: u32, depth: usize) -> Result<Value<'a>, Malformed> {
        match tag & 7 {
            2 => self.bytes().map(Value::Bytes),
            0 => self.varint().map(Value::Varint),
            1 => self.fixed64().map(Value::Fixed64),
            5 => self.fixed32().map(Value::Fixed32),
            3 => {
                // By value, so that a reader in a hot loop can stay in registers.
                let (payload, after) = self.group(tag >> 3, depth)?;
                self.pos = after;
                Ok(Value::Group(payload))
            }
            4 => Err(Malformed::EndGroup),
            _ => Err(Malformed::WireType),
        }
    }

    /// The next record's field number and value.
    #[inline(always)]
    pub fn record(&mut self) -> Result<(u32, Value<'a>), Malformed> {
        let tag = self.tag()?;
        Ok((tag >> 3, self.value(tag)?))
    }

    #[cold]
    fn group(mut self, number: u32, depth: usize) -> Result<(&'a [u8], usize), Malformed> {
        let start = self.pos;
        let mut open = smallvec::SmallVec::<[_; 8]>::from_slice(&[number]);
        while let Some(&innermost) = open.last() {
            if open.len() > depth {
                return Err(Malformed::TooDeep);
            }
            let end = self.pos;
            let next = self.tag()?;
            if next == tag(innermost, WireType::EndGroup) {
                open.pop();
                if open.is_empty() {
                    return Ok((&self.data[start..end], self.pos));
                }
            } else if next & 7 == WireType::StartGroup as u32 {
                open.push(next >> 3);
            } else {
                self.value(next)?;
            }
        }
        unreachable!("the loop returns when the last group closes")
    }
}

/// The value and length of a varint of at most `most` bytes; length zero if there is none.
#[inline(never)]
pub(super) fn long_varint(bytes: &[u8], most: usize) -> (u64, usize) {
    let mut rest = bytes;
    match decode_varint(&mut rest).map(|value| (value, bytes.len() - rest.len())) {
        Ok((value, len)) if len <= most => (value, len),
        Err(_) if most == 10 => with_excess_bits(bytes),
        _ => (0, 0),
    }
}

/// As `long_varint`, for ten bytes of which the last has bits past the 64th.
#[cold]
fn with_excess_bits(bytes: &[u8]) -> (u64, usize) {
    let Some(&[ref head @ .., last @ ..0x80]) = bytes.first_chunk::<10>() else {
        return (0, 0);
    };
    let value = (head.iter().rev()).fold(last.into(), |value: u64, byte| {
        value << 7 | u64::from(byte & 0x7f)
    });
    (value, 10)
}

/// The field numbers and values of bytes known to be well formed.
pub fn records(data: &[u8]) -> impl Iterator<Item = (u32, Value<'_>)> {
    let mut reader = Reader::new(data);
    std::iter::from_fn(move || {
        if reader.is_empty() {
            None
        } else {
            reader.record().ok()
        }
    })
}
