//! The strings that stand for Timestamp, Duration and FieldMask.
//!
//! Each function gives None for a value that has no counterpart.

use std::ops::RangeInclusive;

use chrono::{DateTime, Datelike, NaiveDate, Timelike};

/// The years 1 to 9999.
pub const TIMESTAMP_SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// 10,000 years.
const MAX_DURATION: u64 = 315_576_000_000;
const BILLION: u32 = 1_000_000_000;

/// Appends the last `width` digits of `number`.
fn put_digits(out: &mut Vec<u8>, mut number: u32, width: usize) {
    let start = out.len();
    out.resize(start + width, 0);
    for digit in out[start..].iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
}

/// Appends the fewest of 0, 3, 6 and 9 decimals that hold `nanos`, and then `unit`.
fn with_fraction(mut text: Vec<u8>, nanos: u32, unit: u8) -> Vec<u8> {
    if nanos != 0 {
        text.push(b'.');
        put_digits(&mut text, nanos, 9);
        while text.ends_with(b"000") {
            text.truncate(text.len() - 3);
        }
    }
    text.push(unit);
    text
}

/// Text that is consumed from the front.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn take(&mut self, mark: &[u8]) -> bool {
        let rest = self.0.strip_prefix(mark);
        rest.inspect(|rest| self.0 = rest).is_some()
    }

    fn digits(&mut self) -> &'a [u8] {
        let count = self.0.iter().take_while(|b| b.is_ascii_digit()).count();
        let digits;
        (digits, self.0) = self.0.split_at(count);
        digits
    }

    /// A number of `widths` digits, and then `mark`.
    fn number(&mut self, widths: RangeInclusive<usize>, mark: &[u8]) -> Option<u64> {
        let digits = self.digits();
        (widths.contains(&digits.len()) && self.take(mark)).then(|| scaled(digits, digits.len()))
    }

    fn decimals(&mut self) -> &'a [u8] {
        if self.take(b".") { self.digits() } else { b"" }
    }

    fn sign(&mut self) -> Option<i64> {
        (self.take(b"+").then_some(1)).or_else(|| self.take(b"-").then_some(-1))
    }
}

/// The value of `digits`, cut or filled with zeros to `width`.
fn scaled(digits: &[u8], width: usize) -> u64 {
    let digit = |at| digits.get(at).map_or(0, |d: &u8| u64::from(d - b'0'));
    (0..width).fold(0, |value, at| value * 10 + digit(at))
}

/// A valid Timestamp's parts, from the year to the second.
pub fn calendar(seconds: i64, nanos: i64) -> Option<[i32; 6]> {
    (TIMESTAMP_SECONDS.contains(&seconds) && (0..BILLION.into()).contains(&nanos)).then_some(())?;
    let at = DateTime::from_timestamp(seconds, 0)?.naive_utc();
    let year = at.year() as u32;
    Some(
        [
            year,
            at.month(),
            at.day(),
            at.hour(),
            at.minute(),
            at.second(),
        ]
        .map(|part| part as i32),
    )
}

pub fn print_timestamp(seconds: i64, nanos: i64) -> Option<Vec<u8>> {
    let [year, others @ ..] = calendar(seconds, nanos)?;
    let mut text = Vec::with_capacity(32);
    put_digits(&mut text, year as u32, 4);
    for (mark, part) in b"--T::".iter().zip(others) {
        text.push(*mark);
        put_digits(&mut text, part as u32, 2);
    }
    Some(with_fraction(text, nanos as u32, b'Z'))
}

pub fn parse_timestamp(text: &[u8]) -> Option<(i64, i64)> {
    let mut rest = Rest(text);
    let year = rest.number(4..=4, b"-").filter(|&year| year > 0)?;
    let mut part = |mark| rest.number(1..=2, mark).map(|n| n as u32);
    let date = NaiveDate::from_ymd_opt(year as i32, part(b"-")?, part(b"T")?)?;
    let moment = date.and_hms_opt(part(b":")?, part(b":")?, part(b"")?)?;
    let decimals = rest.decimals();
    let mut seconds = moment.and_utc().timestamp();
    if !rest.take(b"Z") {
        let sign = rest.sign()?;
        let hours = rest.number(1..=2, b":").filter(|&n| n < 24)?;
        let minutes = rest.number(2..=2, b"").filter(|&n| n < 60)?;
        seconds -= sign * 60 * (hours * 60 + minutes) as i64;
    }
    let valid = rest.0.is_empty() && decimals.len() <= 9 && TIMESTAMP_SECONDS.contains(&seconds);
    valid.then(|| (seconds, scaled(decimals, 9) as i64))
}

pub fn is_duration(seconds: i64, nanos: i64) -> bool {
    let agree = seconds.signum() * nanos.signum() >= 0;
    agree && seconds.unsigned_abs() <= MAX_DURATION && nanos.unsigned_abs() < BILLION.into()
}

pub fn print_duration(seconds: i64, nanos: i64) -> Option<Vec<u8>> {
    is_duration(seconds, nanos).then_some(())?;
    let mut text = Vec::with_capacity(32);
    text.extend((seconds < 0 || nanos < 0).then_some(b'-'));
    text.extend_from_slice(itoa::Buffer::new().format(seconds.abs()).as_bytes());
    Some(with_fraction(text, nanos.unsigned_abs() as u32, b's'))
}

/// Rounds to a nanosecond.
pub fn parse_duration(text: &[u8]) -> Option<(i64, i64)> {
    let mut rest = Rest(text);
    let sign = rest.sign().unwrap_or(1);
    while let [b'0', b'0'..=b'9', ..] = rest.0 {
        rest.take(b"0");
    }
    let whole = rest.number(1..=18, b"")?;
    let nanos = (scaled(rest.decimals(), 10) + 5) / 10;
    let billion = u64::from(BILLION);
    let (seconds, nanos) = (whole + nanos / billion, nanos % billion);
    let valid = rest.0 == b"s" && seconds <= MAX_DURATION;
    valid.then_some((sign * seconds as i64, sign * nanos as i64))
}

/// Appends a FieldMask's path in lowerCamelCase.
pub(super) fn print_path(path: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut bytes = path.iter().copied();
    while let Some(byte) = bytes.next() {
        out.push(match byte {
            b'A'..=b'Z' | b',' => return None,
            b'_' => (bytes.next().filter(u8::is_ascii_lowercase)?).to_ascii_uppercase(),
            _ => byte,
        });
    }
    Some(())
}

/// Appends a FieldMask's path in snake_case.
pub(super) fn parse_path(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    for &byte in text {
        match byte {
            b'_' => return None,
            b'A'..=b'Z' => out.extend([b'_', byte.to_ascii_lowercase()]),
            _ => out.push(byte),
        }
    }
    Some(())
}
