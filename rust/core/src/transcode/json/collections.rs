//! Parsing lists and maps.

use std::borrow::Cow;
use std::collections::HashSet;

use super::FaultKind;
use super::fault::{Inside, Outcome, Step, fail};
use super::parser::Parser;
use super::scalars;
use super::scanner::Scanner;
use crate::schema::{Field, Kind};

/// A map with more keys than this finds its duplicates by hashing.
const FEW_KEYS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum MapKey<'a> {
    Text(Cow<'a, [u8]>),
    Number(u64),
}

impl<'a> Parser<'a> {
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
        let mut more = self.scanner.open_list()?;
        while more {
            self.element(field, depth).inside(|| Step::Index(index))?;
            index += 1;
            more = self.scanner.next_element()?;
        }
        Ok(())
    }

    /// The wire form of a map's key that is not a string. `text` is the key at `start`.
    #[inline]
    fn number_key(&mut self, text: &[u8], kind: Kind, start: usize) -> Outcome<u64> {
        scalars::map_key(text, kind, start).or_else(|fault| {
            let value = self.scanner.at;
            let read = |s: &mut Scanner| scalars::map_key(s.number(FaultKind::Key)?, kind, start);
            let bits = self.respelled(scalars::kind_name(kind), start, read);
            self.scanner.at = value;
            bits.ok_or(fault)
        })
    }

    pub fn map(&mut self, number: u32, key_field: &Field, value: &Field, depth: usize) -> Outcome {
        let outer = self.keys.len();
        let mut later_keys: Option<HashSet<MapKey<'a>>> = None;
        let mut more = self.scanner.open_object()?;
        while more {
            let (start, base) = (self.scanner.at, self.out.bytes.len());
            let text = self.scanner.key()?;
            let bits = match key_field.kind {
                Kind::String => None,
                kind => Some(self.number_key(&text, kind, start)?),
            };
            // A lenient parse takes "1" and "01" for two keys, and the later scalar wins.
            let key = match bits {
                Some(bits) if !self.options.lenient || value.message().is_some() => {
                    MapKey::Number(bits)
                }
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
            let mark = self.open(number);
            match bits {
                Some(bits) => self.put_number(key_field, bits),
                None => self.put_text(1, &text)?,
            }
            let outcome = self.element(value, depth);
            if matches!(outcome, Ok(true)) || value.message().is_some() {
                self.close(mark)?;
            } else {
                self.out.bytes.truncate(base);
            }
            outcome.inside(|| Step::key(&text))?;
            more = self.scanner.next_member()?;
        }
        self.keys.truncate(outer);
        Ok(())
    }
}
