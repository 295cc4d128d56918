//! Tags, varints and packed arrays: the one place that imports `prost::encoding`.
//!
//! A *tag* is a field number and a wire type in one varint. A *record* is a tag and its value.

mod cursor;
pub mod packed;
mod reader;
mod simd;
pub(crate) mod words;
mod writer;

pub use cursor::Cursor;
pub use prost::encoding::{MAX_TAG as MAX_FIELD_NUMBER, WireType};
pub use reader::{Malformed, Reader, Value, records};
pub use simd::prefetch;
pub(crate) use simd::{at_least, is_ascii_within, widest};
pub use writer::{Mark, SHARED_FROM, Writer, put_bytes, put_tag, put_varint, varint_len};

/// The longest payload of a length-delimited record.
pub const MAX_LENGTH: usize = i32::MAX as usize;

#[inline]
pub const fn tag(number: u32, wire_type: WireType) -> u32 {
    number << 3 | wire_type as u32
}

#[inline]
pub const fn zigzag_encode(n: i64) -> u64 {
    ((n << 1) ^ (n >> 63)) as u64
}

#[inline]
pub const fn zigzag_decode(n: u64) -> i64 {
    (n >> 1) as i64 ^ -((n & 1) as i64)
}

/// The bytes as text, if they are UTF-8.
#[inline]
pub fn utf8(bytes: &[u8]) -> Option<&str> {
    simdutf8::basic::from_utf8(bytes).ok()
}
