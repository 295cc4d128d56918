//! What JSON makes of each part of a message, whether it ends up as text or as Python's values.

use std::borrow::Cow;

pub use itoa::Buffer as Digits;

use super::fault::{Outcome, fail, fail_with, or_fail};
pub use super::strings::{calendar, is_duration};
use super::{FaultKind, PrintOptions, Step, base64, strings};
use crate::decode::{DEFAULT_MAX_DEPTH, Run, Valid, runs, validate};
use crate::encode::normalised;
pub use crate::schema::json_layout::Form;
use crate::schema::json_layout::{Layout, is_null_value};
use crate::schema::{Field, Kind, MessageType};
use crate::wire::{self, Value};

/// An Any's payload is opaque to the binary parser, whose limit on nesting never saw it.
const MAX_ANY_DEPTH: usize = 100;

/// A number's zero, and the empty string.
pub const ZERO: Value<'static> = Value::Varint(0);

/// A value that is neither a list nor an object. An integer says whether it goes in quotes.
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Signed(i64, bool),
    Unsigned(u64, bool),
    Double(f64),
    Float(f32),
    /// Not yet known to be UTF-8.
    Text(&'a [u8]),
    Base64(&'a [u8]),
}

#[inline(always)]
pub fn scalar<'a>(field: &'a Field, value: Value<'a>, options: &PrintOptions<'_>) -> Scalar<'a> {
    let (kind, bits) = (field.kind, value.number());
    let quoted = |size: u64| !options.bare_int64 || size as f64 as u128 != size.into();
    match kind {
        Kind::String => Scalar::Text(value.bytes()),
        Kind::Bytes => Scalar::Base64(value.bytes()),
        Kind::Bool => Scalar::Bool(bits != 0),
        Kind::Double => match f64::from_bits(bits) {
            finite if finite.is_finite() => Scalar::Double(finite),
            other => not_finite(other),
        },
        Kind::Float => match f32::from_bits(bits as u32) {
            finite if finite.is_finite() => Scalar::Float(finite),
            other => not_finite(other.into()),
        },
        Kind::UInt64 | Kind::Fixed64 => Scalar::Unsigned(bits, quoted(bits)),
        Kind::Int64 | Kind::SInt64 | Kind::SFixed64 => {
            let value = kind.signed(bits);
            Scalar::Signed(value, quoted(value.unsigned_abs()))
        }
        Kind::Enum if !options.enum_numbers => {
            match field.enum_type().and_then(|of| of.json_name(bits as i32)) {
                _ if is_null_value(field) => Scalar::Null,
                Some(name) => Scalar::Text(name.as_bytes()),
                None => Scalar::Signed(kind.signed(bits), false),
            }
        }
        _ => Scalar::Signed(kind.signed(bits), false),
    }
}

fn not_finite(value: f64) -> Scalar<'static> {
    Scalar::Text(match value {
        f64::INFINITY => b"Infinity",
        f64::NEG_INFINITY => b"-Infinity",
        _ => b"NaN",
    })
}

/// Appends the text of a `Scalar::Base64`.
pub fn write_base64(data: &[u8], out: &mut Vec<u8>) {
    base64::encode(data, out);
}

/// The text of a map's key.
#[inline(always)]
pub fn map_key<'a>(kind: Kind, key: Value<'a>, digits: &'a mut Digits) -> &'a [u8] {
    match kind {
        Kind::String => key.bytes(),
        Kind::Bool if key.number() == 0 => b"false",
        Kind::Bool => b"true",
        Kind::UInt64 | Kind::Fixed64 => digits.format(key.number()).as_bytes(),
        kind => digits.format(kind.signed(key.number())).as_bytes(),
    }
}

/// The ordinary fields that a message in normal form lacks.
pub fn unset<'t>(of: &'t MessageType, data: &[u8]) -> impl Iterator<Item = &'t Field> {
    let mut present = runs(of, data).map(|run| run.field.number).peekable();
    (of.fields.iter()).filter(move |field| present.next_if_eq(&field.number).is_none())
}

#[inline(always)]
pub fn form(of: &MessageType) -> Form {
    Layout::of(of).form
}

/// What stands for a well-known type.
pub enum Stand<'t, 'a> {
    Null,
    Text(Vec<u8>),
    /// One of its fields.
    Field(Run<'t, 'a>),
    Unset(&'t Field),
    /// An Any's URL and payload.
    Packed(&'a str, &'a [u8]),
    /// An Any that holds nothing.
    Empty,
}

/// The values of fields 1 and 2 of a well-known type.
#[inline]
pub fn pair<'a>(of: &MessageType, data: &'a [u8]) -> [Value<'a>; 2] {
    let mut values = [ZERO; 2];
    for run in runs(of, data).filter(|run| !run.field.is_extension) {
        values[run.field.index] = run.first;
    }
    values
}

/// What stands for a wrapper, a Struct, a ListValue or a Value, be its number finite or not.
#[inline(always)]
pub fn content<'t, 'a>(form: Form, of: &'t MessageType, data: &'a [u8]) -> Stand<'t, 'a> {
    match runs(of, data).next() {
        Some(run) if !run.field.is_extension && run.field.kind != Kind::Enum => Stand::Field(run),
        _ if form == Form::Value => Stand::Null,
        _ => Stand::Unset(&of.fields[0]),
    }
}

/// What stands for a message, `depth` levels down, whose form is not `Object`.
#[inline(always)]
pub fn well_known<'t, 'a>(
    form: Form,
    of: &'t MessageType,
    data: &'a [u8],
    depth: usize,
) -> Outcome<Stand<'t, 'a>> {
    match form {
        Form::Timestamp => time(of, data, strings::print_timestamp, FaultKind::Timestamp),
        Form::Duration => time(of, data, strings::print_duration, FaultKind::Duration),
        Form::FieldMask => field_mask(of, data).map(Stand::Text),
        Form::Any => match pair(of, data).map(Value::bytes) {
            [[], []] => Ok(Stand::Empty),
            _ if depth > MAX_ANY_DEPTH => fail(FaultKind::Depth, 0),
            [url, payload] => {
                or_fail(wire::utf8(url), FaultKind::Utf8).map(|url| Stand::Packed(url, payload))
            }
        },
        Form::Value | Form::Bare | Form::Object => match content(form, of, data) {
            Stand::Field(run)
                if form == Form::Value
                    && run.field.kind == Kind::Double
                    && !f64::from_bits(run.first.number()).is_finite() =>
            {
                fail(FaultKind::NotFinite, 0)
            }
            stand => Ok(stand),
        },
    }
}

fn time<'t, 'a>(
    of: &MessageType,
    data: &[u8],
    print: fn(i64, i64) -> Option<Vec<u8>>,
    kind: FaultKind,
) -> Outcome<Stand<'t, 'a>> {
    let [seconds, nanos] = pair(of, data).map(Value::number);
    or_fail(print(seconds as i64, (nanos as i32).into()), kind).map(Stand::Text)
}

fn field_mask(of: &MessageType, data: &[u8]) -> Outcome<Vec<u8>> {
    let mut text = Vec::new();
    let paths = runs(of, data).find(|run| !run.field.is_extension);
    for path in paths.iter().flat_map(|run| run.values()) {
        let printed = strings::print_path(path.bytes(), &mut text);
        or_fail(printed, FaultKind::FieldMask)?;
        text.push(b',');
    }
    text.pop();
    Ok(text)
}

/// The full name of the type that an Any holds.
pub fn packed_name(url: &str) -> &str {
    super::type_name(url)
}

/// An Any's payload in normal form, if its type was `found`.
pub fn unpack<'t, 'a>(
    url: &str,
    found: Option<&'t MessageType>,
    payload: &'a [u8],
    options: &PrintOptions<'_>,
) -> Outcome<(&'t MessageType, Cow<'a, [u8]>)> {
    let Some(of) = found else {
        return fail_with(FaultKind::TypeUrl, 0, url);
    };
    let report = &validate(of, payload, DEFAULT_MAX_DEPTH).or_else(|error| {
        let text = format!("Error parsing message with type '{of:?}': {error}");
        fail_with(FaultKind::Payload, 0, &text)
    })?;
    let normal = normalised(of, payload, report, true);
    let valid = Valid {
        data: payload,
        report,
    };
    if options.whole_any
        && valid.may_have_unknown()
        && normalised(of, payload, report, false).len() < normal.len()
    {
        return fail_with(FaultKind::Field, 0, url);
    }
    Ok((of, normal))
}

/// The failure of a `Scalar::Text` that is not UTF-8.
pub fn not_utf8<T>() -> Outcome<T> {
    fail(FaultKind::Utf8, 0)
}

/// The step to the well-known type that an Any holds.
pub fn packed_step() -> Step {
    Step::Field("value".into())
}
