//! Reading one level of a message in normal form, field by field.
//!
//! In normal form the records of a field follow each other, no record undoes another, and the first
//! unknown one ends the known fields.

use super::{DEFAULT_MAX_DEPTH, ITEM_TAG, read_item, validate};
use crate::schema::{Field, MessageType};
use crate::wire::{Cursor, Reader, Value};

/// Says which records, of bytes that live for `'a`, are of known fields.
pub trait Known<'a>: Copy {
    type Field: Copy;

    /// The ordinary field that has this tag, and whether it can have several records.
    fn by_tag(self, tag: u32) -> Option<(Self::Field, bool)>;

    /// Passes the value after `tag`, unless a parser would keep it as an unknown field.
    fn value(self, field: Self::Field, tag: u32, cursor: &mut Cursor<'a>) -> Option<Value<'a>>;

    /// Passes the first record of an extension, and gives its value and what `by_tag` would.
    fn read_extension(self, cursor: &mut Cursor<'a>) -> Option<((Self::Field, bool), Value<'a>)>;
}

/// The fields of a message in normal form: ordinary ones in number order, then extensions.
#[inline(always)]
pub fn runs<'a, K: Known<'a>>(known: K, data: &'a [u8]) -> Runs<'a, K> {
    Runs {
        known,
        cursor: Cursor::new(data),
    }
}

pub struct Runs<'a, K> {
    known: K,
    cursor: Cursor<'a>,
}

/// All values of one field.
#[derive(Clone, Copy)]
pub struct FieldRun<'a, F> {
    pub field: F,
    pub records: &'a [u8],
    /// The value of the first record: the whole of a singular field, or a packed field's payload.
    pub first: Value<'a>,
    /// The records after the first.
    others: &'a [u8],
}

pub type Run<'t, 'a> = FieldRun<'a, &'t Field>;

impl<'a, K> Runs<'a, K> {
    /// The unknown fields, once the iterator has ended.
    #[inline(always)]
    pub fn unknown(&self) -> &'a [u8] {
        self.cursor.rest()
    }
}

impl<'a, K: Known<'a>> Iterator for Runs<'a, K> {
    type Item = FieldRun<'a, K::Field>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.cursor.is_empty() {
            return None;
        }
        let (start, mut cursor) = (self.cursor.pos(), self.cursor);
        let tag = cursor.tag();
        let ((field, repeats), first) = match self.known.by_tag(tag) {
            Some(found) => (found, self.known.value(found.0, tag, &mut cursor)?),
            None => {
                cursor = self.cursor;
                self.known.read_extension(&mut cursor)?
            }
        };
        let (second, mut ahead) = (cursor.pos(), cursor);
        while repeats
            && !ahead.is_empty()
            && ahead.tag() == tag
            && self.known.value(field, tag, &mut ahead).is_some()
        {
            cursor = ahead;
        }
        self.cursor = cursor;
        Some(FieldRun {
            field,
            records: cursor.since(start),
            first,
            others: cursor.since(second),
        })
    }
}

/// For all that the encoder writes. That includes groups, extensions, and unknown fields that have
/// a known tag, such as a number that a closed enum lacks.
impl<'t, 'a> Known<'a> for &'t MessageType {
    type Field = &'t Field;

    #[inline(always)]
    fn by_tag(self, tag: u32) -> Option<(&'t Field, bool)> {
        let field = self.field(tag >> 3).filter(|field| field.tag == tag)?;
        Some((field, field.repeated && !field.packed))
    }

    #[inline(always)]
    fn value(self, field: &Field, tag: u32, cursor: &mut Cursor<'a>) -> Option<Value<'a>> {
        let mut reader = Reader::new(cursor.rest());
        let value = reader.value(tag).ok()?;
        cursor.skip(reader.pos());
        let known = match value {
            Value::Varint(bits) => field.accepts(bits),
            Value::Bytes(entry) if field.is_map => is_whole_entry(field, entry).is_some(),
            _ => true,
        };
        known.then_some(value)
    }

    /// The encoder may have copied the record as an unknown field that was parsed before the
    /// extension was registered, so it is validated here.
    #[cold]
    fn read_extension(self, cursor: &mut Cursor<'a>) -> Option<((&'t Field, bool), Value<'a>)> {
        let (start, tag) = (cursor.pos(), cursor.tag());
        let (field, value) = if self.message_set && tag == ITEM_TAG {
            let mut reader = Reader::new(cursor.rest());
            let item = read_item(&mut reader, DEFAULT_MAX_DEPTH).ok()??;
            cursor.skip(reader.pos());
            (
                self.extension(item.number)?,
                Value::Bytes(&reader.since(0)[item.payload]),
            )
        } else {
            let field = self.extension(tag >> 3).filter(|field| field.tag == tag)?;
            (field, self.value(field, tag, cursor)?)
        };
        validate(self, cursor.since(start), usize::MAX).ok()?;
        Some(((field, field.repeated && !field.packed), value))
    }
}

#[inline]
fn is_whole_entry(map: &Field, entry: &[u8]) -> Option<()> {
    let (key, value) = map.entry()?;
    let mut reader = Reader::new(entry);
    for part in [key, value] {
        let tag = reader.tag().ok().filter(|&tag| tag == part.tag)?;
        part.accepts(reader.value(tag).ok()?.number())
            .then_some(())?;
    }
    reader.is_empty().then_some(())
}

/// The key and the value of a map entry in normal form.
#[inline(always)]
pub fn split_entry(entry: &[u8]) -> (Value<'_>, Value<'_>) {
    let mut cursor = Cursor::new(entry);
    (cursor.record(), cursor.record())
}

impl<'a> Run<'_, 'a> {
    /// Each value in turn, packed or not. A map gives its entries, for `split_entry`.
    #[inline]
    pub fn values(&self) -> Values<'a> {
        let element = self.field.kind.wire_type() as u32;
        match self.field.packed {
            true => Values {
                first: None,
                reader: Reader::new(self.first.bytes()),
                packed: Some(element),
            },
            false => Values {
                first: Some(self.first),
                reader: Reader::new(self.others),
                packed: None,
            },
        }
    }
}

#[derive(Clone)]
pub struct Values<'a> {
    first: Option<Value<'a>>,
    reader: Reader<'a>,
    /// The wire type of a packed field's elements.
    packed: Option<u32>,
}

impl<'a> Iterator for Values<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        if self.first.is_some() || self.reader.is_empty() {
            return self.first.take();
        }
        let tag = self.packed.or_else(|| self.reader.tag().ok())?;
        self.reader.value(tag).ok()
    }
}
