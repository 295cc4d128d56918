//! Writes the records of many messages, one field at a time.
//!
//! Each message has a cursor in a slot with room to spare. So a number or a short string is one store
//! of a fixed size, after which the cursor moves by the true size, and no branch depends on a value.

use std::borrow::Cow;
use std::ops::Range;

use super::Work;
use crate::columns::Outcome;
use crate::schema::Field;
use crate::wire::packed::spread;
use crate::wire::{varint_len, widest};

/// How many numbers are worked out in vectors before they are stored.
const BLOCK: usize = 64;
/// Enough for a tag and a varint.
const RECORD: usize = 16;

/// Runs of bytes, which may have gaps between them.
#[derive(Default)]
pub struct Spans<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub ranges: Vec<Range<usize>>,
}

impl Spans<'_> {
    pub fn get(&self, at: usize) -> &[u8] {
        &self.bytes[self.ranges[at].clone()]
    }
}

pub enum Values<'a> {
    /// In their wire forms.
    Numbers(Vec<u64>),
    /// Each is written after a tag and its length.
    Delimited(Spans<'a>),
    /// Each is a whole record.
    Records(Spans<'a>),
}

/// The values of one field in many messages.
pub struct Part<'a> {
    pub field: &'a Field,
    pub omits_zero: bool,
    /// The message that each value belongs to. It repeats for the items of a list.
    pub places: Vec<u32>,
    pub values: Values<'a>,
}

/// `count` messages, of the records of `parts` in their order.
pub fn assemble(count: usize, parts: &[Part<'_>], work: &mut Work<'_>) -> Outcome<Spans<'static>> {
    // `sizes` has the room that each message needs, and `shared` what is given to them all.
    let (mut sizes, mut shared, mut least) = (vec![0usize; count], 0, 0usize);
    let mut widths = Vec::with_capacity(parts.len());
    for part in parts {
        let (tag_len, mut longest) = (varint_len(part.field.tag.into()), 0);
        match &part.values {
            Values::Numbers(_) if part.field.repeated || part.places.len() < count / 4 => {
                (part.places.iter()).for_each(|&place| sizes[place as usize] += tag_len + 10);
            }
            Values::Numbers(_) => shared += tag_len + part.field.kind.fixed_width().unwrap_or(10),
            Values::Delimited(spans) | Values::Records(spans) => {
                for (&place, range) in part.places.iter().zip(&spans.ranges) {
                    let len = range.end - range.start;
                    sizes[place as usize] += tag_len + 5 + len;
                    (least, longest) = (least + len, longest.max(len));
                }
            }
        }
        widths.push(longest.clamp(RECORD, 128).next_power_of_two());
    }
    work.require(least)?;
    shared += widths.iter().max().unwrap_or(&0);
    let mut total = 0;
    for size in &mut sizes {
        total += std::mem::replace(size, total) + shared;
    }
    work.prefer(total)?;
    let (starts, mut bytes) = (sizes, vec![0; total]);
    let mut cursors = starts.clone();
    widest(
        #[inline(always)]
        || {
            for (part, width) in parts.iter().zip(widths) {
                let (bytes, cursors) = (&mut bytes[..], &mut cursors[..]);
                match (&part.values, width) {
                    (Values::Numbers(bits), _) => put_numbers(part, bits, bytes, cursors),
                    (Values::Records(spans), _) => put_records(part, spans, bytes, cursors),
                    (Values::Delimited(spans), 16) => put_spans::<16>(part, spans, bytes, cursors),
                    (Values::Delimited(spans), 32) => put_spans::<32>(part, spans, bytes, cursors),
                    (Values::Delimited(spans), 64) => put_spans::<64>(part, spans, bytes, cursors),
                    (Values::Delimited(spans), _) => put_spans::<128>(part, spans, bytes, cursors),
                }
            }
        },
    );
    Ok(Spans {
        bytes: bytes.into(),
        ranges: (starts.iter().zip(cursors))
            .map(|(&start, end)| start..end)
            .collect(),
    })
}

/// The bytes of a tag, and how many they are.
#[inline(always)]
fn tag_of(field: &Field) -> (u64, usize) {
    (spread(field.tag.into()).0, varint_len(field.tag.into()))
}

#[inline(always)]
fn store(bytes: &mut [u8], at: usize, low: u64, high: u64) {
    let room = &mut bytes[at..at + RECORD];
    room[..8].copy_from_slice(&low.to_le_bytes());
    room[8..].copy_from_slice(&high.to_le_bytes());
}

#[inline(always)]
fn put_numbers(part: &Part<'_>, bits: &[u64], bytes: &mut [u8], cursors: &mut [usize]) {
    let ((tag, tag_len), keeps_zero) = (tag_of(part.field), !part.omits_zero);
    // A record is at most 15 bytes, so the last of the 16 is free for its length.
    let record = |bits: u64, (head, tail): (u64, u64), len: usize| {
        let len = (tag_len + len) as u64 * u64::from(keeps_zero | (bits != 0));
        let shift = 8 * tag_len as u32;
        (
            tag | head << shift,
            head >> (64 - shift) | tail << shift | len << 56,
        )
    };
    let is_small = || bits.iter().fold(0, |all, bits| all | bits) < 0x80;
    let width = (part.field.kind.fixed_width()).or_else(|| is_small().then_some(1));
    let (mut lows, mut highs) = ([0; BLOCK], [0; BLOCK]);
    for (bits, places) in bits.chunks(BLOCK).zip(part.places.chunks(BLOCK)) {
        let block = lows.iter_mut().zip(&mut highs).zip(bits);
        if let Some(width) = width {
            for ((low, high), &bits) in block {
                (*low, *high) = record(bits, (bits, 0), width);
            }
        } else {
            for ((low, high), &bits) in block {
                (*low, *high) = record(bits, spread(bits), varint_len(bits));
            }
        }
        for ((&place, &low), &high) in places.iter().zip(&lows).zip(&highs) {
            let cursor = &mut cursors[place as usize];
            store(bytes, *cursor, low, high);
            *cursor += (high >> 56) as usize;
        }
    }
}

/// A value of up to `WIDTH` bytes is copied as that many.
#[inline(always)]
fn put_spans<const WIDTH: usize>(
    part: &Part<'_>,
    spans: &Spans<'_>,
    bytes: &mut [u8],
    cursors: &mut [usize],
) {
    let ((tag, tag_len), source) = (tag_of(part.field), &spans.bytes[..]);
    let keeps_empty = !part.omits_zero;
    for (&place, range) in part.places.iter().zip(&spans.ranges) {
        let (cursor, len) = (&mut cursors[place as usize], range.end - range.start);
        let mut at = *cursor;
        if WIDTH < 128 || len < 1 << 14 {
            let is_long = usize::from(WIDTH >= 128 && len >= 0x80);
            let length = (len & 0x7f | is_long << 7 | len >> 7 << 8) as u64;
            bytes[at..at + 8].copy_from_slice(&(tag | length << (8 * tag_len)).to_le_bytes());
            at += tag_len + 1 + is_long;
        } else {
            store(bytes, at, tag, 0);
            store(bytes, at + tag_len, spread(len as u64).0, 0);
            at += tag_len + varint_len(len as u64);
        }
        match source[range.start..].first_chunk::<WIDTH>() {
            Some(wide) if len <= WIDTH => bytes[at..at + WIDTH].copy_from_slice(wide),
            _ => copy(&mut bytes[at..], &source[range.clone()]),
        }
        *cursor = std::hint::select_unpredictable(keeps_empty | (len > 0), at + len, *cursor);
    }
}

/// Out of line, or the compiler merges the copy of a fixed size into this call.
#[inline(never)]
fn copy(room: &mut [u8], value: &[u8]) {
    room[..value.len()].copy_from_slice(value);
}

fn put_records(part: &Part<'_>, spans: &Spans<'_>, bytes: &mut [u8], cursors: &mut [usize]) {
    for (at, &place) in part.places.iter().enumerate() {
        let (cursor, record) = (&mut cursors[place as usize], spans.get(at));
        copy(&mut bytes[*cursor..], record);
        *cursor += record.len();
    }
}

/// The payloads of packed lists, which have as many of `bits` each as `lists` are long.
pub fn pack(field: &Field, mut bits: Vec<u64>, lists: &[Range<usize>]) -> Spans<'static> {
    let width = field.kind.fixed_width();
    let bytes = match width {
        Some(8) => bits.iter().flat_map(|bits| bits.to_le_bytes()).collect(),
        Some(_) => (bits.iter())
            .flat_map(|&bits| (bits as u32).to_le_bytes())
            .collect(),
        None => varints(&mut bits),
    };
    let (mut items, mut end) = (0, 0);
    let range = |list: &Range<usize>| {
        items += list.len();
        let start = end;
        end = width.map_or_else(|| bits[items - 1] as usize, |width| items * width);
        start..end
    };
    Spans {
        bytes: Cow::Owned(bytes),
        ranges: lists.iter().map(range).collect(),
    }
}

/// The varints of `bits`, each of which is replaced by the offset at which its varint ends.
fn varints(bits: &mut [u64]) -> Vec<u8> {
    widest(
        #[inline(always)]
        || {
            let longest = varint_len(bits.iter().fold(0, |all, bits| all | bits));
            let (mut bytes, mut end) = (vec![0; bits.len() * longest + RECORD], 0);
            let (mut heads, mut tails) = ([0; BLOCK], [0; BLOCK]);
            for block in bits.chunks_mut(BLOCK) {
                for ((head, tail), bits) in heads.iter_mut().zip(&mut tails).zip(&mut *block) {
                    (*head, *tail) = spread(*bits);
                    *bits = varint_len(*bits) as u64;
                }
                for ((len, &head), &tail) in block.iter_mut().zip(&heads).zip(&tails) {
                    store(&mut bytes, end, head, tail);
                    end += *len as usize;
                    *len = end as u64;
                }
            }
            bytes
        },
    )
}
