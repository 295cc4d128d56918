//! Finds whatever in one message has no column, and writes the note that `columns::unknown` describes.

use super::column::Values;
use super::record::Record;
use crate::columns::Form;
use crate::columns::unknown::{Inside, Note, key_place};
use crate::decode::{Entries, Found, Level, Valid};
use crate::encode::{Normaliser, Order};
use crate::schema::MessageType;
use crate::stack::descend;

/// Appends a message's note to `out`, or nothing if all of it has columns.
/// With no `record`, the message is inside a column of JSON, which holds every known field.
pub fn note<'a>(
    of: &'a MessageType,
    record: Option<&Record<'_>>,
    valid: Valid<'a>,
    parts: &[&'a [u8]],
    out: &mut Vec<u8>,
) {
    let (mut level, mut own) = (Level::new(valid, of), Normaliser::new(Order::Any, 0));
    level.read(parts);
    let mut fields = Vec::new();
    for found in level.fields() {
        let column = record.map(|record| {
            record
                .place(found.field)
                .map(|place| &record.columns[place])
        });
        match column {
            Some(None) => own.field(of, found),
            _ if !found.field.kind.is_message() => {}
            None => fields.extend(of_field(found, None)),
            Some(Some(column)) => {
                let values = match &column.values {
                    Values::Record(entry) if found.field.is_map => entry
                        .columns
                        .iter()
                        .find(|part| part.field.number == 2)
                        .expect("an entry has both parts"),
                    _ => column,
                };
                match (&values.values, values.plan.form) {
                    (Values::Record(record) | Values::Times(record, ..), _) => {
                        fields.extend(of_field(found, Some(record)))
                    }
                    (_, Form::Json) => fields.extend(of_field(found, None)),
                    // A column of bytes holds all of its messages.
                    _ => {}
                }
            }
        }
    }
    let mut records = own.out.finish();
    if !level.unknown().is_empty() {
        records.extend(level.unknown_bytes());
    }
    Note::write(&records, &fields, out);
}

/// `record` has the columns of the field's messages or, for a map, of its values.
fn of_field(found: Found<'_, '_>, record: Option<&Record<'_>>) -> Option<Vec<u8>> {
    let Found { field, valid, .. } = found;
    let of = field.entry().map_or(field, |(_, value)| value).message()?;
    let (mut notes, mut items, mut entries) = (Vec::new(), Vec::new(), Entries::new());
    let mut add = |place: u64, parts: &[&[u8]]| {
        let mut out = Vec::new();
        descend(|| note(of, record, valid, parts, &mut out));
        if !out.is_empty() {
            notes.push((place, out));
        }
    };
    if field.is_map {
        found.entries(&mut entries);
        (entries.iter())
            .for_each(|entry| entry.with_parts(|parts| add(key_place(entry.key), parts)));
    } else if field.repeated {
        found.each_payload(|item| items.push(item));
        (0..)
            .zip(&items)
            .for_each(|(index, item)| add(index, &[item]));
    } else {
        found.with_parts(|parts| add(0, parts));
    }
    let count = items.len() + entries.len();
    (!notes.is_empty()).then(|| Inside::write(field.number, count, (of, valid, &items), &notes))
}
