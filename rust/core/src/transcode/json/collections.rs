//! Parsing lists and maps.

use std::collections::HashSet;

use super::FaultKind;
use super::fault::{Inside, Outcome, Step, fail};
use super::lenient::{Entries, MAX_SPELLINGS, is_object};
use super::parser::Parser;
use super::scalars;
use super::scanner::Scanner;
use super::source::Source;
use crate::schema::{Field, Kind};

/// A map with more keys than this finds its duplicates by hashing.
const FEW_KEYS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum MapKey<T> {
    Text(T),
    Number(u64),
}

/// Whether a key is an integer in its usual spelling, unlike "01" or "1e0".
fn is_plain(key: &[u8]) -> bool {
    match key {
        [b'1'..=b'9', rest @ ..] | [b'-', b'1'..=b'9', rest @ ..] => {
            rest.iter().all(u8::is_ascii_digit)
        }
        _ => key == b"0",
    }
}

impl<S: Source> Parser<'_, S> {
    pub fn list(&mut self, field: &Field, depth: usize) -> Outcome {
        let base = self.out.bytes.len();
        let packed = field.packed.then(|| self.open(field.number));
        let outcome = self.elements(field, depth);
        if let Some(mark) = packed
            && self.close(mark)? == 0
        {
            self.out.bytes.truncate(base);
        }
        outcome
    }

    #[inline(always)]
    fn elements(&mut self, field: &Field, depth: usize) -> Outcome {
        let mut index = 0;
        let mut more = self.source.open_list()?;
        while more {
            self.element(field, depth).inside(|| Step::Index(index))?;
            index += 1;
            more = self.source.next_element()?;
        }
        Ok(())
    }

    /// The wire form of a map's key that is not a string. `text` is the key at `start`.
    #[inline]
    fn number_key(&mut self, text: &[u8], kind: Kind, start: usize) -> Outcome<u64> {
        scalars::map_key(text, kind, start).or_else(|fault| {
            let value = self.source.at();
            let read = |s: &mut Scanner| scalars::integer(s.number(FaultKind::Key)?, kind, start);
            let bits = self.respelled(scalars::kind_name(kind), start, read);
            self.source.seek(value);
            bits.ok_or(fault)
        })
    }

    pub fn map(&mut self, number: u32, key_field: &Field, value: &Field, depth: usize) -> Outcome {
        let (outer, first) = (self.keys.len(), self.out.bytes.len());
        let mut entries: Option<Entries> = None;
        let mut later_keys: Option<HashSet<MapKey<S::Text>>> = None;
        let mut more = self.source.open_object()?;
        while more {
            let start = self.source.at();
            let text = self.source.key()?;
            let bits = match key_field.kind {
                Kind::String => None,
                kind => Some(self.number_key(&text, kind, start)?),
            };
            // A lenient parse takes "1" and "01" for two keys, whose messages merge.
            let key = match bits {
                Some(bits) if !self.options.lenient => MapKey::Number(bits),
                _ => MapKey::Text(text.clone()),
            };
            let new = if later_keys.is_none() && self.keys.len() < outer + FEW_KEYS {
                let new = !self.keys[outer..].contains(&key);
                self.keys.push(key);
                new
            } else {
                let first_keys = || self.keys.drain(outer..).collect();
                later_keys.get_or_insert_with(first_keys).insert(key)
            };
            if !new {
                return fail(FaultKind::Duplicate, start);
            }
            let may_merge = self.options.lenient && bits.is_some() && value.message().is_some();
            if may_merge && entries.is_none() && !is_plain(&text) {
                self.remember(first, entries.insert(Entries::new()));
            }
            let base = self.out.bytes.len();
            let mark = self.open(number);
            let key_start = self.out.bytes.len();
            match bits {
                Some(bits) => self.put_number(key_field, bits),
                None => self.put_text(1, &text)?,
            }
            if let Some(entries) = &entries
                && let Some((times, message)) = entries.get(&self.out.bytes[key_start..])
            {
                if *times == MAX_SPELLINGS {
                    self.out.bytes.truncate(base);
                    return fail(FaultKind::Duplicate, start);
                }
                if value.message().is_some_and(is_object) {
                    self.earlier.clone_from(message);
                }
            }
            let outcome = self.element(value, depth);
            if matches!(outcome, Ok(true)) || value.message().is_some() {
                self.close(mark)?;
            } else {
                self.out.bytes.truncate(base);
            }
            outcome.inside(|| Step::key(&text))?;
            if let Some(entries) = &mut entries {
                self.remember(base, entries);
            }
            more = self.source.next_member()?;
        }
        self.keys.truncate(outer);
        Ok(())
    }
}
