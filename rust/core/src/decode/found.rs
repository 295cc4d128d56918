//! What the walker found of one field.

use smallvec::SmallVec;

use super::Valid;
use super::entries::{Entries, Entry, KeySet, drop_repeats};
use super::validate::is_normal_packed;
use super::walk::Stretch;
use crate::schema::{Field, Kind};
use crate::wire::{Cursor, Value};

#[derive(Clone, Copy)]
pub struct Found<'l, 'a> {
    pub field: &'a Field,
    pub valid: Valid<'a>,
    /// At least one, and none that a later one undoes.
    stretches: &'l [Stretch<'a>],
    /// Where the further stretches of a list start and end.
    later: &'l [[u32; 2]],
}

impl<'l, 'a> Found<'l, 'a> {
    #[inline(always)]
    pub(super) fn new(
        valid: Valid<'a>,
        mut stretches: &'l [Stretch<'a>],
        later: &'l [[u32; 2]],
    ) -> Self {
        let field = stretches[0].field;
        if stretches.len() > 1 && !field.repeated {
            let replaces = |stretch: &Stretch<'_>| stretch.replaces || !field.kind.is_message();
            stretches = &stretches[stretches.iter().rposition(replaces).unwrap_or(0)..];
        }
        Self {
            field,
            valid,
            stretches,
            later,
        }
    }

    /// From its first record to its last. Other fields may lie between.
    #[inline(always)]
    pub fn records(self) -> &'a [u8] {
        let last = self.stretches[self.stretches.len() - 1].end;
        self.part([
            self.stretches[0].start,
            self.later.last().map_or(last, |last| last[1]),
        ])
    }

    /// Its records, if no other field lies between them.
    #[inline(always)]
    pub fn only_records(self) -> Option<&'a [u8]> {
        (self.stretches.len() + self.later.len() == 1).then(|| self.records())
    }

    /// Whether other records lie between its own.
    #[inline]
    pub fn is_scattered(self) -> bool {
        !self.later.is_empty()
            || (self.stretches.windows(2)).any(|pair| pair[0].end != pair[1].start)
    }

    /// Whether a message that it is merged into loses what the field held.
    #[inline(always)]
    pub fn replaces(self) -> bool {
        self.stretches[0].replaces
    }

    /// Whether it leaves the field set: it is no zero that goes without saying, nor an empty list.
    #[inline(always)]
    pub fn is_set(self) -> bool {
        if !self.field.repeated {
            self.field.presence || !self.value().is_zero()
        } else if self.field.is_map && self.valid.report.has_strays {
            (self.values()).any(|entry| Entry::read(self.field, entry.bytes()).is_some())
        } else {
            !self.field.kind.is_number() || self.values().next().is_some()
        }
    }

    /// The value of a singular field; of a message, its first part. Every number is given as a
    /// `Value::Varint` of its bits in normal form.
    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        let value = self.stretches[0].value;
        match self.field.kind.is_number() {
            true => Value::Varint(value),
            false => Value::Bytes(payload(self.valid, value)),
        }
    }

    /// Calls `visit` with the parts of a singular message, which merge.
    #[inline(always)]
    pub fn with_parts<R>(self, visit: impl FnOnce(&[&'a [u8]]) -> R) -> R {
        let part = |stretch: &Stretch<'_>| payload(self.valid, stretch.value);
        let (one, many): ([_; 1], SmallVec<[_; 4]>);
        visit(if let [only] = self.stretches {
            one = [part(only)];
            &one
        } else {
            many = self.stretches.iter().map(part).collect();
            &many
        })
    }

    /// The items of a list, packed or not, as `value` would give them. A map gives its entries as
    /// they came.
    #[inline(always)]
    pub fn values(self) -> Items<'l, 'a> {
        Items {
            found: self,
            records: Cursor::new(&[]),
            packed: Cursor::new(&[]),
        }
    }

    /// As `values`, but quicker, for a list of strings, bytes or messages, or for a map.
    #[inline(always)]
    pub fn each_payload(mut self, mut visit: impl FnMut(&'a [u8])) {
        if self.field.kind == Kind::Group {
            return (self.stretches.iter())
                .for_each(|group| visit(payload(self.valid, group.value)));
        }
        while let Some(records) = self.next_records() {
            let mut cursor = Cursor::new(records);
            while !cursor.is_empty() {
                cursor.tag();
                visit(cursor.bytes());
            }
        }
    }

    /// Appends what `values` gives for a list of numbers, but more quickly.
    #[inline]
    pub fn append_numbers(mut self, numbers: &mut SmallVec<[u64; 4]>) {
        let field = self.field;
        if !field.is_simple {
            return numbers.extend(self.values().map(Value::number));
        }
        numbers.reserve(self.later.len());
        while let Some(records) = self.next_records() {
            let mut cursor = Cursor::new(records);
            while !cursor.is_empty() {
                match cursor.record() {
                    Value::Bytes(packed) => {
                        let mut packed = Cursor::new(packed);
                        while !packed.is_empty() {
                            let bits = packed.value(field.kind.wire_type() as u32).number();
                            numbers.push(field.domain.fit(bits));
                        }
                    }
                    number => numbers.push(field.domain.fit(number.number())),
                }
            }
        }
    }

    /// The payload of a packed list, if that is all of the list and is in normal form.
    #[inline(always)]
    pub fn packed(self) -> Option<&'a [u8]> {
        let records = self.only_records().filter(|_| self.field.packed)?;
        let mut cursor = Cursor::new(records);
        let payload = (cursor.tag() == self.field.tag).then(|| cursor.bytes())?;
        let is_normal = || self.valid.is_normal(records) || is_normal_packed(self.field, payload);
        (cursor.is_empty() && is_normal()).then_some(payload)
    }

    /// Visits what `entries` gives. In normal form that takes no list of them.
    #[inline(always)]
    pub fn try_each_entry<E>(
        self,
        mut visit: impl FnMut(&Entry<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(records) = self
            .only_records()
            .filter(|records| self.valid.is_normal(records))
        else {
            let mut entries = Entries::new();
            self.entries(&mut entries);
            return entries.iter().try_for_each(visit);
        };
        let mut cursor = Cursor::new(records);
        while !cursor.is_empty() {
            // An entry is its key's record and then its value's, so its own length adds nothing.
            cursor.tag();
            cursor.varint();
            visit(&Entry::new(cursor.record(), cursor.record()))?;
        }
        Ok(())
    }

    /// Adds the entries of a map to `entries`, which is empty. Each key comes once, in its first
    /// place and with its last value.
    pub fn entries(self, entries: &mut Entries<'a>) {
        self.each_payload(
            #[inline(always)]
            |payload| {
                if let Some(entry) = Entry::read(self.field, payload) {
                    entries.push(entry);
                }
            },
        );
        if entries.len() > 1
            && !self
                .only_records()
                .is_some_and(|records| self.valid.is_normal(records))
            && KeySet::default().may_repeat(entries.iter().map(|entry| entry.key))
        {
            drop_repeats(entries);
        }
    }

    #[inline(always)]
    fn part(self, [start, end]: [u32; 2]) -> &'a [u8] {
        &self.valid.data[start as usize..end as usize]
    }

    /// Takes off its first stretch.
    #[inline(always)]
    fn next_records(&mut self) -> Option<&'a [u8]> {
        let place = match self.stretches.split_off_first() {
            Some(stretch) => [stretch.start, stretch.end],
            None => *self.later.split_off_first()?,
        };
        Some(self.part(place))
    }
}

#[inline(always)]
fn payload(valid: Valid<'_>, place: u64) -> &[u8] {
    &valid.data[(place >> 32) as usize..place as u32 as usize]
}

pub struct Items<'l, 'a> {
    /// Its stretches are those not yet begun.
    found: Found<'l, 'a>,
    records: Cursor<'a>,
    packed: Cursor<'a>,
}

impl<'a> Iterator for Items<'_, 'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let field = self.found.field;
        loop {
            let value = if !self.packed.is_empty() {
                self.packed.value(field.kind.wire_type() as u32)
            } else if !self.records.is_empty() {
                self.records.record()
            } else if field.kind == Kind::Group {
                let group = self.found.stretches.split_off_first()?;
                return Some(Value::Bytes(payload(self.found.valid, group.value)));
            } else {
                self.records = Cursor::new(self.found.next_records()?);
                continue;
            };
            match value {
                Value::Bytes(numbers) if field.kind.is_number() => {
                    self.packed = Cursor::new(numbers)
                }
                Value::Bytes(_) => return Some(value),
                _ if !field.is_simple && !field.accepts(value.number()) => {}
                _ => return Some(Value::Varint(field.domain.fit(value.number()))),
            }
        }
    }
}
