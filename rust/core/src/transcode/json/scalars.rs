//! Reads the JSON value of a number, a bool or an enum, as the bits of its wire form.

use super::FaultKind;
use super::fault::{Outcome, fail, fail_with};
use super::source::{Numeral, Source};
use crate::schema::json_layout::is_null_value;
use crate::schema::{EnumType, Field, Kind};
use crate::wire;

/// The next value, or None for an unknown enum name that is to be ignored.
#[inline]
pub(super) fn read(
    source: &mut impl Source,
    field: &Field,
    ignore_unknown: bool,
) -> Outcome<Option<u64>> {
    if let Some(of) = field.enum_type() {
        if source.peek() == Some(b'n') && is_null_value(field) && source.null() {
            return Ok(Some(0));
        }
        return enum_value(source, of, ignore_unknown);
    }
    let (start, kind) = (source.at(), field.kind);
    let is_float = matches!(kind, Kind::Float | Kind::Double);
    let expected = if is_float {
        FaultKind::Number
    } else {
        FaultKind::Integer
    };
    let convert = |numeral: Numeral<'_>| match is_float {
        true => float(numeral, kind, start),
        false => integer(numeral, kind, start),
    };
    Ok(Some(match kind {
        Kind::Bool => (source.bool())
            .map_or_else(|| fail(FaultKind::Bool, start), Ok)?
            .into(),
        _ if source.peek() == Some(b'"') => convert(Numeral::Text(&source.string(expected)?))?,
        _ => convert(source.number(expected)?)?,
    }))
}

/// What `Types::respell` calls a number, a bool or an enum.
pub(super) fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Float => "float",
        Kind::Double => "double",
        Kind::Enum => "enum",
        Kind::Bool => "bool",
        _ => "integer",
    }
}

/// A map's key that is not a string.
pub(super) fn map_key(text: &[u8], kind: Kind, start: usize) -> Outcome<u64> {
    match (kind, text) {
        (Kind::Bool, b"true") => Ok(1),
        (Kind::Bool, b"false") => Ok(0),
        (Kind::Bool, _) => fail(FaultKind::BoolKey, start),
        _ => integer(Numeral::Text(text), kind, start),
    }
}

/// The value of a sign and up to 38 digits, after any number of zeros.
#[inline]
fn whole(text: &[u8]) -> Option<i128> {
    let (sign, mut digits) = match text {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    while digits.len() > 38 && digits[0] == b'0' {
        digits = &digits[1..];
    }
    if !(1..=38).contains(&digits.len()) || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let (head, tail) = digits.split_at(digits.len().min(19));
    let head = head.iter().fold(0, |n, d| n * 10 + u64::from(d - b'0'));
    let push = |n: i128, d: &u8| n * 10 + i128::from(d - b'0');
    Some(sign * tail.iter().fold(head.into(), push))
}

/// The value of a decimal number. Between quotes, one may have a plus sign or leading zeros.
#[inline]
fn decimal(text: &[u8]) -> Option<f64> {
    // `parse` also takes words such as "inf", none of which ends with a digit or a point.
    let number = matches!(text.last()?, b'0'..=b'9' | b'.');
    wire::utf8(text).filter(|_| number)?.parse().ok()
}

#[inline]
pub(super) fn integer(numeral: Numeral<'_>, kind: Kind, start: usize) -> Outcome<u64> {
    // The cast saturates, which leaves a huge value out of every range.
    let exactly = |n: f64| (n.trunc() == n).then_some(n as i128);
    let value = match numeral {
        Numeral::Text(text) => whole(text).or_else(|| exactly(decimal(text)?)),
        Numeral::Whole(value) => Some(value),
        Numeral::Real(value) => exactly(value),
    };
    let Some(value) = value else {
        return fail(FaultKind::Integer, start);
    };
    let (name, bits) = match kind {
        Kind::UInt32 | Kind::Fixed32 => ("uint32", u32::try_from(value).map(u64::from)),
        Kind::UInt64 | Kind::Fixed64 => ("uint64", u64::try_from(value)),
        Kind::Int64 | Kind::SInt64 | Kind::SFixed64 => {
            ("int64", i64::try_from(value).map(|n| kind.signed_bits(n)))
        }
        _ => (
            "int32",
            i32::try_from(value).map(|n| kind.signed_bits(n.into())),
        ),
    };
    bits.or_else(|_| fail_with(FaultKind::Range, start, name))
}

#[inline]
pub(super) fn float(numeral: Numeral<'_>, kind: Kind, start: usize) -> Outcome<u64> {
    let (finite, text): (_, &[u8]) = match numeral {
        Numeral::Text(text) => (decimal(text), text),
        Numeral::Whole(value) => (Some(value as f64), b""),
        Numeral::Real(value) => (Some(value), b""),
    };
    let Some(value) = finite.or_else(|| not_finite(text)) else {
        return fail(FaultKind::Number, start);
    };
    let narrow = value as f32;
    let (name, bits, is_finite) = match kind {
        Kind::Float => ("float", narrow.to_bits().into(), narrow.is_finite()),
        _ => ("double", value.to_bits(), value.is_finite()),
    };
    if finite.is_some() && !is_finite {
        return fail_with(FaultKind::Range, start, name);
    }
    Ok(bits)
}

/// "NaN", or "inf" or "infinity" with any sign and in any case.
fn not_finite(text: &[u8]) -> Option<f64> {
    let value: f64 = wire::utf8(text)?.parse().ok()?;
    (value.is_infinite() || text == b"NaN").then_some(value)
}

fn enum_value(
    source: &mut impl Source,
    of: &EnumType,
    ignore_unknown: bool,
) -> Outcome<Option<u64>> {
    let start = source.at();
    let bits = if source.peek() == Some(b'"') {
        let name = source.string(FaultKind::Enum)?;
        match of.json_number(&name) {
            Some(number) => return Ok(Some(number as u64)),
            None if whole(&name).is_some() => integer(Numeral::Text(&name), Kind::Enum, start)?,
            None if ignore_unknown => return Ok(None),
            None => return fail_with(FaultKind::EnumName, start, &of.full_name),
        }
    } else {
        integer(source.number(FaultKind::Enum)?, Kind::Enum, start)?
    };
    match of.accepts(bits as i32) {
        true => Ok(Some(bits)),
        false => fail_with(FaultKind::EnumNumber, start, &of.full_name),
    }
}
