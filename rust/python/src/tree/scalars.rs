//! The objects that a message stores for its scalars.

use tfwire_core::schema::Kind;
use tfwire_core::wire::{self, Value};

use crate::ffi::{Bytes, Gil, Item, Obj, Res};

/// A conversion in hardware would set a signalling NaN's quiet bit, so NaNs are moved by hand.
#[inline]
pub fn widen(bits: u32) -> f64 {
    match f32::from_bits(bits) {
        value if !value.is_nan() => value.into(),
        _ => f64::from_bits(
            u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29,
        ),
    }
}

/// The inverse of `widen`, which rounds other values.
#[inline]
pub fn narrow(value: f64) -> u32 {
    let payload = (value.to_bits() >> 29) as u32 & 0x7f_ffff;
    match value.is_nan() && payload != 0 {
        true => u32::from(value.is_sign_negative()) << 31 | 0xff << 23 | payload,
        false => (value as f32).to_bits(),
    }
}

/// The number whose normal wire form is `bits`.
#[inline(always)]
pub fn from_bits(gil: Gil, kind: Kind, bits: u64) -> Res<Obj> {
    match kind {
        Kind::Double => Obj::float(gil, f64::from_bits(bits)),
        Kind::Float => Obj::float(gil, widen(bits as u32)),
        Kind::Bool => Ok(Obj::bool(gil, bits != 0)),
        Kind::UInt64 | Kind::Fixed64 => Obj::uint(gil, bits),
        _ => Obj::int(gil, kind.signed(bits)),
    }
}

/// The object for a payload. A string that is not UTF-8 is `bytes`, as in upb.
#[inline(always)]
pub fn from_payload(gil: Gil, kind: Kind, payload: &[u8]) -> Res<Obj> {
    #[inline(never)]
    fn uncached(gil: Gil, kind: Kind, payload: &[u8]) -> Res<Obj> {
        match (kind == Kind::String).then(|| wire::utf8(payload)) {
            Some(Some(text)) => Obj::str(gil, text),
            _ => Bytes::new(gil, payload).map(Obj::from),
        }
    }
    if kind == Kind::String
        && let Some(text) = Obj::short_ascii(gil, payload)?
    {
        return Ok(text);
    }
    uncached(gil, kind, payload)
}

/// The object for a value in normal form.
#[inline(always)]
pub fn from_wire(gil: Gil, kind: Kind, value: Value<'_>) -> Res<Obj> {
    match value {
        Value::Bytes(payload) => from_payload(gil, kind, payload),
        _ => from_bits(gil, kind, value.number()),
    }
}

/// The object for a string or bytes in a list or a map.
pub fn from_item(kind: Kind, item: Item<'_>) -> Res<Obj> {
    match item {
        Item::Object(object) => Ok(object),
        Item::Lazy(input, span) => from_payload(input.gil(), kind, input.part(span)),
    }
}

pub fn zero(gil: Gil, kind: Kind) -> Res<Obj> {
    from_wire(
        gil,
        kind,
        if kind.is_number() {
            Value::Varint(0)
        } else {
            Value::Bytes(&[])
        },
    )
}

/// The wire value of a stored object. Every number is given as a `Value::Varint` of its bits.
#[inline(always)]
pub fn to_wire(kind: Kind, stored: &Obj) -> Value<'_> {
    let value = match kind {
        Kind::String | Kind::Bytes => stored
            .text()
            .ok()
            .flatten()
            .or_else(|| stored.as_bytes())
            .map(Value::Bytes),
        Kind::Double => stored
            .as_float()
            .map(|value| Value::Varint(value.to_bits())),
        Kind::Float => stored
            .as_float()
            .map(|value| Value::Varint(narrow(value).into())),
        Kind::Bool => stored.as_bool().map(|value| Value::Varint(value.into())),
        _ => stored
            .as_int()
            .map(|value| Value::Varint(kind.signed_bits(value as i64))),
    };
    value.expect("a stored object fits its field")
}
