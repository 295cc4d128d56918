//! From the place at which the validator stopped to an error with a path.

use super::validate::check;
use super::{Cause, DecodeError, ITEM_TAG, read_item};
use crate::schema::{Field, Kind, MessageType};
use crate::wire::{Malformed, Reader};

/// Where the validator stopped, and why.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    /// `Truncated` here means that a record runs past the end of its message.
    pub cause: Cause,
    /// The start of the record.
    pub at: usize,
    /// How many levels could still lie below its message.
    pub depth: usize,
}

/// A record on the way to a fault.
struct Ancestor<'a> {
    field: &'a Field,
    /// The earlier records of its message.
    before: &'a [u8],
    /// Placed after its tag.
    value: Reader<'a>,
}

#[cold]
pub(super) fn describe(
    root: &MessageType,
    data: &[u8],
    mut fault: Stop,
    max_depth: usize,
    extensions: usize,
) -> Box<DecodeError> {
    let mut path = Vec::new();
    let (mut of, mut start, mut depth) = (root, 0, max_depth);
    let mut error = DecodeError::new(Cause::Truncated, data.len(), max_depth);
    for round in 0.. {
        let known = path.len();
        let is_open = trace(of, data, start, depth, fault, extensions, &mut path);
        if !is_open || fault.cause != Cause::Truncated {
            match (round, fault.cause) {
                (1.., _) => path.truncate(known),
                (_, Cause::Truncated) => {
                    error = DecodeError::new(Cause::Wire(Malformed::Short), fault.at, max_depth);
                }
                (_, cause) => error = DecodeError::new(cause, fault.at, max_depth),
            }
            break;
        }
        // In a truncated input, what there is of a cut child tells more exactly where it ends.
        let cut = path[known..].last().and_then(|step| {
            let (child, mut value) = (step.field.message()?, step.value);
            let is_cut = step.field.kind == Kind::Message && value.length().is_ok();
            let inner = || check(child, data, value.pos(), fault.depth - 1, extensions).err();
            Some((child, value.pos(), is_cut.then(inner)??))
        });
        let Some(cut) = cut else { break };
        depth = fault.depth - 1;
        (of, start, fault) = cut;
    }
    path.iter().rev().fold(error, |error, step| {
        let mut value = step.value;
        let len = value.length().unwrap_or(0).min(value.rest().len());
        error.inside(step.field, step.before, &value.rest()[..len])
    })
}

/// Adds the fields that hold the fault to `path`. Tells whether only the end of the input bounds
/// the innermost message. All records before the fault are valid.
fn trace<'a>(
    mut of: &'a MessageType,
    data: &'a [u8],
    mut start: usize,
    mut depth: usize,
    fault: Stop,
    extensions: usize,
    path: &mut Vec<Ancestor<'a>>,
) -> bool {
    let mut reader = Reader::within(data, start..data.len());
    let (mut is_open, mut groups) = (true, Vec::new());
    loop {
        let at = reader.pos();
        let Ok(tag) = reader.tag() else {
            return is_open;
        };
        let (before, value) = (&data[start..at], reader);
        let mut field = of.field_for(tag, extensions);
        if at == fault.at {
            path.extend(field.map(|field| Ancestor {
                field,
                before,
                value,
            }));
            return is_open;
        }
        let payload = match (tag & 7, field) {
            (3, Some(_)) => {
                groups.push((of, start));
                reader.pos()..reader.end()
            }
            (4, _) => {
                (of, start) = groups.pop().expect("a valid end tag closes a group");
                depth += 1;
                path.pop();
                continue;
            }
            (3, None) if of.message_set && tag == ITEM_TAG => {
                let Ok(Some(item)) = read_item(&mut reader, usize::MAX) else {
                    continue;
                };
                field = of.extension_among(item.number, extensions);
                item.payload
            }
            _ => {
                let len = reader.value(tag).map_or(0, |value| value.bytes().len());
                reader.pos() - len..reader.pos()
            }
        };
        // A group that never ends has its fault at the end of the message that holds it.
        let holds = fault.at < payload.end || fault.at == payload.end && fault.depth < depth;
        if let Some((field, child)) = field.and_then(|field| Some((field, field.message()?)))
            && (holds || field.kind == Kind::Group)
        {
            path.push(Ancestor {
                field,
                before,
                value,
            });
            is_open &= field.kind == Kind::Group;
            (of, start, depth) = (child, payload.start, depth - 1);
            reader = Reader::within(data, payload);
        }
    }
}
