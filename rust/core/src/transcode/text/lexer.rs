//! A cursor over the tokens of a text.

use super::FaultKind;
use super::escape::{unescape, word_at};
use super::fault::{Outcome, TextFault, fault};

/// Between calls, `pos` is at the start of a token or at the end of the text.
pub(super) struct Lexer<'a> {
    text: &'a str,
    pub pos: usize,
    lenient: bool,
}

// The classes of a byte.
/// Starts a name.
const WORD: u8 = 1;
/// Continues an identifier.
const IDENTIFIER: u8 = 2;
/// Continues a number.
const NUMBER: u8 = 4;
/// Belongs in an extension's name or a type URL.
const BRACKETED: u8 = 8;
/// May start white space or a comment.
const SPACE: u8 = 16;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'_' => {
                WORD | IDENTIFIER | NUMBER | BRACKETED
            }
            b'+' | b'-' => IDENTIFIER | NUMBER | BRACKETED,
            b'.' => NUMBER | BRACKETED,
            b'~' | b'!' | b'$' | b'%' | b'&' | b'('..=b'/' | b';' | b'=' => BRACKETED,
            b'\t'..=b'\r' | 0x1c..=b' ' | b'#' | 0x80.. => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, lenient: bool) -> Self {
        let mut lexer = Self {
            text,
            pos: 0,
            lenient,
        };
        lexer.advance(0);
        lexer
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token, or zero at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte(self.pos)
    }

    pub fn at_end(&self) -> bool {
        self.pos == self.text.len()
    }

    #[inline(always)]
    pub fn at_word(&self) -> bool {
        is(WORD, self.peek())
    }

    #[inline(always)]
    pub fn at_string(&self) -> bool {
        matches!(self.peek(), b'"' | b'\'')
    }

    #[cold]
    pub fn fault(&self, kind: FaultKind, names: &[&str]) -> Box<TextFault> {
        fault(kind, self.pos, names)
    }

    /// Steps over `len` bytes and the space after them.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        let mut at = self.pos + len;
        match self.byte(at) {
            b' ' => at += 1,
            b'\n' => at = self.after_indent(at + 1),
            _ => {}
        }
        self.pos = if is(SPACE, self.byte(at)) {
            self.after_space(at)
        } else {
            at
        };
    }

    #[inline(always)]
    fn after_indent(&self, mut at: usize) -> usize {
        loop {
            let others = word_at(self.text.as_bytes(), at) ^ u64::from_le_bytes([b' '; 8]);
            if others != 0 {
                return at + others.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
    }

    /// Skips comments and whatever Python takes for white space, no-break spaces included.
    #[inline(never)]
    fn after_space(&self, mut at: usize) -> usize {
        let line_end = if self.lenient { b'\n' } else { b'\r' };
        loop {
            at = match self.byte(at) {
                b' ' | b'\n' => self.after_indent(at + 1),
                b'\t'..=b'\r' | 0x1c..=0x1f => at + 1,
                b'#' => memchr::memchr2(b'\n', line_end, &self.text.as_bytes()[at..])
                    .map_or(self.text.len(), |len| at + len),
                0x80.. => match self.text[at..].chars().next() {
                    Some(space) if space.is_whitespace() => at + space.len_utf8(),
                    _ => return at,
                },
                _ => return at,
            };
        }
    }

    /// Steps over `symbol` if it is next.
    #[inline(always)]
    pub fn take(&mut self, symbol: u8) -> bool {
        let found = self.peek() == symbol;
        if found {
            self.advance(1);
        }
        found
    }

    /// Steps over `name` and a colon if they are next, with nothing between them.
    #[inline(always)]
    pub fn take_label(&mut self, name: &str) -> bool {
        let found = self.byte(self.pos + name.len()) == b':'
            && self.text.as_bytes()[self.pos..].starts_with(name.as_bytes());
        if found {
            self.advance(name.len() + 1);
        }
        found
    }

    #[inline(always)]
    fn run_of(&self, class: u8) -> &'a [u8] {
        let rest = &self.text.as_bytes()[self.pos..];
        let len = rest.iter().position(|&byte| !is(class, byte));
        &rest[..len.unwrap_or(rest.len())]
    }

    /// The identifier or number that is next, which is ASCII; else nothing.
    #[inline(always)]
    pub fn word(&self) -> &'a [u8] {
        self.run_of(if self.peek() > b'9' {
            IDENTIFIER
        } else {
            NUMBER
        })
    }

    /// The word that starts at `at`.
    pub fn word_from(&self, at: usize) -> &'a str {
        let len = Self { pos: at, ..*self }.word().len();
        &self.text[at..at + len]
    }

    /// Reads an extension's name or a type URL, dropping the brackets, space and comments.
    pub fn bracketed_name(&mut self) -> Outcome<String> {
        let mut name = String::new();
        self.advance(1);
        while let len @ 1.. = self.run_of(BRACKETED).len() {
            name += &self.text[self.pos..self.pos + len];
            self.advance(len);
        }
        if name.is_empty() {
            return Err(self.fault(FaultKind::Name, &[]));
        }
        if self.take(b']') {
            Ok(name)
        } else {
            Err(self.fault(FaultKind::Bracket, &[]))
        }
    }

    /// Appends the value of one or more adjacent literals, and tells whether it may not be UTF-8.
    #[inline(always)]
    pub fn string(&mut self, out: &mut Vec<u8>) -> Outcome<bool> {
        if !self.at_string() {
            return Err(self.fault(FaultKind::String, &[]));
        }
        let mut raw = false;
        while self.at_string() {
            self.pos = unescape(self.text.as_bytes(), self.pos, out, &mut raw, self.lenient)?;
            self.advance(0);
        }
        Ok(raw)
    }
}
