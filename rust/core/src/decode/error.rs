//! What is wrong with an input, and where.

use std::fmt::{self, Write};

use crate::schema::{Field, Kind};
use crate::wire::{Malformed, Reader, Value, records};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The input ends inside a record.
    Truncated,
    /// `Malformed::Short` here is a record that overruns a message inside the input.
    Wire(Malformed),
    Utf8,
    TooLarge,
}

#[derive(Debug, PartialEq, Eq)]
pub struct DecodeError {
    pub cause: Cause,
    /// The start of the bad record, or the end of a truncated input.
    pub offset: usize,
    /// The limit that was in force.
    pub max_depth: usize,
    /// Innermost first, as it is gathered on the way out.
    segments: Vec<String>,
}

impl DecodeError {
    #[cold]
    pub fn new(cause: Cause, offset: usize, max_depth: usize) -> Box<Self> {
        Box::new(Self {
            cause,
            offset,
            max_depth,
            segments: Vec::new(),
        })
    }

    /// Such an error has no advice, since only the caller knows its own name for the limit.
    pub fn is_too_deep(&self) -> bool {
        self.cause == Cause::Wire(Malformed::TooDeep)
    }

    /// The field that holds the fault, such as `node[1].attr["value"]`; empty at the root.
    pub fn path(&self) -> String {
        join(self.segments.iter().rev())
    }

    /// Notes that the fault lies in a record of `field`. `before` holds the message's earlier
    /// records, and `payload` what there is of this one.
    #[cold]
    pub(super) fn inside(
        mut self: Box<Self>,
        field: &Field,
        before: &[u8],
        payload: &[u8],
    ) -> Box<Self> {
        let mut segment = match field.is_extension {
            true => format!("[{}]", field.name),
            false => field.name.clone(),
        };
        if let Some((key, value)) = field.entry() {
            if let Some(key) = key_text(key, payload) {
                segment += &format!("[{key}]");
                self.segments.pop_if(|inner| *inner == value.name);
            }
        } else if field.repeated && !field.kind.is_number() {
            let mut reader = Reader::new(before);
            let tags =
                std::iter::from_fn(|| reader.tag().ok().filter(|&t| reader.value(t).is_ok()));
            segment += &format!("[{}]", tags.filter(|&tag| tag == field.tag).count());
        }
        self.segments.push(segment);
        self
    }
}

fn join<'a>(segments: impl Iterator<Item = &'a String>) -> String {
    segments.map(String::as_str).collect::<Vec<_>>().join(".")
}

/// The first key in a map entry, if it can be read. A string is cut and escaped to printable ASCII.
fn key_text(key: &Field, entry: &[u8]) -> Option<String> {
    let (_, value) = records(entry).find(|(number, _)| *number == 1)?;
    let bits = key.domain.fit(value.number());
    Some(match (key.kind, value) {
        (Kind::String, Value::Bytes(bytes)) => {
            let mut text = String::from('"');
            for &byte in bytes.iter().take(80) {
                match byte {
                    b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
                    _ => write!(text, "\\x{byte:02x}").ok()?,
                }
            }
            text + if bytes.len() > 80 { "...\"" } else { "\"" }
        }
        (Kind::String, _) | (_, Value::Bytes(_) | Value::Group(_)) => return None,
        (Kind::Bool, _) => (if bits == 0 { "False" } else { "True" }).to_owned(),
        (Kind::UInt32 | Kind::UInt64 | Kind::Fixed32 | Kind::Fixed64, _) => bits.to_string(),
        (kind, _) => kind.signed(bits).to_string(),
    })
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DAMAGED: &str = "the data is damaged or of another type";
        let too_deep = format!("the nesting depth passes the limit of {}", self.max_depth);
        let (what, advice) = match self.cause {
            Cause::Truncated => ("the data ends", "it is truncated or of another type"),
            Cause::Utf8 => ("a string is not valid UTF-8", DAMAGED),
            Cause::TooLarge => ("the data reaches the limit of 4 GiB", "split it"),
            Cause::Wire(cause) => match cause {
                Malformed::Short => ("a value runs past the end of what holds it", DAMAGED),
                Malformed::LongVarint => ("a varint is longer than 10 bytes", DAMAGED),
                Malformed::LongTag => ("a tag is too long", DAMAGED),
                Malformed::LongLength => ("a length passes the limit of 2 GiB", DAMAGED),
                Malformed::FieldZero => ("a field has the number 0", DAMAGED),
                Malformed::WireType => ("a wire type is invalid", DAMAGED),
                Malformed::EndGroup => ("an end-group tag matches no start", DAMAGED),
                Malformed::TooDeep => (too_deep.as_str(), ""),
            },
        };
        f.write_str(what)?;
        if !self.segments.is_empty() {
            let shown = join(self.segments.iter().rev().take(12));
            write!(
                f,
                " inside {shown}{}",
                if self.segments.len() > 12 { "..." } else { "" }
            )?;
        }
        let separator = if advice.is_empty() { "" } else { "; " };
        write!(f, " at byte {}{separator}{advice}", self.offset)
    }
}

impl std::error::Error for DecodeError {}
