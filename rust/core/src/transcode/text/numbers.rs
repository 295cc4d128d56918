//! The values of number tokens. google's parser takes Python's spellings as well as C's.

use super::FaultKind;
use super::fault::{TextFault, fault};
use crate::schema::{Field, Kind};

/// The wire form of the value that `token` spells for a field of numbers, bools or enums.
#[inline(always)]
pub(super) fn bits(field: &Field, token: &[u8]) -> Option<u64> {
    match field.kind {
        Kind::Bool => match token {
            b"true" | b"True" | b"t" | b"1" => Some(1),
            b"false" | b"False" | b"f" | b"0" => Some(0),
            _ => None,
        },
        Kind::Double => float(token).map(f64::to_bits),
        Kind::Float => float(token).map(|value| (value as f32).to_bits().into()),
        Kind::Enum => {
            let values = field.enum_type()?;
            let numbered = || {
                i32::try_from(integer(token)?)
                    .ok()
                    .filter(|&n| values.accepts(n))
            };
            values
                .number(token)
                .or_else(numbered)
                .map(|number| number as u64)
        }
        kind => {
            let (low, high) = range(kind);
            let value = integer(token).filter(|value| (low..=high).contains(value))?;
            Some(kind.signed_bits(value as i64))
        }
    }
}

/// The fault for a token at `at` that `bits` refused.
#[cold]
pub(super) fn refusal(field: &Field, at: usize) -> Box<TextFault> {
    let (low, high) = range(field.kind);
    match (field.kind, field.enum_type()) {
        (_, Some(values)) => fault(FaultKind::Enum, at, &[&field.name, &values.full_name]),
        (Kind::Bool, _) => fault(FaultKind::Bool, at, &[&field.name]),
        (Kind::Double | Kind::Float, _) => fault(FaultKind::Float, at, &[&field.name]),
        _ => fault(
            FaultKind::Integer,
            at,
            &[&field.name, &low.to_string(), &high.to_string()],
        ),
    }
}

/// Whether some field could have `token` for its value.
pub(super) fn is_value(token: &[u8]) -> bool {
    token.first().is_some_and(|&first| first > b'9')
        || integer(token).is_some_and(|value| value >= i64::MIN.into())
        || float(token).is_some()
}

#[inline(always)]
fn range(kind: Kind) -> (i128, i128) {
    match kind {
        Kind::Int64 | Kind::SInt64 | Kind::SFixed64 => (i64::MIN.into(), i64::MAX.into()),
        Kind::UInt64 | Kind::Fixed64 => (0, u64::MAX.into()),
        Kind::UInt32 | Kind::Fixed32 => (0, u32::MAX.into()),
        _ => (i32::MIN.into(), i32::MAX.into()),
    }
}

fn is_octal(token: &[u8]) -> bool {
    matches!(
        token,
        [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..]
    )
}

/// The value of an integer whose magnitude fits 64 bits.
#[inline(always)]
pub(super) fn integer(token: &[u8]) -> Option<i128> {
    let (sign, digits) = match token {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] => (1, digits),
        digits => (1, digits),
    };
    let decimal = || {
        let add = |sum: u64, digit: &u8| {
            digit
                .is_ascii_digit()
                .then(|| sum * 10 + u64::from(digit - b'0'))
        };
        let short = matches!(digits, [b'0'] | [b'1'..=b'9', ..]) && digits.len() < 20;
        short.then(|| digits.iter().try_fold(0, add))?
    };
    Some(sign * i128::from(decimal().or_else(|| rare_magnitude(token, digits))?))
}

#[cold]
fn rare_magnitude(token: &[u8], unsigned: &[u8]) -> Option<u64> {
    let (radix, digits) = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'1'..=b'9', ..] => (10, unsigned),
        [b'0', ..] if is_octal(token) && !token.contains(&b'_') => (8, unsigned),
        // What is left to start with a zero is Python's zero, such as +00.
        [b'0', ..] if unsigned.iter().all(|digit| b"0_".contains(digit)) => (10, unsigned),
        _ => return None,
    };
    let digits = digits.strip_prefix(b"_").unwrap_or(digits);
    let mut sum = 0u64;
    for group in digits.split(|&byte| byte == b'_') {
        group.first()?;
        for &digit in group {
            let digit = char::from(digit).to_digit(radix)?;
            sum = sum.checked_mul(radix.into())?.checked_add(digit.into())?;
        }
    }
    Some(sum)
}

/// The value of a float, with or without C's suffix.
fn float(token: &[u8]) -> Option<f64> {
    let text = str::from_utf8(token).ok().filter(|_| !is_octal(token))?;
    text.parse().ok().or_else(|| {
        let text = text.strip_suffix(['f', 'F']).unwrap_or(text);
        without_underscores(text)?.parse().ok()
    })
}

/// Drops the underscores if each lies between two digits.
fn without_underscores(text: &str) -> Option<String> {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut places = text.match_indices('_');
    places
        .all(|(at, _)| is_digit(at.wrapping_sub(1)) && is_digit(at + 1))
        .then(|| text.replace('_', ""))
}
