//! Writing any valid bytes as upb would: fields by number, then extensions, then unknown fields.
//!
//! Parts with no oddity are copied whole, and no byte is rewritten twice.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::decode::{
    DecodeError, Entries, Found, ITEM_END, Level, Report, Sketch, Unknown, Valid, compare_keys,
    is_wide, open_item, validate,
};
use crate::schema::{Field, Kind, MessageType};
use crate::stack::descend_at;
use crate::wire::{Cursor, Mark, Value, WireType, Writer, put_tag};

/// The order of map entries and extensions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    /// As they came.
    #[default]
    Any,
    Deterministic,
}

/// Any encoding of a message with at most `max_depth` levels below it, in normal form.
pub fn normal_form<'a>(
    of: &MessageType,
    data: &'a [u8],
    max_depth: usize,
) -> Result<Cow<'a, [u8]>, Box<DecodeError>> {
    let report = &validate(of, data, max_depth)?;
    Ok(normalised(of, data, report, true))
}

/// A message in normal form, given the `report` of its validation.
pub fn normalised<'a>(
    of: &MessageType,
    data: &'a [u8],
    report: &Report,
    keeps_unknown: bool,
) -> Cow<'a, [u8]> {
    let valid = Valid { data, report };
    if report.is_normal() && (keeps_unknown || !valid.may_have_unknown()) {
        return data.into();
    }
    let mut normaliser = Normaliser::new(Order::Any, data.len());
    normaliser.keeps_unknown = keeps_unknown;
    normaliser.message(valid, of, &[data]);
    normaliser.out.finish().into()
}

pub struct Normaliser<'a> {
    pub out: Writer<'a>,
    pub order: Order,
    pub keeps_unknown: bool,
    /// Whether every message so far had its required fields.
    pub complete: bool,
    pub depth: usize,
}

impl<'a> Normaliser<'a> {
    #[inline]
    pub fn new(order: Order, capacity: usize) -> Self {
        Self {
            out: Writer::with_capacity(capacity),
            order,
            keeps_unknown: true,
            complete: true,
            depth: 0,
        }
    }

    /// Whether a part that holds messages of this type can be written as it is.
    #[inline(always)]
    pub fn can_copy(&self, valid: Valid<'_>, of: Option<&MessageType>, part: &[u8]) -> bool {
        valid.is_normal(part)
            && of.is_none_or(|of| {
                (self.order == Order::Any || !valid.may_be_unsorted(of))
                    && (self.keeps_unknown || !valid.report.has_unknown)
            })
    }

    /// Writes the content of a message.
    #[inline(always)]
    pub fn message(&mut self, valid: Valid<'a>, of: &'a MessageType, parts: &[&'a [u8]]) {
        match parts {
            [part] if self.can_copy(valid, Some(of), part) => self.out.share(part),
            // A sketch does not look at the stack, so every sixteenth level is left to the walker.
            [part] if self.depth % 16 != 15 && self.rearrange(valid, of, part) => {}
            _ => self.rewrite(valid, of, parts),
        }
    }

    /// Writes a message if a sketch of it is enough, and tells whether it was.
    #[inline(always)]
    fn rearrange(&mut self, valid: Valid<'a>, of: &'a MessageType, part: &'a [u8]) -> bool {
        match is_wide(of) {
            false => self.rearrange_by::<1>(valid, of, part),
            true => self.rearrange_by::<4>(valid, of, part),
        }
    }

    #[inline(never)]
    fn rearrange_by<const WORDS: usize>(
        &mut self,
        valid: Valid<'a>,
        of: &'a MessageType,
        part: &'a [u8],
    ) -> bool {
        let mut sketch = Sketch::<WORDS>::new(part);
        if !sketch.read(valid, of) {
            return false;
        }
        self.complete &= sketch.is_complete;
        self.depth += 1;
        for (records, is_normal) in sketch.fields() {
            if is_normal {
                self.out.share(records);
                continue;
            }
            let mut cursor = Cursor::new(records);
            let field = of
                .field(cursor.tag() >> 3)
                .expect("a sketch knows its fields");
            if field.is_map || field.kind.is_number() {
                self.records(valid, of, field, records);
                continue;
            }
            loop {
                if let Some(child) = field.message() {
                    let mark = self.out.open_record(field.tag);
                    self.message(valid, child, &[cursor.bytes()]);
                    self.out.close(mark);
                } else {
                    self.out.record(field.tag, Value::Bytes(cursor.bytes()));
                }
                if cursor.is_empty() {
                    break;
                }
                cursor.tag();
            }
        }
        self.depth -= 1;
        if self.keeps_unknown {
            sketch.unknown().for_each(|records| self.out.share(records));
        }
        true
    }

    /// Writes a field of `of` from its `Found::records`.
    #[inline(never)]
    pub fn records(
        &mut self,
        valid: Valid<'a>,
        of: &'a MessageType,
        field: &'a Field,
        records: &'a [u8],
    ) {
        valid.with_field(of, field, records, |found| self.field(of, found));
    }

    #[inline(never)]
    fn rewrite(&mut self, valid: Valid<'a>, of: &'a MessageType, parts: &[&'a [u8]]) {
        self.depth += 1;
        descend_at(
            self.depth,
            #[inline(always)]
            || {
                let mut level = Level::new(valid, of);
                level.read(parts);
                if self.order == Order::Any {
                    level.unsort_extensions();
                }
                let mut required = 0;
                for found in level.fields() {
                    required += usize::from(found.field.required && !found.field.is_extension);
                    self.field(of, found);
                }
                self.complete &= required == of.required;
                if self.keeps_unknown && !level.unknown().is_empty() {
                    self.unknown(valid, level.unknown());
                }
            },
        );
        self.depth -= 1;
    }

    /// Starts the record of a message that `field` of `of` holds.
    #[inline(always)]
    pub fn open(&mut self, of: &MessageType, field: &Field) -> Option<Mark> {
        if of.message_set {
            open_item(&mut self.out, field.number);
            Some(self.out.open())
        } else if field.kind == Kind::Group {
            self.out.varint(field.tag.into());
            None
        } else {
            Some(self.out.open_record(field.tag))
        }
    }

    #[inline(always)]
    pub fn close(&mut self, of: &MessageType, field: &Field, mark: Option<Mark>) {
        match mark {
            Some(mark) => _ = self.out.close(mark),
            None => put_tag(&mut self.out.bytes, field.number, WireType::EndGroup),
        }
        if of.message_set {
            self.out.varint(ITEM_END.into());
        }
    }

    /// Writes the record of a message that `field` of `of` holds.
    #[inline(always)]
    pub fn child(
        &mut self,
        valid: Valid<'a>,
        of: &MessageType,
        field: &'a Field,
        parts: &[&'a [u8]],
    ) {
        let mark = self.open(of, field);
        self.message(valid, field.message().expect("it holds messages"), parts);
        self.close(of, field, mark);
    }

    /// Writes all records of a field of `of`.
    #[inline(always)]
    pub fn field(&mut self, of: &MessageType, found: Found<'_, 'a>) {
        let Found { field, valid, .. } = found;
        if field.repeated {
            self.repeated(of, found);
        } else if field.kind.is_message() {
            found.with_parts(
                #[inline(always)]
                |parts| self.child(valid, of, field, parts),
            );
        } else if found.is_set() {
            self.out.record(field.tag, found.value());
        }
    }

    #[inline(never)]
    fn repeated(&mut self, of: &MessageType, found: Found<'_, 'a>) {
        let Found { field, valid, .. } = found;
        if let Some(records) = found.only_records()
            && self.can_copy(valid, field.message(), records)
        {
            self.out.share(records);
        } else if field.is_map {
            self.map(found);
        } else if field.kind.is_message() {
            found.each_payload(
                #[inline(always)]
                |item| self.child(valid, of, field, &[item]),
            );
        } else if !field.kind.is_number() {
            found.each_payload(|item| self.out.record(field.tag, Value::Bytes(item)));
        } else if let Some(payload) = found.packed() {
            self.out.record(field.tag, Value::Bytes(payload));
        } else {
            let mut numbers = SmallVec::new();
            found.append_numbers(&mut numbers);
            if !field.packed {
                (numbers.iter()).for_each(|&bits| self.out.record(field.tag, Value::Varint(bits)));
            } else if !numbers.is_empty() {
                self.out
                    .packed(field.tag, field.kind.wire_type() as u32, &numbers);
            }
        }
    }

    #[inline(never)]
    fn map(&mut self, found: Found<'_, 'a>) {
        let of = found.field.message().expect("a map has entries");
        let (key, value) = (&of.fields[0], &of.fields[1]);
        let mut entries = Entries::new();
        found.entries(&mut entries);
        if self.order == Order::Deterministic {
            entries.sort_unstable_by(|a, b| compare_keys(key.kind, a.key, b.key));
        }
        for entry in &entries {
            let mark = self.out.open_record(found.field.tag);
            self.out.record(key.tag, entry.key);
            match value.kind {
                Kind::Message => entry.with_parts(
                    #[inline(always)]
                    |parts| self.child(found.valid, of, value, parts),
                ),
                _ => self.out.record(value.tag, entry.value),
            }
            self.out.close(mark);
        }
    }

    /// Writes the unknown fields of a message.
    fn unknown(&mut self, valid: Valid<'a>, all: &[Unknown<'a>]) {
        for &unknown in all {
            match unknown {
                Unknown::Records(records) => self.out.share(records),
                Unknown::Number(field, varint) => {
                    put_tag(&mut self.out.bytes, field.number, WireType::Varint);
                    self.out.varint(Cursor::new(varint).varint());
                }
                // It is no part of the message, so nothing in it is sorted or required.
                Unknown::Entry(map, payload) => {
                    let before = (std::mem::take(&mut self.order), self.complete);
                    let mark = self.out.open_record(map.tag);
                    self.rewrite(valid, map.message().expect("a map has entries"), &[payload]);
                    self.out.close(mark);
                    (self.order, self.complete) = before;
                }
                Unknown::Item(number, payload) => {
                    open_item(&mut self.out, number);
                    self.out.varint(payload.len() as u64);
                    self.out.share(payload);
                    self.out.varint(ITEM_END.into());
                }
            }
        }
    }
}

impl Level<'_> {
    /// Its unknown fields, as they are written.
    pub fn unknown_bytes(&self) -> Vec<u8> {
        let mut normaliser = Normaliser::new(Order::Any, 0);
        normaliser.unknown(self.valid, self.unknown());
        normaliser.out.finish()
    }
}
