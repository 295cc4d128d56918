//! JSON's grammar, read one piece at a time.

use std::borrow::Cow;
use std::collections::HashMap;

use super::FaultKind;
use super::fault::{Outcome, fail};
use super::source::{Numeral, Source};
use crate::stack::descend_at;
use crate::wire::words::{HIGH, below, equal, splat};

/// How many bytes at the start stand for themselves in a JSON string, which holds only printable
/// ASCII if `ASCII`.
#[inline(always)]
pub(super) fn plain_run<const ASCII: bool>(bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(&chunk) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(chunk);
        // Flipping bit 1 puts the quote right after the control characters.
        let mut marks = below(word ^ splat(2), 0x21) | equal(word, b'\\');
        if ASCII {
            // A carry can only mark bytes after the first true match.
            marks |= (word | word.wrapping_add(splat(1))) & HIGH;
        }
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    let plain = |&&b: &&u8| b >= b' ' && b != b'"' && b != b'\\' && !(ASCII && b > b'~');
    at + bytes[at..].iter().take_while(plain).count()
}

/// A position in UTF-8 text. Between calls, it rests on the first byte of a token.
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    /// For each skipped object, by its position: where the value of its "@type" is.
    type_urls: HashMap<usize, usize>,
    /// Whether a string may hold an escape such as `\ud83d` with no partner, which is dropped.
    lone_surrogates: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scanner = Self {
            text: text.as_bytes(),
            at: 0,
            type_urls: HashMap::new(),
            lone_surrogates: false,
        };
        scanner.move_to(0);
        scanner
    }

    #[inline(always)]
    fn move_to(&mut self, mut at: usize) {
        while let Some(&byte) = self.text.get(at)
            && byte <= b' '
            && matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
        {
            at += 1;
            // Indentation is most of a typical text.
            while let Some(&chunk) = self.text[at..].first_chunk() {
                let others = u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
                at += others.trailing_zeros() as usize / 8;
                if others != 0 {
                    break;
                }
            }
        }
        self.at = at;
    }

    #[inline(always)]
    fn take<const N: usize>(&mut self, token: &[u8; N]) -> bool {
        let found = self.text[self.at..].first_chunk() == Some(token);
        if found {
            self.move_to(self.at + N);
        }
        found
    }

    #[inline(always)]
    fn expect<const N: usize>(&mut self, token: &[u8; N], kind: FaultKind) -> Outcome {
        match self.take(token) {
            true => Ok(()),
            false => fail(kind, self.at),
        }
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> Outcome<Vec<u8>> {
        let mut content = Vec::new();
        let mut at = self.at + 1;
        loop {
            let len = plain_run::<false>(&self.text[at..]);
            content.extend_from_slice(&self.text[at..at + len]);
            at += len;
            match self.text.get(at) {
                Some(b'"') => break,
                Some(b'\\') => {}
                _ => return fail(FaultKind::OpenString, at),
            }
            let Some((character, len)) = escape(&self.text[at..]) else {
                if self.lone_surrogates && code_unit(&self.text[at..]).is_some() {
                    at += 6;
                    continue;
                }
                return fail(FaultKind::Escape, at);
            };
            content.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            at += len;
        }
        self.move_to(at + 1);
        Ok(content)
    }

    /// Checks and passes a value whose brackets nest at most `levels` deep.
    fn skip(&mut self, levels: usize) -> Outcome {
        let start = self.at;
        match self.peek() {
            Some(b'{' | b'[') if levels == 0 => return fail(FaultKind::Depth, start),
            Some(b'{') => {
                let mut more = self.open_object()?;
                while more {
                    if *self.key()? == *b"@type" {
                        self.type_urls.entry(start).or_insert(self.at);
                    }
                    descend_at(levels, || self.skip(levels - 1))?;
                    more = self.next_member()?;
                }
            }
            Some(b'[') => {
                let mut more = self.open_list()?;
                while more {
                    descend_at(levels, || self.skip(levels - 1))?;
                    more = self.next_element()?;
                }
            }
            Some(b'"') => drop(self.string(FaultKind::Value)?),
            _ if self.take(b"true") || self.take(b"false") || self.take(b"null") => {}
            _ if self.not_finite().is_some() => {}
            _ => self.number(FaultKind::Value).map(drop)?,
        }
        Ok(())
    }
}

impl<'a> Source for Scanner<'a> {
    type Text = Cow<'a, [u8]>;

    #[inline(always)]
    fn at(&self) -> usize {
        self.at
    }

    fn seek(&mut self, at: usize) {
        self.at = at;
    }

    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline(always)]
    fn null(&mut self) -> bool {
        self.take(b"null")
    }

    #[inline(always)]
    fn bool(&mut self) -> Option<bool> {
        match self.take(b"true") {
            true => Some(true),
            false => self.take(b"false").then_some(false),
        }
    }

    #[inline(always)]
    fn open_object(&mut self) -> Outcome<bool> {
        self.expect(b"{", FaultKind::Object)?;
        Ok(!self.take(b"}"))
    }

    #[inline(always)]
    fn key(&mut self) -> Outcome<Cow<'a, [u8]>> {
        let key = self.string(FaultKind::Key)?;
        if !self.take(b": ") {
            self.expect(b":", FaultKind::Colon)?;
        }
        Ok(key)
    }

    #[inline(always)]
    fn next_member(&mut self) -> Outcome<bool> {
        Ok(self.take(b",") || self.expect(b"}", FaultKind::ObjectEnd).map(|()| false)?)
    }

    #[inline(always)]
    fn open_list(&mut self) -> Outcome<bool> {
        self.expect(b"[", FaultKind::List)?;
        Ok(!self.take(b"]"))
    }

    #[inline(always)]
    fn next_element(&mut self) -> Outcome<bool> {
        Ok(self.take(b",") || self.expect(b"]", FaultKind::ListEnd).map(|()| false)?)
    }

    /// The longest number that starts here.
    #[inline]
    fn number(&mut self, kind: FaultKind) -> Outcome<Numeral<'_>> {
        let (text, start) = (self.text, self.at);
        // Where the digits at `from` end, if there are any.
        let digits = |from: usize| {
            let count = text[from..].iter().take_while(|b| b.is_ascii_digit());
            Some(from + count.count()).filter(|&end| end > from)
        };
        let first = start + usize::from(self.peek() == Some(b'-'));
        let Some(mut end) = digits(first) else {
            return fail(kind, start);
        };
        if text[first] == b'0' {
            end = first + 1;
        }
        if text.get(end) == Some(&b'.') {
            end = digits(end + 1).unwrap_or(end);
        }
        if let Some(b'e' | b'E') = text.get(end) {
            let signed = matches!(text.get(end + 1), Some(b'+' | b'-'));
            end = digits(end + 1 + usize::from(signed)).unwrap_or(end);
        }
        self.move_to(end);
        Ok(Numeral::Text(&text[start..end]))
    }

    /// One of the three words that Python's json module writes for a number that is not finite.
    fn not_finite(&mut self) -> Option<f64> {
        if self.take(b"NaN") {
            Some(f64::NAN)
        } else if self.take(b"Infinity") {
            Some(f64::INFINITY)
        } else {
            self.take(b"-Infinity").then_some(f64::NEG_INFINITY)
        }
    }

    #[inline(always)]
    fn string(&mut self, kind: FaultKind) -> Outcome<Cow<'a, [u8]>> {
        let Some((b'"', rest)) = self.text[self.at..].split_first() else {
            return fail(kind, self.at);
        };
        let len = plain_run::<false>(rest);
        if rest.get(len) != Some(&b'"') {
            return self.escaped_string().map(Cow::Owned);
        }
        self.move_to(self.at + len + 2);
        Ok(Cow::Borrowed(&rest[..len]))
    }

    fn pass(&mut self, levels: usize, lenient: bool) -> Outcome {
        self.lone_surrogates = lenient;
        self.skip(levels)?;
        self.lone_surrogates = false;
        Ok(())
    }

    fn scalar_at(&mut self, start: usize) -> Option<Cow<'_, str>> {
        self.at = start;
        self.skip(0).ok()?;
        crate::wire::utf8(&self.text[start..self.at]).map(Cow::Borrowed)
    }

    fn empty_object(&mut self) -> Outcome<bool> {
        let start = self.at;
        let more = self.open_object()?;
        if more {
            self.at = start;
        }
        Ok(!more)
    }

    fn type_url(&mut self, levels: usize, lenient: bool) -> Outcome<(usize, Self::Text)> {
        let start = self.at;
        self.open_object()?;
        if *self.key()? != *b"@type" {
            // One look ahead finds the type of every Any inside this one too.
            if !self.type_urls.contains_key(&start) {
                self.at = start;
                self.pass(levels, lenient)?;
            }
            match self.type_urls.get(&start) {
                Some(&position) => self.at = position,
                None => return fail(FaultKind::NoType, start),
            }
        }
        let found = (self.at, self.string(FaultKind::String)?);
        self.at = start;
        Ok(found)
    }

    #[cold]
    fn is_new_key(&mut self, object: usize, start: usize, key: &[u8]) -> Outcome<bool> {
        let value = std::mem::replace(&mut self.at, object);
        self.open_object()?;
        while self.at < start {
            if *self.key()? == *key {
                return Ok(false);
            }
            // These members have been read, so their depth has been checked.
            self.pass(usize::MAX, true)?;
            self.next_member()?;
        }
        self.at = value;
        Ok(true)
    }

    fn end(&self) -> Outcome {
        self.peek()
            .map_or(Ok(()), |_| fail(FaultKind::End, self.at))
    }
}

/// The number in the `\u` escape that starts `text`.
fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.get(..6)?.strip_prefix(b"\\u")?;
    let add = |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
    digits.iter().try_fold(0, add)
}

/// The character and the length of the escape that starts `text`.
fn escape(text: &[u8]) -> Option<(char, usize)> {
    let character = match *text.get(1)? {
        literal @ (b'"' | b'\\' | b'/') => literal.into(),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let units = [0, 6]
                .into_iter()
                .map_while(|at| code_unit(text.get(at..)?));
            let character = char::decode_utf16(units).next()?.ok()?;
            return Some((character, 6 * character.len_utf16()));
        }
    };
    Some((character, 2))
}
