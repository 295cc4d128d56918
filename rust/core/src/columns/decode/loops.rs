//! The hot loops. Each reads one field of many rows, and moves the cursors of those that have it.
//!
//! They trust no byte, and report no error: a row that is rare or wrong stops short of its end, or
//! past it. Rows are independent and the common cases take no branch, so the processor overlaps them.

use std::hint::select_unpredictable as select;

use super::buffer::{LONGEST_LOAD, Span, window};
use crate::wire::packed::{compact, spread};
use crate::wire::{Reader, Value, at_least, varint_len, widest};

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// A tag as a writer writes it.
#[derive(Clone, Copy)]
pub struct Tag {
    number: u32,
    bytes: u64,
    mask: u64,
    len: u32,
}

impl Tag {
    pub fn new(tag: u32) -> Self {
        let len = varint_len(tag.into()) as u32;
        Self {
            number: tag,
            bytes: spread(tag.into()).0,
            mask: (1 << (8 * len)) - 1,
            len,
        }
    }

    /// Whether it is at `at`, and the eight bytes that would follow it.
    #[inline(always)]
    fn probe(self, data: &[u8], at: u32) -> (bool, u64) {
        let bytes = window::<16>(data, at);
        let word =
            |at: usize| u64::from_le_bytes(*bytes[at..].first_chunk().expect("it is inside"));
        (
            word(0) & self.mask == self.bytes,
            word(self.len as usize % 8),
        )
    }

    /// Passes it and its value by the general reader, if the record is whole.
    #[inline(never)]
    fn read<'d>(self, data: &'d [u8], row: Span, depth: usize) -> Option<(Value<'d>, u32)> {
        let start = (row.start + self.len) as usize;
        let mut reader = Reader::new(data.get(start..row.end as usize)?);
        let value = reader.value_within(self.number, depth).ok()?;
        Some((value, (start + reader.pos()) as u32))
    }
}

/// A number of `width` bytes. A row that lacks it gets zero.
#[inline(never)]
pub fn fixed(
    data: &[u8],
    tag: Tag,
    width: u32,
    rows: &mut [Span],
    bits: &mut [u64],
    hits: &mut [u8],
) {
    let mask = u64::MAX >> (64 - 8 * width);
    for ((row, bits), hit) in rows.iter_mut().zip(bits).zip(hits) {
        let (is_there, word) = tag.probe(data, row.start);
        let is_there = is_there & (row.start < row.end);
        *bits = word & select(is_there, mask, 0);
        *hit = is_there.into();
        row.start += select(is_there, tag.len + width, 0);
    }
}

/// As `fixed`, for a varint.
#[inline(never)]
pub fn varints(data: &[u8], tag: Tag, rows: &mut [Span], bits: &mut [u64], hits: &mut [u8]) {
    let mut long = smallvec::SmallVec::<[u32; 64]>::new();
    widest(
        #[inline(always)]
        || {
            for ((row, bits), hit) in rows.iter_mut().zip(&mut *bits).zip(&mut *hits) {
                let (is_there, word) = tag.probe(data, row.start);
                let is_there = is_there & (row.start < row.end);
                // A varint of over eight bytes has no end here, and the cursor stops inside it.
                let len = (!word & HIGH_BITS | 1 << 63).trailing_zeros() / 8 + 1;
                *bits = select(is_there, word, 0);
                *hit = is_there.into();
                row.start += select(is_there, tag.len + len, 0);
            }
            let is_long = |word: &u64| !word & HIGH_BITS == 0;
            if bits.iter().fold(false, |any, word| any | is_long(word)) {
                long.extend(
                    (0..)
                        .zip(&*bits)
                        .filter(|(_, word)| is_long(word))
                        .map(|(at, _)| at),
                );
            }
            bits.iter_mut().for_each(|bits| *bits = compact(*bits, 0));
        },
    );
    // The ninth and tenth bytes, as of a negative number.
    for at in long {
        let row = &mut rows[at as usize];
        let &[ninth, tenth] = window(data, row.start);
        let has_tenth = ninth >> 7;
        bits[at as usize] |= u64::from(ninth & 0x7f | (tenth & has_tenth) << 7) << 56;
        row.start += 1 + u32::from(has_tenth);
        if ninth & tenth >= 0x80 {
            row.give_up();
        }
    }
}

/// Whether a length-delimited record is at the cursor and inside the row, and its payload.
#[inline(always)]
fn payload(data: &[u8], tag: Tag, row: Span) -> (bool, Span) {
    let (is_there, word) = tag.probe(data, row.start);
    let (word, continued) = (word as u32, 0x8080 << (8 * tag.len));
    // One comparison finds the tag with a length of over two bytes. As two, it would be two branches.
    if u64::from_le_bytes(*window(data, row.start)) & (tag.mask | continued)
        == tag.bytes | continued
    {
        return match tag.read(data, row, 0) {
            Some((value, end)) => (
                true,
                Span {
                    start: end - value.bytes().len() as u32,
                    end,
                },
            ),
            None => (false, row),
        };
    }
    let has_second = word >> 7 & 1;
    let start = row.start + tag.len + 1 + has_second;
    let end = start + (word & 0x7f | word >> 1 & 0x3f80 & has_second.wrapping_neg());
    (is_there & (end <= row.end), Span { start, end })
}

/// The payload of a string, bytes or a message. A row that lacks it gets an empty span.
#[inline(never)]
pub fn payloads(data: &[u8], tag: Tag, rows: &mut [Span], spans: &mut [Span], hits: &mut [u8]) {
    for ((row, span), hit) in rows.iter_mut().zip(spans).zip(hits) {
        let (is_there, Span { start, end }) = payload(data, tag, *row);
        row.start = select(is_there, end, row.start);
        *span = Span {
            start: select(is_there, start, row.start),
            end: row.start,
        };
        *hit = is_there.into();
    }
}

/// Passes a record of a length-delimited list, and gives its payload.
#[inline(always)]
pub fn next_payload(data: &[u8], tag: Tag, row: &mut Span) -> Option<Span> {
    let (is_there, span) = payload(data, tag, *row);
    is_there.then(|| row.start = span.end).map(|()| span)
}

/// Passes a record of a list of numbers that is not packed, and gives the bytes of its value.
#[inline(always)]
pub fn next_number(data: &[u8], tag: Tag, row: &mut Span) -> Option<Span> {
    let (is_there, word) = tag.probe(data, row.start);
    if !is_there || row.start >= row.end {
        return None;
    }
    let start = row.start + tag.len;
    let end = match (tag.number & 7, !word & HIGH_BITS) {
        (1, _) => start + 8,
        (5, _) => start + 4,
        (_, 0) => tag.read(data, *row, 0)?.1,
        (_, ends) => start + ends.trailing_zeros() / 8 + 1,
    };
    (end <= row.end)
        .then(|| row.start = end)
        .map(|()| Span { start, end })
}

/// Passes a group with at most `depth` levels, itself included, and gives its content.
pub fn next_group(data: &[u8], tag: Tag, row: &mut Span, depth: usize) -> Option<Span> {
    let is_there = row.start < row.end && tag.probe(data, row.start).0;
    let (value, after) = is_there.then(|| tag.read(data, *row, depth))??;
    let start = std::mem::replace(&mut row.start, after) + tag.len;
    Some(Span {
        start,
        end: start + value.bytes().len() as u32,
    })
}

/// Appends the bytes of the spans, whose lengths add up to `total`.
pub fn gather(data: &[u8], spans: &[Span], total: usize, out: &mut Vec<u8>) {
    // Copies of a fixed size beat a call for each span, whose branches are hard to guess.
    #[inline(always)]
    fn in_blocks<const N: usize>(data: &[u8], spans: &[Span], room: &mut [u8]) {
        let mut end = 0;
        for span in spans {
            room[end..end + N].copy_from_slice(window::<N>(data, span.start));
            let mut done = N;
            while done < span.len() {
                room[end + done..end + done + N]
                    .copy_from_slice(window::<N>(data, span.start + done as u32));
                done += N;
            }
            end += span.len();
        }
    }
    if total > 1024 * spans.len() {
        out.reserve(total);
        return (spans.iter()).for_each(|span| out.extend_from_slice(&data[span.range()]));
    }
    let start = out.len();
    out.resize(start + total + LONGEST_LOAD, 0);
    let room = &mut out[start..];
    widest(
        #[inline(always)]
        || match total / spans.len().max(1) {
            ..12 => in_blocks::<32>(data, spans, room),
            12..48 => in_blocks::<64>(data, spans, room),
            _ => in_blocks::<LONGEST_LOAD>(data, spans, room),
        },
    );
    out.truncate(start + total);
}

/// How many varints each span holds. False if one of them ends inside a varint.
pub fn count_varints(data: &[u8], spans: &[Span], counts: &mut [u32]) -> bool {
    widest(
        #[inline(always)]
        || {
            let mut are_whole = true;
            for (span, count) in spans.iter().zip(counts) {
                let (mut at, mut found) = (span.start, 0);
                while span.end - at >= 64 {
                    found += at_least(window(data, at), 0x80).count_zeros();
                    at += 64;
                }
                let last = !at_least(window(data, at), 0x80) & ((1 << (span.end - at)) - 1);
                *count = found + last.count_ones();
                are_whole &= span.is_done() | (data[(span.end as usize).saturating_sub(1)] < 0x80);
            }
            are_whole
        },
    )
}
