//! The insides of string literals, in both directions, eight bytes at a time.

use super::FaultKind;
use super::fault::{Outcome, fault};
use crate::wire::words::{HIGH, below, equal, put_short};

/// The eight bytes at `at`, with line feeds for those past the end.
#[inline(always)]
pub(super) fn word_at(bytes: &[u8], at: usize) -> u64 {
    #[cold]
    fn padded(tail: &[u8]) -> u64 {
        let mut word = [b'\n'; 8];
        word[..tail.len()].copy_from_slice(tail);
        u64::from_le_bytes(word)
    }
    let rest = &bytes[at..];
    rest.first_chunk()
        .map_or_else(|| padded(rest), |&word| u64::from_le_bytes(word))
}

/// Appends the bytes of `word` before the first mark, and returns how many there are.
#[inline(always)]
fn copy_unmarked(out: &mut Vec<u8>, word: u64, marks: u64) -> usize {
    let count = marks.trailing_zeros() as usize / 8;
    put_short(out, &word.to_le_bytes(), count);
    count
}

/// How each byte is written: up to four characters, and their count.
static ESCAPED: [([u8; 4], u8); 256] = {
    let mut table = [([0; 4], 0); 256];
    let mut at = 0;
    while at < 256 {
        let byte = at as u8;
        table[at] = match byte {
            b'\n' => (*b"\\n  ", 2),
            b'\r' => (*b"\\r  ", 2),
            b'\t' => (*b"\\t  ", 2),
            b'"' | b'\'' | b'\\' => ([b'\\', byte, 0, 0], 2),
            b' '..=b'~' => ([byte, 0, 0, 0], 1),
            _ => (
                [
                    b'\\',
                    b'0' + (byte >> 6),
                    b'0' + (byte >> 3 & 7),
                    b'0' + (byte & 7),
                ],
                4,
            ),
        };
        at += 1;
    }
    table
};

/// Appends `value`, escaped. With `keep_utf8`, its valid characters beyond ASCII stay as they are.
#[inline(always)]
pub(super) fn escape(out: &mut Vec<u8>, value: &[u8], keep_utf8: bool) {
    let is_plain =
        |&byte: &u8| (b' '..=b'~').contains(&byte) & !matches!(byte, b'"' | b'\'' | b'\\');
    let has_marks = |word: u64| {
        let quoting = equal(word, b'"') | equal(word, b'\'') | equal(word, b'\\');
        (word & HIGH) | below(word, b' ') | equal(word, 0x7f) | quoting != 0
    };
    let plain = match value.last_chunk() {
        Some(last) => {
            let mut words = value.as_chunks().0.iter().chain([last]);
            !words.any(|&word| has_marks(u64::from_le_bytes(word)))
        }
        None => value.iter().all(is_plain),
    };
    if plain {
        out.extend_from_slice(value);
    } else if keep_utf8 {
        escape_text(out, value);
    } else {
        escape_bytes::<false>(out, value);
    }
}

fn escape_text(out: &mut Vec<u8>, value: &[u8]) {
    for chunk in value.utf8_chunks() {
        escape_bytes::<true>(out, chunk.valid().as_bytes());
        escape_bytes::<false>(out, chunk.invalid());
    }
}

fn escape_bytes<const KEEP_HIGH: bool>(out: &mut Vec<u8>, value: &[u8]) {
    for block in value.chunks(32) {
        let (mut buffer, mut len) = ([0; 4 * 32 + 3], 0);
        for &byte in block {
            let kept = KEEP_HIGH && !byte.is_ascii();
            let (text, count) = if kept {
                ([byte; 4], 1)
            } else {
                ESCAPED[usize::from(byte)]
            };
            buffer[len % 128..][..4].copy_from_slice(&text);
            len += usize::from(count);
        }
        out.extend_from_slice(&buffer[..len]);
    }
}

/// Appends the value of the literal whose quote is at `start`, and returns the position after it.
/// Sets `raw` if an escape gave a byte beyond ASCII, which may not be UTF-8.
#[inline(always)]
pub(super) fn unescape(
    text: &[u8],
    start: usize,
    out: &mut Vec<u8>,
    raw: &mut bool,
    lenient: bool,
) -> Outcome<usize> {
    let quote = text[start];
    let mut at = start + 1;
    loop {
        let word = word_at(text, at);
        let marks = equal(word, quote) | equal(word, b'\\') | equal(word, b'\n');
        at += copy_unmarked(out, word, marks);
        if marks != 0 {
            match text.get(at) {
                Some(&byte) if byte == quote => return Ok(at + 1),
                Some(b'\\') => at = escapes(text, start, at, out, raw, lenient)?,
                _ => return Err(fault(FaultKind::Unterminated, start, &[])),
            }
        }
    }
}

/// Reads the run of escapes at `at`, and returns its end.
fn escapes(
    text: &[u8],
    start: usize,
    mut at: usize,
    out: &mut Vec<u8>,
    raw: &mut bool,
    lenient: bool,
) -> Outcome<usize> {
    while let [b'\\', rest @ ..] = &text[at..] {
        let (byte, len) = match *rest {
            [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 3) << 6 | (b & 7) << 3 | c & 7, 3)
            }
            [b'n', ..] => (b'\n', 1),
            [b'r', ..] => (b'\r', 1),
            [b't', ..] => (b'\t', 1),
            [byte @ (b'"' | b'\'' | b'\\'), ..] => (byte, 1),
            [b'?', ..] if !lenient => (b'?', 1),
            _ => {
                at += 1 + rare_escape(rest, out).ok_or_else(|| bad_escape(text, start, at))?;
                *raw = true;
                continue;
            }
        };
        out.push(byte);
        *raw |= !byte.is_ascii();
        at += 1 + len;
    }
    Ok(at)
}

/// Appends the value of the escape whose backslash precedes `rest`; returns how much it took.
fn rare_escape(rest: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let number = |skip: usize, most: usize, radix: u32| {
        let digits = rest[skip..].iter().take(most);
        let digits = digits.map_while(|&digit| char::from(digit).to_digit(radix));
        digits.fold((0, skip), |(sum, len), digit| {
            (sum * radix + digit, len + 1)
        })
    };
    let (value, len) = match *rest.first()? {
        b'a' => (7, 1),
        b'b' => (8, 1),
        b'v' => (11, 1),
        b'f' => (12, 1),
        b'0'..=b'7' => number(0, 3, 8),
        b'x' => Some(number(1, 2, 16)).filter(|&(_, len)| len > 1)?,
        letter @ (b'u' | b'U') => {
            let count = if letter == b'u' { 4 } else { 8 };
            let (code, len) = number(1, count, 16);
            let character = char::from_u32(code).filter(|_| len > count)?;
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(len);
        }
        // As in google's parser, any other backslash stands for itself: think of Windows paths.
        _ => (b'\\'.into(), 0),
    };
    out.push(value.try_into().ok()?);
    Some(len)
}

/// A missing quote comes first in the text, so it is the fault to report if there are both.
#[cold]
fn bad_escape(text: &[u8], start: usize, at: usize) -> Box<super::TextFault> {
    let mut line = text[at..].iter().take_while(|&&byte| byte != b'\n');
    while let Some(&byte) = line.next() {
        if byte == text[start] {
            return fault(FaultKind::Escape, at, &[]);
        } else if byte == b'\\' && line.next().is_none() {
            break;
        }
    }
    fault(FaultKind::Unterminated, start, &[])
}
