//! The walker's short cut, for a small message in which there is nothing to decide.
//!
//! Most odd messages differ from normal form only in the order of their fields, in zeros that go
//! without saying, or in where their unknown fields lie. A sketch finds that with the validator's
//! table, in a third of the walker's time, and gives up at anything else.

use super::Valid;
use crate::schema::MessageType;
use crate::schema::steps::{Action, Steps, Tally};
use crate::wire::{Cursor, packed};

const MOST_UNKNOWN: usize = 8;

/// Whether a type's messages need a `Sketch<4>`. Others have a `Sketch<1>`, which is quicker to make.
#[inline(always)]
pub fn is_wide(of: &MessageType) -> bool {
    of.fields.len() > 48
}

/// It has 64 places for each of its `WORDS`: one for each field number, and the last for unknown fields.
pub struct Sketch<'a, const WORDS: usize = 1> {
    part: &'a [u8],
    /// Where each place's records start and end. The members of a oneof share a place.
    places: [[[u16; 2]; 64]; WORDS],
    /// A bit for each place whose field is set.
    pub set: [u64; WORDS],
    /// A bit for each place whose records may not be in normal form.
    unsure: [u64; WORDS],
    pub is_complete: bool,
}

impl<'a, const WORDS: usize> Sketch<'a, WORDS> {
    const NUMBERS: usize = 64 * WORDS - MOST_UNKNOWN;

    #[inline(always)]
    pub fn new(part: &'a [u8]) -> Self {
        Self {
            part,
            places: [[[0; 2]; 64]; WORDS],
            set: [0; WORDS],
            unsure: [0; WORDS],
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
        let (mut seen, mut zeros, mut unsure, mut tally) =
            ([0u64; WORDS], [0; WORDS], [0; WORDS], Tally::default());
        let (mut unknown, mut previous) = (Self::NUMBERS % 64, 0);
        while !cursor.is_empty() {
            let (start, tag) = (cursor.pos(), cursor.tag());
            let Some(step) = (steps.get(tag as usize >> 3)).filter(|step| tag == step.tag.into())
            else {
                if unknown == 64 || tag & 7 == 3 || of.may_have_number(tag >> 3) {
                    return false;
                }
                cursor.value(tag);
                self.places[WORDS - 1][unknown] = [start as u16, cursor.pos() as u16];
                seen[WORDS - 1] |= 1 << unknown;
                (unknown, previous) = (unknown + 1, 0);
                continue;
            };
            let at = usize::from(step.next) >> 3;
            if at >= Self::NUMBERS {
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
            let (word, bit) = (at / 64, 1 << (at % 64));
            if seen[word] & bit == 0 {
                self.places[word][at % 64][0] = start as u16;
            } else if tag != previous || !step.repeats() {
                return false;
            }
            self.places[word][at % 64][1] = cursor.pos() as u16;
            (seen[word], previous) = (seen[word] | bit, tag);
            if !is_normal || after_tag - start != 1 + usize::from(tag >= 0x80) {
                unsure[word] |= bit;
            }
            if is_zero && step.least != 0 {
                zeros[word] |= bit;
            }
            tally.add(steps.tally(tag as usize >> 3));
        }
        (self.set, self.unsure) = (
            std::array::from_fn(|word| seen[word] & !zeros[word]),
            unsure,
        );
        self.is_complete = tally.has_all_needed(of);
        !tally.may_switch_oneof()
    }

    /// The records of each known field that is set, by number, and whether they are known to be in
    /// normal form. They are what `Found::records` would give.
    #[inline(always)]
    pub fn fields(&self) -> impl Iterator<Item = (&'a [u8], bool)> {
        let mut known = self.set;
        known[WORDS - 1] &= u64::MAX >> MOST_UNKNOWN;
        self.records(known)
    }

    #[inline(always)]
    pub fn unknown(&self) -> impl Iterator<Item = &'a [u8]> {
        let mut unknown = [0; WORDS];
        unknown[WORDS - 1] = self.set[WORDS - 1] & !(u64::MAX >> MOST_UNKNOWN);
        self.records(unknown).map(|records| records.0)
    }

    #[inline(always)]
    fn records(&self, mut bits: [u64; WORDS]) -> impl Iterator<Item = (&'a [u8], bool)> {
        std::iter::from_fn(move || {
            let word = bits.iter().position(|&bits| bits != 0)?;
            let at = bits[word].trailing_zeros();
            bits[word] &= bits[word] - 1;
            let [start, end] = self.places[word][at as usize % 64];
            Some((
                &self.part[start.into()..end.into()],
                self.unsure[word] >> at & 1 == 0,
            ))
        })
    }
}
