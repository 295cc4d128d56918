//! The walker: it reads one level of any valid message, and says what a parser would have kept.
//!
//! The rules of parsing stand here and in `found` and `entries`: the last scalar wins, messages
//! merge, lists grow, a switch of oneof resets, and a closed enum refuses what it lacks.

use std::ops::Range;

use smallvec::SmallVec;

use super::entries::Entry;
use super::{Found, ITEM_TAG, Valid, read_item};
use crate::schema::{Field, Kind, MessageType};
use crate::wire::{Cursor, Reader, Value};

/// One record of a singular field, or some records of a list or a map that follow each other.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a> {
    pub field: &'a Field,
    pub start: u32,
    pub end: u32,
    /// A singular number, or where the payload of a singular field or a group starts and ends.
    pub value: u64,
    rank: u32,
    /// Whether it ends whatever the field held before, where a message would otherwise merge.
    pub replaces: bool,
}

impl<'a> Stretch<'a> {
    #[inline(always)]
    fn new(field: &'a Field, records: Range<usize>, value: u64) -> Self {
        Self {
            field,
            start: records.start as u32,
            end: records.end as u32,
            value,
            rank: field.index as u32,
            replaces: false,
        }
    }

    /// Passes what follows the tag at `start`, and in a list or a map the like records after it.
    #[inline(always)]
    fn read(field: &'a Field, tag: u32, start: usize, cursor: &mut Cursor<'a>) -> Self {
        let value = if field.repeated {
            cursor.skip_run(tag);
            0
        } else if tag & 7 == 2 {
            let len = cursor.varint() as usize;
            cursor.skip(len);
            place(cursor.pos() - len..cursor.pos())
        } else {
            field.domain.fit(cursor.value(tag).number())
        };
        Self::new(field, start..cursor.pos(), value)
    }
}

/// What fields are sorted by: an ordinary one's index, or the complement of an extension's number.
#[inline(always)]
fn rank(field: &Field) -> u32 {
    match field.is_extension {
        true => !field.number,
        false => field.index as u32,
    }
}

#[inline(always)]
fn place(payload: Range<usize>) -> u64 {
    (payload.start as u64) << 32 | payload.end as u64
}

/// What a message keeps as unknown fields.
#[derive(Clone, Copy)]
pub enum Unknown<'a> {
    /// Records, as they were written.
    Records(&'a [u8]),
    /// The varint, in a packed list, of a number that its closed enum lacks.
    Number(&'a Field, &'a [u8]),
    /// A map's entry with something unknown in it, which upb writes again as a message.
    Entry(&'a Field, &'a [u8]),
    /// An item of a MessageSet: its number and its payload.
    Item(u32, &'a [u8]),
}

impl<'a> Valid<'a> {
    /// Calls `visit` with one field of `of`, from the `Found::records` of an earlier reading.
    #[inline(always)]
    pub fn with_field<R>(
        self,
        of: &'a MessageType,
        field: &'a Field,
        records: &'a [u8],
        visit: impl FnOnce(Found<'_, 'a>) -> R,
    ) -> R {
        #[inline(never)]
        fn among_others<'a, R>(
            level: &mut Level<'a>,
            field: &Field,
            records: &'a [u8],
            visit: impl FnOnce(Found<'_, 'a>) -> R,
        ) -> R {
            level.read(&[records]);
            visit(level.find(field))
        }
        let mut cursor = self.cursor(records);
        let (start, end) = (cursor.pos(), cursor.pos() + records.len());
        let alone = match field.repeated {
            true => (self.is_normal(records) && field.kind != Kind::Group)
                .then(|| Stretch::new(field, start..end, 0)),
            false => (field.is_simple && cursor.tag() == field.tag)
                .then(|| Stretch::read(field, field.tag, start, &mut cursor))
                .filter(|_| cursor.is_empty()),
        };
        match alone {
            Some(alone) => visit(Found::new(self, &[alone], &[])),
            None => among_others(&mut Level::new(self, of), field, records, visit),
        }
    }
}

const MANY: usize = 64;

/// The fields of one message.
pub struct Level<'a> {
    pub(crate) valid: Valid<'a>,
    of: &'a MessageType,
    known: SmallVec<[Stretch<'a>; 12]>,
    /// In a level of `MANY` stretches, by a list's index: where those start and end that follow its
    /// last one in `known`. They are in order as they come, which saves sorting them.
    later: Vec<Option<Vec<[u32; 2]>>>,
    unknown: SmallVec<[Unknown<'a>; 2]>,
}

impl<'a> Level<'a> {
    #[inline(always)]
    pub fn new(valid: Valid<'a>, of: &'a MessageType) -> Self {
        Self {
            valid,
            of,
            known: SmallVec::new(),
            later: Vec::new(),
            unknown: SmallVec::new(),
        }
    }

    /// Reads a message, which came in several parts if its field was given more than once.
    #[inline(always)]
    pub fn read(&mut self, parts: &[&'a [u8]]) {
        let (of, valid) = (self.of, self.valid);
        let (mut previous, mut descents) = (0, 0);
        let (mut oneofs, mut oneofs_twice) = (0u64, 0);
        for part in parts {
            let mut cursor = valid.cursor(part);
            while !cursor.is_empty() {
                let (start, tag) = (cursor.pos(), cursor.tag());
                let stretch = match of.field(tag >> 3) {
                    Some(field) if field.tag == tag && field.is_simple => {
                        Stretch::read(field, tag, start, &mut cursor)
                    }
                    _ => {
                        let (end, stretch) = self.rare(tag, start, cursor);
                        cursor.skip(end - cursor.pos());
                        let Some(stretch) = stretch else { continue };
                        stretch
                    }
                };
                if self.known.len() >= MANY && self.adds_to_list(&stretch, &mut cursor) {
                    continue;
                }
                descents += usize::from(stretch.rank < previous);
                previous = stretch.rank;
                if let Some(oneof) = stretch.field.oneof {
                    // Oneofs that share a bit only cause a needless look.
                    oneofs_twice |= oneofs & 1 << (oneof % 64);
                    oneofs |= 1 << (oneof % 64);
                }
                self.known.push(stretch);
            }
        }
        if descents != 0 || oneofs_twice != 0 || valid.report.has_strays {
            self.settle(descents, oneofs_twice != 0);
        }
    }

    /// Tells whether a stretch went to `later`. If so, the like ones at `cursor` follow it there.
    #[inline(never)]
    fn adds_to_list(&mut self, stretch: &Stretch<'a>, cursor: &mut Cursor<'a>) -> bool {
        let (field, of) = (stretch.field, self.of);
        // Strays are looked for in `known`, and a group's stretch holds the place of its content.
        let is_plain = !field.is_extension && field.kind != Kind::Group;
        if !(field.repeated && is_plain) || self.valid.report.has_strays {
            return false;
        }
        self.later.resize(of.fields.len(), None);
        let Some(later) = &mut self.later[field.index] else {
            self.later[field.index] = Some(Vec::new());
            return false;
        };
        later.push([stretch.start, stretch.end]);
        let (lists, mut ahead) = (&mut self.later[..], *cursor);
        let mut end = ahead.pos();
        while !ahead.is_empty() {
            let tag = ahead.tag();
            let field = of.field(tag >> 3).filter(|field| field.tag == tag);
            let Some(later) = field.and_then(|field| lists[field.index].as_mut()) else {
                break;
            };
            ahead.skip_value(tag);
            let place = [end as u32, ahead.pos() as u32];
            match later.last_mut() {
                Some(last) if last[1] == place[0] => last[1] = place[1],
                _ => later.push(place),
            }
            end = ahead.pos();
        }
        cursor.skip(end - cursor.pos());
        true
    }

    #[inline(never)]
    fn settle(&mut self, descents: usize, switches_oneof: bool) {
        if self.valid.report.has_strays {
            self.note_strays();
        }
        let is_reversed = descents + 1 == self.known.len();
        if switches_oneof {
            self.settle_oneofs();
        }
        match is_reversed {
            true => self.known.reverse(),
            false => self.known.sort_by_key(|stretch| stretch.rank),
        }
    }

    /// A field that it has. Call this before `unsort_extensions`.
    pub fn find(&self, field: &Field) -> Found<'_, 'a> {
        let rank = rank(field);
        let rest = &self.known[self.known.partition_point(|known| known.rank < rank)..];
        self.found(&rest[..rest.partition_point(|known| known.rank == rank)])
    }

    #[inline(always)]
    fn found<'l>(&'l self, stretches: &'l [Stretch<'a>]) -> Found<'l, 'a> {
        let later = self.later.get(stretches[0].field.index);
        let later = later.filter(|_| !stretches[0].field.is_extension);
        Found::new(
            self.valid,
            stretches,
            later.and_then(Option::as_deref).unwrap_or_default(),
        )
    }

    /// Whether reading each field again from its `Found::records` would cost much more than reading
    /// the level once.
    #[inline]
    pub fn is_scattered(&self) -> bool {
        let allowed = if self.known.len() < MANY { 4 } else { 1 };
        let mut scattered = self.fields().filter(|found| found.is_scattered());
        self.known.len() > 2 * allowed && scattered.nth(allowed).is_some()
    }

    /// The known fields by number, and then the extensions in upb's deterministic order, which is
    /// downwards by number.
    #[inline(always)]
    pub fn fields(&self) -> impl Iterator<Item = Found<'_, 'a>> {
        let mut rest = &self.known[..];
        std::iter::from_fn(move || {
            let (first, others) = rest.split_first()?;
            let more = others
                .iter()
                .take_while(|other| std::ptr::eq(other.field, first.field));
            let stretches;
            (stretches, rest) = rest.split_at(1 + more.count());
            Some(self.found(stretches))
        })
    }

    /// Puts the extensions in the order in which they first came.
    #[inline(always)]
    pub fn unsort_extensions(&mut self) {
        #[cold]
        fn unsort(known: &mut [Stretch<'_>]) {
            let first = known.partition_point(|known| !known.field.is_extension);
            for stretches in known[first..].chunk_by_mut(|a, b| std::ptr::eq(a.field, b.field)) {
                let rank = stretches[0].start;
                stretches.iter_mut().for_each(|stretch| stretch.rank = rank);
            }
            known[first..].sort_by_key(|stretch| stretch.rank);
        }
        if self.of.extendable && matches!(self.known[..], [.., a, _] if a.field.is_extension) {
            unsort(&mut self.known);
        }
    }

    #[inline(always)]
    pub fn unknown(&self) -> &[Unknown<'a>] {
        &self.unknown
    }

    /// Reads any record whose tag, at `start`, is not that of a simple field. Gives its end too.
    #[inline(never)]
    fn rare(
        &mut self,
        tag: u32,
        start: usize,
        mut cursor: Cursor<'a>,
    ) -> (usize, Option<Stretch<'a>>) {
        let extensions = self.valid.report.extensions;
        let mut ahead = cursor;
        let field = (self.of.field_for(tag, extensions))
            .filter(|field| field.repeated || tag & 7 != 0 || field.accepts(ahead.varint()));
        let (stretch, unknown) = match (field, tag & 7) {
            (Some(field), 3) => {
                let (first, len) = (cursor.pos(), self.valid.group(&mut cursor).len());
                let content = first..first + len;
                (
                    Some(Stretch::new(field, start..cursor.pos(), place(content))),
                    None,
                )
            }
            (Some(field), _) => (Some(Stretch::read(field, tag, start, &mut cursor)), None),
            (None, 3) if self.of.message_set && tag == ITEM_TAG => {
                let mut reader =
                    Reader::within(self.valid.data, cursor.pos()..self.valid.data.len());
                let item = read_item(&mut reader, usize::MAX).expect("the input was validated");
                cursor.skip(reader.pos() - cursor.pos());
                match item.map(|item| (self.of.extension_among(item.number, extensions), item)) {
                    // As in upb, an item replaces an earlier one.
                    Some((Some(field), item)) => {
                        let stretch = Stretch::new(field, start..cursor.pos(), place(item.payload));
                        (
                            Some(Stretch {
                                replaces: true,
                                ..stretch
                            }),
                            None,
                        )
                    }
                    Some((None, item)) => (
                        None,
                        Some(Unknown::Item(item.number, &self.valid.data[item.payload])),
                    ),
                    None => (None, None),
                }
            }
            (None, wire_type) => {
                match wire_type {
                    3 => _ = self.valid.group(&mut cursor),
                    _ => _ = cursor.value(tag),
                }
                (None, Some(Unknown::Records(cursor.since(start))))
            }
        };
        if let Some(unknown) = unknown {
            self.unknown.push(unknown);
        }
        let ranked = |stretch: Stretch<'a>| Stretch {
            rank: rank(stretch.field),
            ..stretch
        };
        (cursor.pos(), stretch.map(ranked))
    }

    /// Adds the strays of lists and maps to the unknown fields, each in its place on the wire.
    #[cold]
    fn note_strays(&mut self) {
        let valid = self.valid;
        for &Stretch {
            field, start, end, ..
        } in &self.known
        {
            let mut cursor = valid.cursor(&valid.data[start as usize..end as usize]);
            while !cursor.is_empty() && (field.is_map || field.repeated && field.is_closed_enum()) {
                let start = cursor.pos();
                match cursor.record() {
                    Value::Bytes(entry) if field.is_map => {
                        if Entry::read(field, entry).is_none() {
                            self.unknown.push(Unknown::Entry(field, entry));
                        }
                    }
                    Value::Bytes(packed) => {
                        let mut numbers = Cursor::new(packed);
                        while !numbers.is_empty() {
                            let (start, bits) = (numbers.pos(), numbers.varint());
                            if !field.accepts(bits) {
                                self.unknown
                                    .push(Unknown::Number(field, numbers.since(start)));
                            }
                        }
                    }
                    number if field.accepts(number.number()) => {}
                    _ => self.unknown.push(Unknown::Records(cursor.since(start))),
                }
            }
        }
        self.unknown.sort_by_key(|unknown| match *unknown {
            Unknown::Records(part)
            | Unknown::Number(_, part)
            | Unknown::Entry(_, part)
            | Unknown::Item(_, part) => valid.offset(part),
        });
    }

    /// Keeps only the last member of each oneof, and notes where it took over from another.
    #[cold]
    fn settle_oneofs(&mut self) {
        let mut holders = SmallVec::<[_; 16]>::from_elem(None, self.of.oneofs.len());
        for stretch in &mut self.known {
            if let Some(oneof) = stretch.field.oneof {
                let before = holders[usize::from(oneof)].replace(stretch.rank);
                stretch.replaces = before.is_some_and(|rank| rank != stretch.rank);
            }
        }
        self.known.retain(|stretch| {
            let holds = |oneof| holders[usize::from(oneof)] == Some(stretch.rank);
            stretch.field.oneof.is_none_or(holds)
        });
    }
}
