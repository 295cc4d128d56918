//! The walker's short cut, for a small message in which there is nothing to decide.
//!
//! Most odd messages differ from normal form only in the order of their fields, in zeros that go
//! without saying, or in where their unknown fields lie. A sketch finds that with the validator's
//! table, in a third of the walker's time, and gives up at anything else.

use super::Valid;
use crate::schema::MessageType;
use crate::schema::steps::{Action, Steps, Tally};
use crate::wire::{Cursor, packed};

const NUMBERS: usize = 32;
const MOST_UNKNOWN: usize = 8;

pub struct Sketch<'a> {
    part: &'a [u8],
    /// Where each field's records start and end, by number, and then each unknown field's. The
    /// members of a oneof share a place.
    places: [[u16; 2]; NUMBERS + MOST_UNKNOWN],
    /// A bit for each place whose field is set.
    pub set: u64,
    /// A bit for each place whose records may not be in normal form.
    unsure: u64,
    pub is_complete: bool,
}

impl<'a> Sketch<'a> {
    #[inline(always)]
    pub fn new(part: &'a [u8]) -> Self {
        Self {
            part,
            places: [[0; 2]; NUMBERS + MOST_UNKNOWN],
            set: 0,
            unsure: 0,
            is_complete: true,
        }
    }

    /// Tells whether it succeeded.
    #[inline(always)]
    pub fn read(&mut self, valid: Valid<'_>, of: &MessageType) -> bool {
        if self.part.len() > u16::MAX.into() || valid.report.has_strays || of.map_entry {
            return false;
        }
        let (steps, mut cursor) = (Steps::of(of), Cursor::new(self.part));
        let (mut seen, mut zeros, mut unsure, mut tally) = (0u64, 0, 0, Tally::default());
        let (mut unknown, mut previous) = (NUMBERS, 0);
        while !cursor.is_empty() {
            let (start, tag) = (cursor.pos(), cursor.tag());
            let Some(step) = (steps.get(tag as usize >> 3)).filter(|step| tag == step.tag.into())
            else {
                if unknown == self.places.len() || tag & 7 == 3 || of.may_have_number(tag >> 3) {
                    return false;
                }
                cursor.value(tag);
                self.places[unknown] = [start as u16, cursor.pos() as u16];
                seen |= 1 << unknown;
                (unknown, previous) = (unknown + 1, 0);
                continue;
            };
            let at = usize::from(step.next) >> 3;
            if at >= NUMBERS {
                return false;
            }
            let after_tag = cursor.pos();
            let (is_zero, is_normal) = match tag & 7 {
                2 => {
                    let payload = cursor.bytes();
                    let is_unpadded = cursor.pos() - after_tag == 1 + payload.len();
                    let is_normal = match step.action {
                        Action::Text | Action::Bytes => true,
                        Action::PackedFixed32 | Action::PackedFixed64 => true,
                        Action::PackedVarints => packed::is_normal(payload, step.long_varints),
                        _ => false,
                    };
                    (payload.is_empty(), is_normal && is_unpadded)
                }
                0 => {
                    let bits = cursor.varint();
                    let written = cursor.since(after_tag);
                    match written {
                        &[only] => (bits == 0, step.is_short_varint(only)),
                        _ if step.long_varints.is_normal(bits, written) => (false, true),
                        _ => return false,
                    }
                }
                3 => return false,
                _ => (cursor.value(tag).number() == 0, true),
            };
            let bit = 1 << at;
            if seen & bit == 0 {
                self.places[at][0] = start as u16;
            } else if tag != previous || !step.repeats() {
                return false;
            }
            self.places[at][1] = cursor.pos() as u16;
            (seen, previous) = (seen | bit, tag);
            if !is_normal || after_tag - start != 1 + usize::from(tag >= 0x80) {
                unsure |= bit;
            }
            if is_zero && step.least != 0 {
                zeros |= bit;
            }
            tally.add(steps.tally(tag as usize >> 3));
        }
        (self.set, self.unsure) = (seen & !zeros, unsure);
        self.is_complete = tally.has_all_needed(of);
        !tally.may_switch_oneof()
    }

    /// The records of each known field that is set, by number, and whether they are known to be in
    /// normal form. They are what `Found::records` would give.
    #[inline(always)]
    pub fn fields(&self) -> impl Iterator<Item = (&'a [u8], bool)> {
        self.records(self.set as u32 as u64)
    }

    #[inline(always)]
    pub fn unknown(&self) -> impl Iterator<Item = &'a [u8]> {
        self.records(self.set >> NUMBERS << NUMBERS)
            .map(|records| records.0)
    }

    #[inline(always)]
    fn records(&self, mut bits: u64) -> impl Iterator<Item = (&'a [u8], bool)> {
        std::iter::from_fn(move || {
            let at = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            let [start, end] = self.places[at as usize];
            Some((
                &self.part[start.into()..end.into()],
                self.unsure >> at & 1 == 0,
            ))
        })
    }
}
