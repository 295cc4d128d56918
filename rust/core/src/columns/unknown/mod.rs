//! The column `_unknown`: its format, and putting its content back into a message.
//!
//! Users store this column, so its format is fixed. A value is the byte 1, for the version, and a `Note`:
//!
//! ```proto
//! message Note {
//!   bytes records = 1;            // the unknown fields of this message, as they were written
//!   repeated Inside fields = 2;   // its fields that hold a message with a note
//! }
//! message Inside {
//!   uint32 number = 1;
//!   uint64 count = 2;             // of a list's items or a map's entries
//!   bytes item_prints = 3;        // see `prints`; only for a list of several items
//!   bytes field_prints = 4;
//!   repeated Item items = 5;
//! }
//! message Item {
//!   uint64 place = 1;             // an index in a list, the hash of a key in a map, or zero
//!   Note note = 2;
//! }
//! ```

mod prints;

use std::collections::HashMap;

use self::prints::{Items, Prints, hash};
use super::{Cause, Fault, Outcome, column_name};
use crate::decode::{Run, Valid, runs, split_entry, validate};
use crate::encode::{Normaliser, Order};
use crate::schema::{Field, MessageType};
use crate::stack::descend;
use crate::wire::{self, Reader, Value, WireType, put_tag, put_varint};

/// The name of the column.
pub const UNKNOWN: &str = "_unknown";
pub(super) const VERSION: u8 = 1;

#[derive(Default)]
pub(super) struct Note<'a> {
    records: &'a [u8],
    fields: HashMap<u32, Inside<'a>>,
}

#[derive(Default)]
pub(super) struct Inside<'a> {
    count: usize,
    item_prints: &'a [u8],
    field_prints: &'a [u8],
    notes: HashMap<u64, &'a [u8]>,
}

fn put_number(out: &mut Vec<u8>, number: u32, value: u64) {
    put_tag(out, number, WireType::Varint);
    put_varint(out, value);
}

fn put_bytes(out: &mut Vec<u8>, number: u32, value: &[u8]) {
    if !value.is_empty() {
        wire::put_bytes(out, number, value);
    }
}

fn each_record<'a>(data: &'a [u8], mut visit: impl FnMut(u32, Value<'a>) -> Outcome) -> Outcome {
    let mut reader = Reader::new(data);
    while !reader.is_empty() {
        let (number, value) = reader.record().map_err(|_| damaged())?;
        visit(number, value)?;
    }
    Ok(())
}

fn damaged() -> Box<Fault> {
    Fault::new("the value was not made by decoding this type").inside(UNKNOWN)
}

impl<'a> Note<'a> {
    pub fn write(records: &[u8], fields: &[Vec<u8>], out: &mut Vec<u8>) {
        put_bytes(out, 1, records);
        fields.iter().for_each(|inside| put_bytes(out, 2, inside));
    }

    fn read(data: &'a [u8]) -> Outcome<Self> {
        let mut note = Self::default();
        each_record(data, |number, value| {
            match number {
                1 => note.records = value.bytes(),
                2 => note.fields.extend([Inside::read(value.bytes())?]),
                _ => return Err(damaged()),
            }
            Ok(())
        })?;
        Ok(note)
    }
}

impl<'a> Inside<'a> {
    pub fn write(
        number: u32,
        count: usize,
        items: Items<'_, '_>,
        notes: &[(u64, Vec<u8>)],
    ) -> Vec<u8> {
        let (mut out, mut item) = (Vec::new(), Vec::new());
        put_number(&mut out, 1, number.into());
        put_number(&mut out, 2, count as u64);
        if items.2.len() > 1 {
            let (of_items, of_fields) = Prints::of(items).to_bytes();
            put_bytes(&mut out, 3, &of_items);
            put_bytes(&mut out, 4, &of_fields);
        }
        for (place, note) in notes {
            item.clear();
            put_number(&mut item, 1, *place);
            put_bytes(&mut item, 2, note);
            put_bytes(&mut out, 5, &item);
        }
        out
    }

    fn read(data: &'a [u8]) -> Outcome<(u32, Self)> {
        let (mut field, mut inside) = (0, Self::default());
        each_record(data, |number, value| {
            match number {
                1 => field = value.number() as u32,
                2 => inside.count = value.number() as usize,
                3 => inside.item_prints = value.bytes(),
                4 => inside.field_prints = value.bytes(),
                _ => {
                    let mut item = Reader::new(value.bytes());
                    let mut part = || item.record().map(|(_, part)| part).map_err(|_| damaged());
                    inside.notes.insert(part()?.number(), part()?.bytes());
                }
            }
            Ok(())
        })?;
        Ok((field, inside))
    }
}

pub(super) fn key_place(key: Value<'_>) -> u64 {
    hash(key.number(), key.bytes())
}

fn field_of(of: &MessageType, number: u32) -> Outcome<&Field> {
    (of.field(number).or_else(|| of.extension(number))).ok_or_else(damaged)
}

/// The error for a row that has this value in the column. It names one of the unknown fields.
pub(super) fn refusal(of: &MessageType, value: &[u8]) -> Box<Fault> {
    fn find(of: &MessageType, note: &[u8]) -> Option<Box<Fault>> {
        let note = Note::read(note).ok()?;
        if let Ok((number, value)) = Reader::new(note.records).record() {
            return Some(Fault::new(match field_of(of, number) {
                Ok(field) if field.is_closed_enum() && !field.is_map => {
                    format!("the value {} of {}", value.number() as i32, field.name)
                }
                _ => format!("field {number}"),
            }));
        }
        let (&number, inside) = note.fields.iter().min_by_key(|(number, _)| **number)?;
        let (field, (index, note)) = (field_of(of, number).ok()?, inside.notes.iter().min()?);
        let fault = descend(|| {
            find(
                field.entry().map_or(field, |(_, value)| value).message()?,
                note,
            )
        })?;
        let fault = if field.repeated && !field.is_map {
            fault.inside(format_args!("[{index}]"))
        } else {
            fault
        };
        Some(fault.inside(column_name(field)))
    }
    let mut fault = find(of, &value[1..]).expect("a note has something in it");
    let holder = if fault.path.is_empty() {
        "it"
    } else {
        &fault.path
    };
    fault.problem = format!("{holder} has {}, which the schema lacks", fault.problem);
    fault.because(Cause::Unknown)
}

/// The message `known`, which is in normal form, with a value of the column put back into it.
pub fn restore(of: &MessageType, known: &[u8], value: &[u8]) -> Outcome<Vec<u8>> {
    let [VERSION, note @ ..] = value else {
        return Err(damaged());
    };
    let report = &validate(of, known, usize::MAX).map_err(Fault::new)?;
    let mut restorer = Restorer {
        valid: Valid {
            data: known,
            report,
        },
        writer: Normaliser::new(Order::Any, known.len() + note.len()),
    };
    restorer.message(of, known, note)?;
    let whole = restorer.writer.out.finish();
    validate(of, &whole, usize::MAX).map_err(|_| damaged())?;
    Ok(whole)
}

struct Restorer<'a> {
    valid: Valid<'a>,
    writer: Normaliser<'a>,
}

#[cold]
fn changed(what: &str) -> Box<Fault> {
    Fault::new(format!(
        "{what} since it was decoded, so its unknown fields cannot be put back; \
         set {UNKNOWN} to null in this row, or drop that column, to go without them"
    ))
}

impl<'a> Restorer<'a> {
    /// The notes of a message that was set to null go with it, as do those of a deleted key.
    fn message(&mut self, of: &MessageType, known: &'a [u8], note: &'a [u8]) -> Outcome {
        let (mut note, mut fields) = (Note::read(note)?, runs(of, known));
        for run in &mut fields {
            match note.fields.remove(&run.field.number) {
                None => self.writer.out.share(run.records),
                Some(inside) => descend(|| self.field(of, run, &inside))
                    .map_err(|fault| fault.inside(column_name(run.field)))?,
            }
        }
        for &number in note.fields.keys() {
            let field = field_of(of, number)?;
            if field.repeated && !field.is_map {
                return Err(
                    changed("the items of the list were removed").inside(column_name(field))
                );
            }
        }
        self.writer.out.share(fields.unknown());
        self.writer.out.share(note.records);
        Ok(())
    }

    fn field(&mut self, of: &MessageType, run: Run<'_, 'a>, inside: &Inside<'a>) -> Outcome {
        let (field, note) = (run.field, |place| inside.notes.get(&place).copied());
        let items: Vec<_> = run.values().map(Value::bytes).collect();
        let child = field.message().ok_or_else(damaged)?;
        if let Some((key_field, value_field)) = field.entry() {
            let mut found = 0;
            for (key, value) in items.iter().map(|entry| split_entry(entry)) {
                let (mark, note) = (self.writer.out.open_record(field.tag), note(key_place(key)));
                self.writer.out.record(key_field.tag, key);
                self.child(child, value_field, value.bytes(), note)?;
                self.writer.out.close(mark);
                found += usize::from(note.is_some());
            }
            return match items.len() + inside.notes.len().saturating_sub(found) > inside.count
                && found < inside.notes.len()
            {
                true => Err(changed("a key of the map was replaced")),
                false => Ok(()),
            };
        }
        if field.repeated && items.len() != inside.count {
            return Err(changed(&format!(
                "the list went from {} to {} items",
                inside.count,
                items.len()
            )));
        }
        if items.len() > 1
            && !Prints::of((child, self.valid, &items))
                .are_in_place(inside.item_prints, inside.field_prints)
        {
            return Err(changed("items of the list were moved or replaced"));
        }
        for (index, item) in (0..).zip(items) {
            self.child(of, field, item, note(index))
                .map_err(|fault| match field.repeated {
                    true => fault.inside(format_args!("[{index}]")),
                    false => fault,
                })?;
        }
        Ok(())
    }

    fn child(
        &mut self,
        of: &MessageType,
        field: &Field,
        known: &'a [u8],
        note: Option<&'a [u8]>,
    ) -> Outcome {
        let mark = self.writer.open(of, field);
        match note {
            Some(note) => self.message(field.message().ok_or_else(damaged)?, known, note)?,
            None => self.writer.out.share(known),
        }
        self.writer.close(of, field, mark);
        Ok(())
    }
}
