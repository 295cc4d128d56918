//! The items of a MessageSet: groups that hold an extension's number and its message.

use std::ops::Range;

use crate::wire::{Malformed, Reader, Value, WireType, tag};

/// The tag that opens an item.
pub const ITEM_TAG: u32 = tag(1, WireType::StartGroup);

pub struct Item {
    pub number: u32,
    /// Where the message lies in the reader's data.
    pub payload: Range<usize>,
}

/// Reads an item whose opening tag has been read. As in upb, the first number and the first
/// message count, all else in the item is dropped, and so is an item that lacks either.
pub fn read_item(reader: &mut Reader<'_>, depth: usize) -> Result<Option<Item>, Malformed> {
    let (mut number, mut payload) = (None, None);
    loop {
        let next = reader.tag()?;
        if next == tag(1, WireType::EndGroup) {
            return Ok(number
                .zip(payload)
                .map(|(number, payload)| Item { number, payload }));
        }
        match (next >> 3, reader.value_within(next, depth)?) {
            (2, Value::Varint(id)) => number = number.or(Some(id as u32)),
            (3, Value::Bytes(bytes)) => {
                payload = payload.or(Some(reader.pos() - bytes.len()..reader.pos()));
            }
            _ => {}
        }
    }
}
