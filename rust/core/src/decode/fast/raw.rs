//! Reading tags, lengths and tables through raw pointers, for the hot loop.

use std::sync::atomic::Ordering::Relaxed;

use crate::schema::MessageType;
use crate::schema::steps::{Step, Steps};

/// The tag at `at`, its step and the place of its value, where the first byte alone found no step.
/// That of number 0 stands for none: the tag is longer than two bytes, padded, or has no value.
///
/// # Safety
/// `at < end`, and the bytes between them are readable. `guess` is the step for the first byte.
#[inline(always)]
pub unsafe fn look_again<'s>(
    steps: &'s Steps,
    guess: &'s Step,
    at: *const u8,
    end: *const u8,
) -> (usize, &'s Step, *const u8) {
    // SAFETY: the second byte is read after the check on the room.
    unsafe {
        let (first, second, none) = (usize::from(*at), at.add(1), &steps.short[0]);
        if first >= 0x80 && end.addr() - at.addr() > 2 && (1..0x80).contains(&*second) {
            let tag = first & 0x7f | usize::from(*second) << 7;
            (tag, steps.get(tag >> 3).unwrap_or(none), at.add(2))
        } else if first >= 0x80 || second == end {
            (first, none, second)
        } else {
            (first, guess, second)
        }
    }
}

/// # Safety
/// `step` is that of a message, a group or a map.
#[inline(always)]
pub unsafe fn child(step: &Step) -> &Steps {
    // SAFETY: `Steps::compile` set the pointer, to a table that lives as long as the step's own.
    unsafe { &*step.child.load(Relaxed) }
}

#[inline(always)]
pub fn owner(steps: &Steps) -> &MessageType {
    // SAFETY: a table lies in its type, which never moves.
    unsafe { &*steps.owner.load(Relaxed) }
}

/// Whether the tag of one or two bytes at `first` is at `p` too, with a byte after it.
///
/// # Safety
/// `first <= p <= end`, and the bytes between them are readable.
#[inline(always)]
pub unsafe fn repeats(first: *const u8, len: usize, p: *const u8, end: *const u8) -> bool {
    // SAFETY: the reads follow the check on the room.
    end.addr() - p.addr() > len && unsafe { *p == *first && *p.add(len - 1) == *first.add(len - 1) }
}

/// The end of the value at `p`, if it is of the common kinds and fits before `end`.
///
/// # Safety
/// `p < end`, and the bytes between them are readable.
#[inline(always)]
pub unsafe fn skip(wire_type: u8, p: *const u8, end: *const u8) -> Option<*const u8> {
    let room = end.addr() - p.addr();
    // SAFETY: by the caller's promise, and the check on `room`.
    unsafe {
        let len = match wire_type {
            2 => short_length(p, room).map(|(width, len)| width + len)?,
            0 => 1 + (0..room.min(10)).find(|&at| *p.add(at) < 0x80)?,
            1 => 8,
            5 => 4,
            _ => return None,
        };
        (len <= room).then(|| p.add(len))
    }
}

/// The width and the value of the length at `p`, if that has one or two bytes and is unpadded.
///
/// # Safety
/// `room` is not zero, and that many bytes at `p` are readable.
#[inline(always)]
pub unsafe fn short_length(p: *const u8, room: usize) -> Option<(usize, usize)> {
    // SAFETY: the second byte is read after the check on `room`.
    unsafe {
        let first = usize::from(*p);
        if first < 0x80 {
            Some((1, first))
        } else if room > 1 && (1..0x80).contains(&*p.add(1)) {
            Some((2, first & 0x7f | usize::from(*p.add(1)) << 7))
        } else {
            None
        }
    }
}

/// Marks a branch as unlikely.
#[cold]
#[inline(always)]
pub fn cold() {}
