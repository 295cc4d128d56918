//! The validator's hot loop, over raw pointers: one table step for each common record.
//!
//! It describes no fault. A record that is rare or looks wrong goes to `validate`, and the loop
//! goes on after it.
#![allow(unsafe_code)]

mod raw;

use std::ops::Range;
use std::ptr::null;

use self::raw::{child, cold, look_again, owner, repeats, short_length, skip};
use super::Cause;
use super::validate::{AFTER_UNKNOWN, LONG_GROUP, Validator};
use crate::schema::MessageType;
use crate::schema::steps::{Action, Step, Steps, Tally, is_tallied};
use crate::wire::packed;
use crate::wire::{self, MAX_LENGTH, Malformed, is_ascii_within};

/// What the loop made of one record.
enum Checked {
    EndsAt(*const u8),
    /// It may be valid, but is of no common form.
    Rare,
    /// The fault has been noted.
    Bad,
}

impl Validator<'_> {
    /// Checks records up to the end of `span` or to an end-group tag, and gives that position.
    #[inline]
    pub fn records(&mut self, of: &MessageType, span: Range<usize>, depth: usize) -> Option<usize> {
        let steps = Steps::of(of);
        let Range { start, end } = self.data[span].as_ptr_range();
        // SAFETY: the table is a linked type's, and the pointers bound a part of `self.data`.
        let stop = unsafe {
            match is_tallied(of) {
                false => self.walk::<false>(steps, start, end, depth),
                true => self.walk::<true>(steps, start, end, depth),
            }
        };
        (!stop.is_null()).then(|| self.offset(stop))
    }

    #[inline(always)]
    fn offset(&self, p: *const u8) -> usize {
        p.addr() - self.data.as_ptr().addr()
    }

    /// For a child whose walk stopped before its end.
    #[cold]
    fn stopped(&mut self, at: *const u8, depth: usize) -> *const u8 {
        if !at.is_null() {
            self.fail::<()>(Cause::Wire(Malformed::EndGroup), self.offset(at), depth);
        }
        null()
    }

    /// As `records`, with null for a fault. `TALLIED` is whether the type `is_tallied`.
    ///
    /// # Safety
    /// `p <= end` lie in `self.data`.
    unsafe fn walk<const TALLIED: bool>(
        &mut self,
        steps: &Steps,
        mut p: *const u8,
        end: *const u8,
        depth: usize,
    ) -> *const u8 {
        // SAFETY: `p` only advances by counts that were compared with `end - p`, or to the end of
        // a record that a `Reader` found before `end`, so it stays in `self.data`, and every read
        // follows such a comparison.
        unsafe {
            let (mut next, mut tally) = (0, Tally::default());
            while p != end {
                let at = p;
                let mut tag = usize::from(*p);
                let (mut step, mut value) = (&steps.short[(tag >> 3) % 16], p.add(1));
                if tag != step.tag.into() || value == end {
                    (tag, step, value) = look_again(steps, step, at, end);
                    if tag & 7 == 4 && (8..0x80).contains(&tag) {
                        break;
                    }
                    if tag != step.tag.into() {
                        (p, next) = self.unexpected(steps, step, at, end, next, depth);
                        if p <= at {
                            break;
                        }
                        continue;
                    }
                }
                if (tag as u64) < next {
                    cold();
                    self.mark(self.offset(at));
                }
                next = step.next.into();
                if TALLIED {
                    tally.add(steps.tally(tag >> 3));
                }
                p = match self.expected(step, at, value, end, depth) {
                    Checked::EndsAt(after) => after,
                    Checked::Bad => return null(),
                    Checked::Rare => match self.rare(steps, step, at, value, end, depth) {
                        Some(after) => after,
                        None => return null(),
                    },
                };
            }
            // If a field came twice the count can be right by chance, but then that is marked.
            if TALLIED
                && (!tally.has_all_needed(owner(steps)) || tally.may_switch_oneof())
                && !p.is_null()
            {
                self.mark(self.offset(p));
            }
            p
        }
    }

    /// Checks a record whose tag is that of `step`, if its value is of a common form.
    ///
    /// # Safety
    /// As `walk`; the tag of `step` runs from `at` to `value`, and `value < end`.
    #[inline(always)]
    unsafe fn expected(
        &mut self,
        step: &Step,
        at: *const u8,
        value: *const u8,
        end: *const u8,
        depth: usize,
    ) -> Checked {
        let is = |action| step.action as u8 & action as u8 != 0;
        // SAFETY: by the caller's promise.
        unsafe {
            if is(Action::Message) {
                self.child_message::<false>(step, value, end, depth)
            } else if is(Action::Text) {
                match self.bounds(value, end) {
                    Some((start, stop)) if *value >= step.least && self.is_text(start, stop) => {
                        Checked::EndsAt(stop)
                    }
                    _ => Checked::Rare,
                }
            } else if is(Action::Varint) {
                self.varint(step, value, end)
            } else if is(Action::Map) {
                match if depth > 1 {
                    self.map(step, at, value, end, depth)
                } else {
                    at
                } {
                    after if after.is_null() => Checked::Bad,
                    after if after == at => Checked::Rare,
                    after => Checked::EndsAt(after),
                }
            } else if step.action == Action::Group && depth > 0 {
                self.child_group(step, value, end, depth)
            } else if let Some(after) = self.simple(step, at, value, end) {
                Checked::EndsAt(after)
            } else if step.action == Action::Tallied {
                self.child_message::<true>(step, value, end, depth)
            } else {
                Checked::Rare
            }
        }
    }

    /// The end of a record that `expected` found rare, or nothing for a fault.
    ///
    /// # Safety
    /// As `expected`.
    #[inline(always)]
    unsafe fn rare(
        &mut self,
        steps: &Steps,
        step: &Step,
        at: *const u8,
        value: *const u8,
        end: *const u8,
        depth: usize,
    ) -> Option<*const u8> {
        // SAFETY: by the caller's promise; and a record that was checked ends in `self.data`.
        unsafe {
            if *value == 0 && step.zero_is_odd() {
                self.mark(self.offset(at));
                return Some(value.add(1));
            }
            let after =
                self.check_by_field(owner(steps), self.offset(at)..self.offset(end), depth)?;
            Some(self.data.as_ptr().add(after))
        }
    }

    /// # Safety
    /// As `expected`, and `step` is a message's.
    #[inline(always)]
    unsafe fn child_message<const TALLIED: bool>(
        &mut self,
        step: &Step,
        length: *const u8,
        end: *const u8,
        depth: usize,
    ) -> Checked {
        // SAFETY: by the caller's promise; and a payload lies in `self.data`.
        unsafe {
            let Some((start, stop)) = self.bounds(length, end).filter(|_| depth > 0) else {
                return Checked::Rare;
            };
            if TALLIED || start != stop {
                let reached = self.walk::<TALLIED>(child(step), start, stop, depth - 1);
                if reached != stop {
                    self.stopped(reached, depth - 1);
                    return Checked::Bad;
                }
            }
            Checked::EndsAt(stop)
        }
    }

    /// # Safety
    /// As `expected`; `step` is a group's, and `depth` is not zero.
    #[inline(always)]
    unsafe fn child_group(
        &mut self,
        step: &Step,
        content: *const u8,
        end: *const u8,
        depth: usize,
    ) -> Checked {
        // SAFETY: by the caller's promise.
        let stop = unsafe { self.walk::<true>(child(step), content, end, depth - 1) };
        if stop.is_null() {
            return Checked::Bad;
        }
        let content = self.offset(content)..self.offset(stop);
        let has_short_end =
            stop != end && step.tag < 0x80 && u16::from(self.data[content.end]) == step.tag + 1;
        if has_short_end && content.len() < LONG_GROUP {
            return Checked::EndsAt(stop.wrapping_add(1));
        }
        match self.end_group(step.tag.into(), content, self.offset(end), depth - 1) {
            Some(after) => Checked::EndsAt(self.data.as_ptr().wrapping_add(after)),
            None => Checked::Bad,
        }
    }

    /// # Safety
    /// As `expected`.
    #[inline(always)]
    unsafe fn varint(&self, step: &Step, value: *const u8, end: *const u8) -> Checked {
        // SAFETY: `value < end`, and a longer varint's length is compared with the room.
        unsafe {
            if step.is_short_varint(*value) {
                Checked::EndsAt(value.add(1))
            } else if let Some(window) = self.data[self.offset(value)..].first_chunk()
                && let Some(len) = step.long_varints.long_normal_len(window)
                && len <= end.addr() - value.addr()
            {
                Checked::EndsAt(value.add(len))
            } else {
                Checked::Rare
            }
        }
    }

    /// The end of a value that needs no more than a look at its length, if it is valid.
    ///
    /// # Safety
    /// As `expected`.
    #[inline(always)]
    unsafe fn simple(
        &mut self,
        step: &Step,
        at: *const u8,
        value: *const u8,
        end: *const u8,
    ) -> Option<*const u8> {
        let room = end.addr() - value.addr();
        // SAFETY: each read follows a comparison with `room`.
        let (stop, is_zero) = unsafe {
            if step.action == Action::Fixed64 && room >= 8 {
                (value.add(8), value.cast::<u64>().read_unaligned() == 0)
            } else if step.action == Action::Fixed32 && room >= 4 {
                (value.add(4), value.cast::<u32>().read_unaligned() == 0)
            } else {
                let (start, stop) = self.bounds(value, end)?;
                let len = stop.addr() - start.addr();
                (step.action == Action::Bytes
                    || step.action == Action::PackedVarints
                        && (self.is_ascii(start, stop)
                            || packed::is_normal(
                                std::slice::from_raw_parts(start, len),
                                step.long_varints,
                            ))
                    || step.action == Action::PackedFixed32 && len.is_multiple_of(4)
                    || step.action == Action::PackedFixed64 && len.is_multiple_of(8))
                .then_some((stop, start == stop))?
            }
        };
        if is_zero && step.least != 0 {
            cold();
            self.mark(self.offset(at));
        }
        Some(stop)
    }

    /// Checks a record whose tag is not that of `step`, and the like ones that follow it. Gives
    /// their end and the lowest tag that may follow; `at` for an end-group tag, null for a fault.
    ///
    /// # Safety
    /// As `walk`, and `at < end`. Unless `step` is that of number 0, it is the one for the tag's number,
    /// and the tag is unpadded and ends before `end`.
    #[inline(never)]
    unsafe fn unexpected(
        &mut self,
        steps: &Steps,
        step: &Step,
        at: *const u8,
        end: *const u8,
        next: u64,
        depth: usize,
    ) -> (*const u8, u64) {
        // SAFETY: as in `walk`.
        unsafe {
            let (tag_len, wire_type) = (1 + usize::from(*at >> 7), *at & 7);
            if step.action == Action::Unknown
                && let Some(after) = skip(wire_type, at.add(tag_len), end)
            {
                self.report.has_unknown = true;
                return (after, AFTER_UNKNOWN);
            }
            if step
                .action
                .unpacked()
                .is_some_and(|unpacked| unpacked as u8 == wire_type)
            {
                let mut p = at;
                while repeats(at, tag_len, p, end)
                    && let Some(after) = skip(wire_type, p.add(tag_len), end)
                {
                    p = after;
                }
                if p != at {
                    self.mark(self.offset(at));
                    return (p, step.next.into());
                }
            }
            let rest = self.offset(at)..self.offset(end);
            let checked = self.check_by_tag(owner(steps), rest, next, depth);
            checked.map_or((null(), 0), |(after, next)| {
                (self.data.as_ptr().add(after), next)
            })
        }
    }

    /// Checks the entries that follow each other from `first`. Gives their end, or null.
    ///
    /// # Safety
    /// As `walk`; `step` is a map's, its tag runs from `first` to `length`, and `length < end`.
    #[inline(never)]
    unsafe fn map(
        &mut self,
        step: &Step,
        first: *const u8,
        length: *const u8,
        end: *const u8,
        depth: usize,
    ) -> *const u8 {
        // SAFETY: as in `walk`.
        unsafe {
            let steps = child(step);
            let (key_step, value_step) = (&steps.short[1], &steps.short[2]);
            let tag_len = length.addr() - first.addr();
            let mut p = first;
            let (mut seen, mut twice) = (0u64, 0u64);
            while let Some((entry, stop)) = self.bounds(p.add(tag_len), end) {
                let mut bit = 1;
                let settled = 'entry: {
                    if key_step.action == Action::Text
                        && stop.addr() - entry.addr() >= 4
                        && *entry == 0x0a
                        && let Some((key, key_end)) = self.bounds(entry.add(1), stop.sub(2))
                        && *key_end == 0x12
                        && let Some((value, value_end)) = self.bounds(key_end.add(1), stop)
                        && value_end == stop
                        && self.is_text(key, key_end)
                    {
                        // The key's length, first and last byte choose a bit. Keys are only
                        // compared if two choose the same.
                        let sample = u32::from(entry.add(1).cast::<u16>().read_unaligned())
                            | u32::from(*key_end.sub(1)) << 16;
                        bit <<= sample.wrapping_mul(0x9e37_79b1) >> 26;
                        if value_step.action == Action::Message {
                            let reached =
                                self.walk::<false>(child(value_step), value, stop, depth - 2);
                            if reached != stop {
                                return self.stopped(reached, depth - 2);
                            }
                            break 'entry true;
                        }
                        break 'entry value_step.action == Action::Text
                            && self.is_text(value, stop);
                    }
                    bit = u64::MAX;
                    false
                };
                if !settled {
                    let reached = self.walk::<true>(steps, entry, stop, depth - 1);
                    if reached != stop {
                        return self.stopped(reached, depth - 1);
                    }
                }
                twice |= seen & bit;
                seen |= bit;
                p = stop;
                if !repeats(first, tag_len, p, end) {
                    break;
                }
            }
            // Whoever reads a map with any oddity in it looks for repeated keys anyway.
            if twice != 0 && self.last_mark <= self.offset(first) {
                let records = &self.data[self.offset(first)..self.offset(p)];
                if self.keys.may_repeat_in(records) {
                    self.mark(self.offset(first));
                }
            }
            p
        }
    }

    /// The bounds of the payload whose length is at `p`, if that fits before `end`.
    ///
    /// # Safety
    /// `p < end` lie in `self.data`.
    #[inline(always)]
    unsafe fn bounds(&mut self, p: *const u8, end: *const u8) -> Option<(*const u8, *const u8)> {
        let room = end.addr() - p.addr();
        // SAFETY: by the caller's promise.
        let (width, len) = match unsafe { short_length(p, room) } {
            Some(short) => short,
            None => self.long_length(p)?,
        };
        (width + len <= room).then(|| (p.wrapping_add(width), p.wrapping_add(width + len)))
    }

    /// The width and the value of a length that is padded, or has over two bytes.
    #[cold]
    #[inline(never)]
    fn long_length(&mut self, p: *const u8) -> Option<(usize, usize)> {
        let word = u64::from_le_bytes(*self.data[self.offset(p)..].first_chunk()?);
        let width = (!word & 0x8080_8080_8080_8080).trailing_zeros() as usize / 8 + 1;
        let len = packed::compact(word, 0);
        if width > 5 || len > MAX_LENGTH as u64 {
            return None;
        }
        if word >> (8 * width - 8) & 0xff == 0 {
            self.mark(self.offset(p));
        }
        Some((width, len as usize))
    }

    /// # Safety
    /// `start <= stop` lie in `self.data`.
    #[inline(always)]
    unsafe fn is_ascii(&self, start: *const u8, stop: *const u8) -> bool {
        let rest = self.data.as_ptr_range().end.addr() - start.addr();
        // SAFETY: the window runs from `start` to the end of `self.data`.
        let window = unsafe { std::slice::from_raw_parts(start, rest) };
        is_ascii_within(window, stop.addr() - start.addr())
    }

    /// # Safety
    /// As `is_ascii`.
    #[inline(always)]
    unsafe fn is_text(&self, start: *const u8, stop: *const u8) -> bool {
        // SAFETY: by the caller's promise.
        unsafe {
            let text = std::slice::from_raw_parts(start, stop.addr() - start.addr());
            self.is_ascii(start, stop) || wire::utf8(text).is_some()
        }
    }
}
