//! Appending records to a buffer.

use prost::encoding::{encode_varint, encoded_len_varint};

use super::{WireType, tag};

#[inline]
pub const fn varint_len(value: u64) -> usize {
    encoded_len_varint(value)
}

#[inline]
pub fn put_varint(out: &mut Vec<u8>, value: u64) {
    if value < 0x80 {
        out.push(value as u8);
    } else {
        encode_varint(value, out);
    }
}

#[inline]
pub fn put_tag(out: &mut Vec<u8>, number: u32, wire_type: WireType) {
    put_varint(out, tag(number, wire_type).into());
}

/// Appends a whole length-delimited record.
#[inline]
pub fn put_bytes(out: &mut Vec<u8>, number: u32, payload: &[u8]) {
    put_tag(out, number, WireType::LengthDelimited);
    put_varint(out, payload.len() as u64);
    out.extend_from_slice(payload);
}
