//! What a column of strings or bytes can stand for: itself, an enum's names, or whole messages.

use super::Work;
use super::slots::Spans;
use crate::columns::layout::{Rows, between, checked_total};
use crate::columns::{Fault, Outcome, Strings};
use crate::decode::{DEFAULT_MAX_DEPTH, Valid, validate};
use crate::encode::{Normaliser, Order};
use crate::schema::{Field, Kind, MessageType};
use crate::transcode::json::{self, FaultKind, JsonFault, ParseOptions, Step};
use crate::wire;

const NOT_UTF8: &str = "the value is not UTF-8";

pub fn strings<'a>(
    field: &Field,
    strings: &Strings<'a>,
    rows: &Rows,
    work: &mut Work<'_>,
) -> Outcome<Spans<'a>> {
    let borrowed = |bytes: &'a [u8], ranges| Spans {
        bytes: bytes.into(),
        ranges,
    };
    let spans = match *strings {
        Strings::Short(offsets, bytes) => borrowed(bytes, between(offsets, rows)),
        Strings::Long(offsets, bytes) => borrowed(bytes, between(offsets, rows)),
        Strings::Fixed(width, bytes) => {
            borrowed(bytes, rows.map(|row| row * width..(row + 1) * width))
        }
        Strings::Views(..) => rewritten(strings, rows, work, |value, out, _| {
            out.extend_from_slice(value);
            Ok(())
        })?,
    };
    let total = checked_total(&spans.ranges, spans.bytes.len());
    work.require(total)?;
    if field.kind == Kind::String
        && !is_one_text(&spans, total)
        && let Some(at) = (0..rows.len()).find(|&at| wire::utf8(spans.get(at)).is_none())
    {
        return Err(Fault::new(NOT_UTF8).in_row(at));
    }
    Ok(spans)
}

/// Whether the spans lie close together in one valid text, and cut none of its characters.
fn is_one_text(Spans { bytes, ranges }: &Spans<'_>, total: usize) -> bool {
    let (start, end) = (ranges.iter()).fold((usize::MAX, 0), |(start, end), range| {
        (start.min(range.start), end.max(range.end))
    });
    let Some(all) = bytes.get(start..end).filter(|all| all.len() / 4 <= total) else {
        return false;
    };
    let cuts = |at: usize| all.get(at - start).is_some_and(|&byte| byte & 0xc0 == 0x80);
    all.is_ascii()
        || wire::utf8(all).is_some()
            && !ranges
                .iter()
                .any(|range| cuts(range.start) | cuts(range.end))
}

/// The wire forms of an enum's values, from their names or their digits.
pub fn numbers(field: &Field, names: &Strings<'_>, rows: &Rows) -> Outcome<Vec<u64>> {
    let number = |(at, name): (usize, &[u8])| {
        let named = field.enum_type().and_then(|values| values.number(name));
        let number = named.or_else(|| wire::utf8(name)?.parse().ok());
        number
            .map(|number| i64::from(number) as u64)
            .ok_or_else(|| {
                let shown = name[..name.len().min(80)].escape_ascii();
                Fault::new(format!("the enum has no value \"{shown}\"")).in_row(at)
            })
    };
    rows.map(|row| names.get(row))
        .into_iter()
        .enumerate()
        .map(number)
        .collect()
}

pub fn serialized(
    field: &Field,
    messages: &Strings<'_>,
    rows: &Rows,
    work: &mut Work<'_>,
) -> Outcome<Spans<'static>> {
    let of = field.message().expect("it is a message");
    rewritten(messages, rows, work, |data, out, _| {
        normalise(of, data, out)
    })
}

pub fn json(
    field: &Field,
    texts: &Strings<'_>,
    rows: &Rows,
    work: &mut Work<'_>,
) -> Outcome<Spans<'static>> {
    let of = field.message().expect("it is a message");
    let options = ParseOptions {
        ignore_unknown: false,
        lenient: false,
        max_depth: DEFAULT_MAX_DEPTH + 1,
        track: false,
    };
    rewritten(texts, rows, work, |text, out, work| {
        let text = wire::utf8(text).ok_or_else(|| Fault::new(NOT_UTF8))?;
        let parsed = json::parse(of, text, &options, work.types);
        normalise(
            of,
            &parsed.map_err(|fault| not_json(of, &fault))?.bytes,
            out,
        )
    })
}

#[cold]
fn not_json(of: &MessageType, fault: &JsonFault) -> Box<Fault> {
    let JsonFault {
        kind,
        offset,
        detail,
        steps,
        ..
    } = fault;
    let why = match kind {
        FaultKind::TypeUrl => format!("the type {detail:?} is not known; load its schema"),
        FaultKind::Field => format!("there is no such field ({detail})"),
        _ => format!("wrong {} {detail}", kind.name().replace('_', " ")),
    };
    let (name, why) = (&of.full_name, why.trim_end());
    let fault = Fault::new(format!(
        "the text is not the JSON of {name}, at byte {offset}: {why}"
    ));
    steps.iter().fold(fault, |fault, step| match step {
        Step::Field(name) | Step::Key(name) => fault.inside(name),
        Step::Index(index) => fault.inside(format_args!("[{index}]")),
    })
}

/// What `write` appends for each value.
fn rewritten(
    strings: &Strings<'_>,
    rows: &Rows,
    work: &mut Work<'_>,
    write: impl Fn(&[u8], &mut Vec<u8>, &mut Work<'_>) -> Outcome,
) -> Outcome<Spans<'static>> {
    let values = rows.map(|row| strings.get(row));
    let total: usize = values.iter().map(|value| value.len()).sum();
    work.prefer(total)?;
    let mut bytes = Vec::with_capacity(total.min(super::STRETCH_BYTES));
    let mut ranges = Vec::with_capacity(values.len());
    for (at, value) in values.into_iter().enumerate() {
        let start = bytes.len();
        write(value, &mut bytes, work).map_err(|fault| fault.in_row(at))?;
        work.require(bytes.len())?;
        ranges.push(start..bytes.len());
    }
    Ok(Spans {
        bytes: bytes.into(),
        ranges,
    })
}

fn normalise(of: &MessageType, data: &[u8], out: &mut Vec<u8>) -> Outcome {
    let report = &validate(of, data, usize::MAX).map_err(Fault::new)?;
    if report.is_normal() && !(Valid { data, report }).may_be_unsorted(of) {
        out.extend_from_slice(data);
        return Ok(());
    }
    let mut normaliser = Normaliser::new(Order::Deterministic, data.len());
    normaliser.message(Valid { data, report }, of, &[data]);
    normaliser.out.drain(|piece| out.extend_from_slice(piece));
    match normaliser.complete {
        true => Ok(()),
        false => Err(Fault::new("the message lacks a required field")),
    }
}
