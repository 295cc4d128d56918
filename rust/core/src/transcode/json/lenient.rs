//! The rules that a lenient parse adds, so that it reads what google's Python runtime reads.

use std::collections::HashMap;

use super::FaultKind;
use super::fault::{Outcome, fail};
use super::parser::Parser;
use super::scanner::Scanner;
use super::source::Source;
use crate::schema::json_layout::{Form, Layout};
use crate::schema::{Field, MessageType};
use crate::wire::{Reader, Value};

/// How many times one extension, or one key of a map of messages, may be given. Each time copies
/// the earlier value, so this keeps the work linear.
pub const MAX_SPELLINGS: usize = 4;

/// A map's entries so far, by the record of their key: how often it was given, and its message.
pub type Entries = HashMap<Vec<u8>, (usize, Vec<u8>)>;

/// The first record of a map's entry or a MessageSet's item, and the message that follows it.
fn split_pair(pair: &[u8]) -> (&[u8], &[u8]) {
    let mut reader = Reader::new(pair);
    reader.record().expect("the parser writes whole records");
    let first = &pair[..reader.pos()];
    match reader.record() {
        Ok((_, Value::Bytes(message))) => (first, message),
        _ => (first, &[]),
    }
}

pub fn is_object(of: &MessageType) -> bool {
    Layout::of(of).form == Form::Object
}

impl<S: Source> Parser<'_, S> {
    /// Adds the entries written since `base` to `entries`.
    #[cold]
    pub fn remember(&mut self, base: usize, entries: &mut Entries) {
        let written = self.out.split_off(base);
        let mut reader = Reader::new(&written);
        while let Ok((_, Value::Bytes(entry))) = reader.record() {
            let (key, message) = split_pair(entry);
            let known = entries.entry(key.to_vec()).or_default();
            *known = (known.0 + 1, message.to_vec());
        }
        self.out.bytes.extend_from_slice(&written);
    }

    /// Passes the scalar at `start`, and gives `read` the specification's spelling of it.
    #[cold]
    #[inline(never)]
    pub fn respelled<T>(
        &mut self,
        kind: &str,
        start: usize,
        read: impl FnOnce(&mut Scanner<'_>) -> Outcome<T>,
    ) -> Option<T> {
        if !self.options.lenient {
            return None;
        }
        let token = self.source.scalar_at(start)?;
        // An unknown enum name, such as "NEW", is common and is no number: spare the call.
        if kind == "enum" && matches!(token.as_bytes(), [b'"', b'A'..=b'Z', ..]) {
            return None;
        }
        read(&mut Scanner::new(&self.types.respell(kind, &token)?)).ok()
    }

    /// Reads a string or a list in place of a message. google's runtime takes the items for keys,
    /// so `[]` is an empty message, and so is `["x"]` if the unknown field `x` is ignored.
    #[cold]
    pub fn bare_keys(&mut self, of: &MessageType) -> Outcome {
        let start = self.source.at();
        let is_ignored = |key: &[u8]| {
            self.options.ignore_unknown && Layout::of(of).fields.find(&of.fields, key).is_none()
        };
        let mut ignored = true;
        if let Ok(mut more) = self.source.open_list() {
            while more && ignored {
                ignored = (self.source.string(FaultKind::Key)).is_ok_and(|key| is_ignored(&key));
                more = ignored && self.source.next_element()?;
            }
        } else {
            let text = self.source.string(FaultKind::Object)?;
            ignored = text.chunks(1).all(is_ignored);
        }
        match ignored {
            true => Ok(()),
            false => fail(FaultKind::Object, start),
        }
    }

    /// Reads a field that the records since `base` may hold already, as in `{"a_b": 1, "aB": 2}`.
    /// A message merges into the earlier one, by this same rule. Anything else replaces.
    #[cold]
    #[inline(never)]
    pub fn again(&mut self, of: &MessageType, field: &Field, base: usize, depth: usize) -> Outcome {
        let before = self.out.split_off(base);
        let merges = !field.repeated && field.message().is_some_and(is_object);
        let (mut reader, mut records) = (Reader::new(&before), Vec::new());
        while !reader.is_empty() {
            let start = reader.pos();
            let (mut number, mut value) = reader.record().expect("the parser writes whole records");
            if let Value::Group(item) = value
                && of.message_set
                && let (id, message) = split_pair(item)
                && let Ok((_, Value::Varint(id))) = Reader::new(id).record()
            {
                (number, value) = (id as u32, Value::Bytes(message));
            }
            if let Value::Bytes(payload) | Value::Group(payload) = value
                && merges
                && number == field.number
            {
                self.earlier = payload.to_vec();
            }
            records.push((number, &before[start..reader.pos()]));
        }
        let outcome = self.member(of, field, depth);
        self.earlier.clear();
        let after = self.out.split_off(base);
        let replaces = !after.is_empty() || outcome == Ok(true);
        let oneof = field.oneof.filter(|_| !after.is_empty());
        for (number, record) in records {
            let shares_oneof =
                oneof.is_some() && of.field(number).is_some_and(|f| f.oneof == oneof);
            if !(shares_oneof || replaces && number == field.number) {
                self.out.bytes.extend_from_slice(record);
            }
        }
        self.out.bytes.extend_from_slice(&after);
        outcome.map(drop)
    }
}
