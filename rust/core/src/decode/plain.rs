//! The validator's fast pass: is this message valid and plain?
//!
//! It only answers yes or "I stopped here", so it carries no error state, and it may stop at
//! anything rare. `walk` is the hot loop, over raw pointers; the rest is ordinary safe code that
//! handles one uncommon record at a time.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::steps::{Action, SHORT_NUMBERS, Step, Steps, next_tag};
use crate::schema::{Field, Kind, MessageType};
use crate::wire::packed::{self, Domain};
use crate::wire::{self, MAX_LENGTH, Reader, is_ascii_within};

/// The most levels that one call descends, which bounds the stack that it and any later recursion
/// over a plain span need. The slow pass starts it again for deeper messages.
const MOST_LEVELS: usize = 48;

pub(super) struct PlainCheck<'a> {
    data: &'a [u8],
    /// The start of the record, or the end of the message, at which the check gave up.
    stop: usize,
    pub has_unknown: bool,
    /// Scratch space for the keys of a map.
    keys: Vec<&'a [u8]>,
}

/// What the order of tags does not show of a `Steps::tracked` message.
#[derive(Default)]
struct Tracker {
    oneofs: u64,
    required: usize,
}

impl Tracker {
    /// Notes a field, and tells whether the message is still plain.
    fn note(&mut self, field: &Field) -> bool {
        self.required += usize::from(field.required);
        // Oneofs that share a bit only make the check give up sooner.
        let bit = field.oneof.map_or(0, |oneof| 1 << (oneof % 64));
        let fresh = self.oneofs & bit == 0;
        self.oneofs |= bit;
        fresh
    }
}

impl<'a> PlainCheck<'a> {
    #[inline]
    pub fn new(data: &'a [u8]) -> Self {
        Self {
            data,
            stop: 0,
            has_unknown: false,
            keys: Vec::new(),
        }
    }

    /// Checks the message in `span`, or gives the position at which it gave up. Every message
    /// inside the span that ends before that position is valid and plain.
    #[inline]
    pub fn check(
        &mut self,
        of: &MessageType,
        span: Range<usize>,
        depth: usize,
    ) -> Result<(), usize> {
        if self.message(of, span, depth.min(MOST_LEVELS)) {
            Ok(())
        } else {
            Err(self.stop)
        }
    }

    #[inline]
    fn message(&mut self, of: &MessageType, span: Range<usize>, depth: usize) -> bool {
        let table = Steps::of(of);
        let Range { start, end } = self.data[span].as_ptr_range();
        // SAFETY: the table is a linked type's, and the pointers bound a part of `self.data`.
        unsafe {
            match table.tracked {
                false => self.walk::<false>(table.steps.as_ptr(), start, end, depth),
                true => self.walk::<true>(table.steps.as_ptr(), start, end, depth),
            }
        }
    }

    #[inline(always)]
    fn offset(&self, p: *const u8) -> usize {
        p.addr() - self.data.as_ptr().addr()
    }

    #[cold]
    fn give_up(&mut self, at: *const u8) -> bool {
        self.stop = self.offset(at);
        false
    }

    /// # Safety
    /// `steps` is the first step of a linked type's table, and `p <= end` lie in `self.data`.
    unsafe fn walk<const TRACKED: bool>(
        &mut self,
        steps: *const Step,
        mut p: *const u8,
        end: *const u8,
        depth: usize,
    ) -> bool {
        // SAFETY: `p` only advances by counts that were compared with `end - p`, so it stays in
        // `self.data`, and every read follows such a comparison. A step is indexed below
        // `SHORT_NUMBERS` or below the table's stated length, and `Steps::compile` set `child` for
        // the two actions that follow it and for step 0.
        unsafe {
            let of = || &*(*steps).child.load(Relaxed).cast::<MessageType>();
            let mut tracker = Tracker::default();
            let mut next = 0;
            // Every record has at least two bytes.
            while end.addr() - p.addr() >= 2 {
                let at = p;
                let mut tag = usize::from(*p);
                let mut step = &*steps.add((tag >> 3) % SHORT_NUMBERS);
                if tag != step.tag.into() {
                    let second = usize::from(*p.add(1));
                    let two_bytes = tag >= 0x80 && (1..0x80).contains(&second);
                    tag = tag & 0x7f | second << 7;
                    let listed = two_bytes && tag >> 3 < (*steps).next.into();
                    if !listed
                        || tag != (*steps.add(tag >> 3)).tag.into()
                        || end.addr() - p.addr() < 3
                    {
                        let rest = self.offset(at)..self.offset(end);
                        if !self.unlisted(of(), rest, next as u32, depth, &mut tracker) {
                            return false;
                        }
                        p = end;
                        break;
                    }
                    step = &*steps.add(tag >> 3);
                    p = p.add(1);
                }
                if tag < next
                    || TRACKED
                        && !of()
                            .field(tag as u32 >> 3)
                            .is_some_and(|field| tracker.note(field))
                {
                    return self.give_up(at);
                }
                next = step.next.into();
                let value = p.add(1);
                let first = *value;
                match step.action {
                    Action::Message => {
                        let Some((start, stop)) = payload(value, end).filter(|_| depth > 0) else {
                            return self.give_up(at);
                        };
                        if !self.walk::<false>(step.child.load(Relaxed), start, stop, depth - 1) {
                            return false;
                        }
                        p = stop;
                        continue;
                    }
                    Action::Text => {
                        if let Some((start, stop)) = payload(value, end)
                            && first >= step.least
                            && self.is_text(start, stop)
                        {
                            p = stop;
                            continue;
                        }
                    }
                    Action::Varint => {
                        if first.wrapping_sub(step.least) < step.count {
                            p = value.add(1);
                            continue;
                        }
                        if let Some(domain) = step.long
                            && let Some(window) = self.data[self.offset(value)..].first_chunk()
                            && let Some(len) = domain.long_normal_len(window)
                            && len <= end.addr() - value.addr()
                        {
                            p = value.add(len);
                            continue;
                        }
                    }
                    Action::TextToMessage if at.add(1) == value && depth > 1 => {
                        p = self.text_to_message(step, at, end, depth);
                        if p.is_null() {
                            return false;
                        }
                        continue;
                    }
                    Action::Bytes => {
                        if let Some((_, stop)) = payload(value, end).filter(|_| first >= step.least)
                        {
                            p = stop;
                            continue;
                        }
                    }
                    Action::Fixed32 => {
                        if end.addr() - value.addr() >= 4
                            && value.cast::<u32>().read_unaligned() >= step.least.into()
                        {
                            p = value.add(4);
                            continue;
                        }
                    }
                    Action::Fixed64 => {
                        if end.addr() - value.addr() >= 8
                            && value.cast::<u64>().read_unaligned() >= step.least.into()
                        {
                            p = value.add(8);
                            continue;
                        }
                    }
                    Action::TextToMessage | Action::Other => {}
                }
                match self.uncommon(of(), self.offset(at)..self.offset(end), depth) {
                    Some(after) => p = self.data.as_ptr().add(after),
                    None => return false,
                }
            }
            let complete =
                || tracker.required == of().fields.iter().filter(|field| field.required).count();
            p == end && (!TRACKED || complete()) || self.give_up(p)
        }
    }

    /// Checks all entries of a map with a one-byte tag. Returns their end, or null.
    ///
    /// # Safety
    /// As `walk`; `step` is a `TextToMessage`, `first` holds its tag, and a byte follows that.
    #[inline(always)]
    unsafe fn text_to_message(
        &mut self,
        step: &Step,
        first: *const u8,
        end: *const u8,
        depth: usize,
    ) -> *const u8 {
        // SAFETY: as in `walk`.
        unsafe {
            let mut p = first;
            let (mut seen, mut twice) = (0u64, 0u64);
            loop {
                if let Some((entry, stop)) = payload(p.add(1), end)
                    && stop.addr() - entry.addr() >= 4
                    && *entry == 0x0a
                    && let Some((key, key_end)) = payload(entry.add(1), stop.sub(2))
                    && *key_end == 0x12
                    && let Some((value, value_end)) = payload(key_end.add(1), stop)
                    && value_end == stop
                    && self.is_text(key, key_end)
                {
                    // The key's length, first and last byte choose a bit. Keys are only compared
                    // if two choose the same.
                    let sample = u32::from(entry.add(1).cast::<u16>().read_unaligned());
                    let sample = if key == key_end {
                        0
                    } else {
                        sample | u32::from(*key_end.sub(1)) << 16
                    };
                    let bit = 1 << (sample.wrapping_mul(0x9e37_79b1) >> 26);
                    twice |= seen & bit;
                    seen |= bit;
                    if !self.walk::<false>(step.child.load(Relaxed), value, stop, depth - 2) {
                        return std::ptr::null();
                    }
                    p = stop;
                } else {
                    self.give_up(p);
                    return std::ptr::null();
                }
                if end.addr() - p.addr() < 2 || *p != step.tag as u8 {
                    let distinct =
                        twice == 0 || self.keys_are_distinct(self.offset(first)..self.offset(p));
                    return if distinct { p } else { std::ptr::null() };
                }
            }
        }
    }

    /// # Safety
    /// `start <= stop` lie in `self.data`.
    #[inline(always)]
    unsafe fn is_text(&self, start: *const u8, stop: *const u8) -> bool {
        let len = stop.addr() - start.addr();
        // SAFETY: the window runs from `start` to the end of `self.data`.
        let window = unsafe {
            std::slice::from_raw_parts(start, self.data.as_ptr_range().end.addr() - start.addr())
        };
        is_ascii_within(window, len) || wire::utf8(&window[..len]).is_some()
    }

    /// Checks the known field at the start of `rest`, and returns its end.
    #[inline(never)]
    fn uncommon(&mut self, of: &MessageType, rest: Range<usize>, depth: usize) -> Option<usize> {
        self.stop = rest.start;
        let mut reader = Reader::within(self.data, rest);
        let start = reader.pos();
        let field = of.field(reader.tag().ok()? >> 3)?;
        let Some((key, value)) = field.entry() else {
            let omitted = !field.presence && !field.repeated;
            self.value(&mut reader, field, omitted, depth)?;
            return Some(reader.pos());
        };
        loop {
            let mut entry = Reader::within(self.data, span(&mut reader)?);
            for part in [key, value] {
                (entry.take(1).ok()? == [part.tag as u8]).then_some(())?;
                self.value(&mut entry, part, false, depth.checked_sub(1)?)?;
            }
            entry.is_empty().then_some(())?;
            let end = reader.pos();
            if Domain::Unsigned32.read_normal(&mut reader) != Some(field.tag.into()) {
                return self.keys_are_distinct(start..end).then_some(end);
            }
            self.stop = end;
        }
    }

    /// Checks one value. If `omitted`, a writer would have left a zero out.
    #[inline(always)]
    fn value(
        &mut self,
        reader: &mut Reader<'_>,
        field: &Field,
        omitted: bool,
        depth: usize,
    ) -> Option<()> {
        let is_zero = match (field.tag & 7, field.kind) {
            (0, kind) => {
                kind.domain()
                    .read_normal(reader)
                    .filter(|&n| field.accepts(n))?
                    == 0
            }
            (1, _) => reader.fixed64().ok()? == 0,
            (5, _) => reader.fixed32().ok()? == 0,
            (2, Kind::Message) => {
                return self
                    .message(field.message()?, span(reader)?, depth.checked_sub(1)?)
                    .then_some(());
            }
            (2, kind) => {
                let bytes = &self.data[span(reader)?];
                let is_plain = match kind {
                    Kind::String if field.check_utf8 => wire::utf8(bytes).is_some(),
                    Kind::String | Kind::Bytes => true,
                    _ => is_plain_packed(field, bytes),
                };
                is_plain.then_some(bytes.is_empty())?
            }
            _ => return None,
        };
        (!(omitted && is_zero)).then_some(())
    }

    /// Checks the rest of a message from a record that has no step: fields with high numbers,
    /// and then unknown ones.
    #[inline(never)]
    fn unlisted(
        &mut self,
        of: &MessageType,
        rest: Range<usize>,
        mut next: u32,
        depth: usize,
        tracker: &mut Tracker,
    ) -> bool {
        let end = rest.end;
        let mut reader = Reader::within(self.data, rest);
        while !reader.is_empty() {
            let at = reader.pos();
            self.stop = at;
            let Ok(tag) = reader.tag() else { return false };
            if let Some(field) = of.field_for(tag, usize::MAX) {
                let in_place = !field.is_extension && tag == field.tag && tag >= next;
                let unpadded = reader.pos() - at == wire::varint_len(tag.into());
                if !(in_place && unpadded && tracker.note(field)) {
                    return false;
                }
                let Some(after) = self.uncommon(of, at..end, depth) else {
                    return false;
                };
                reader = Reader::within(self.data, after..end);
                next = next_tag(of, field);
            } else if of.message_set || reader.value_within(tag, depth).is_err() {
                return false;
            } else {
                self.has_unknown = true;
                next = u32::MAX;
            }
        }
        true
    }

    /// Whether the checked entries in `run` all have different keys.
    #[inline(never)]
    fn keys_are_distinct(&mut self, run: Range<usize>) -> bool {
        self.stop = run.end;
        self.keys.clear();
        self.keys
            .extend(wire::records(&self.data[run]).map(|(_, entry)| {
                let mut reader = Reader::new(entry.bytes());
                reader.record().map_or(&[][..], |_| reader.since(0))
            }));
        self.keys
            .sort_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
        self.keys.windows(2).all(|pair| pair[0] != pair[1])
    }
}

/// The bounds of the payload whose length is at `p`, if that is unpadded and fits before `end`.
///
/// # Safety
/// `p < end`, and the bytes between them are readable.
#[inline(always)]
unsafe fn payload(p: *const u8, end: *const u8) -> Option<(*const u8, *const u8)> {
    // SAFETY: the reads and the result lie between `p` and `end`, by the checks on `room`.
    unsafe {
        let room = end.addr() - p.addr();
        let first = usize::from(*p);
        let (start, len) = if first < 0x80 {
            (1, first)
        } else if room > 1 && (1..0x80).contains(&*p.add(1)) {
            (2, first & 0x7f | usize::from(*p.add(1)) << 7)
        } else {
            let found = long_span(std::slice::from_raw_parts(p, room))?;
            (found.start, found.len())
        };
        (start + len <= room).then(|| (p.add(start), p.add(start + len)))
    }
}

#[cold]
fn long_span(bytes: &[u8]) -> Option<Range<usize>> {
    span(&mut Reader::new(bytes))
}

/// Reads an unpadded length and its payload, and gives the payload's place.
#[inline(always)]
fn span(reader: &mut Reader<'_>) -> Option<Range<usize>> {
    let len = Domain::Unsigned32
        .read_normal(reader)
        .filter(|&len| len <= MAX_LENGTH as u64)?;
    let start = reader.pos();
    reader.take(len as usize).ok().map(|_| start..reader.pos())
}

#[inline(never)]
fn is_plain_packed(field: &Field, bytes: &[u8]) -> bool {
    let mut listed = true;
    let well_formed = match field.kind.fixed_width() {
        Some(width) => bytes.len().is_multiple_of(width),
        None => packed::is_normal(bytes, field.kind.domain()),
    };
    if field.is_closed_enum() {
        let _ = packed::decode(bytes, |values| {
            listed &= values.iter().all(|&n| field.accepts(n))
        });
    }
    well_formed && listed && !bytes.is_empty()
}
