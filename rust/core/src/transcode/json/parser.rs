//! JSON to wire bytes in normal form.

use super::FaultKind;
use super::collections::MapKey;
use super::fault::{Inside, Outcome, Step, fail, fail_with};
use super::lenient::MAX_SPELLINGS;
use super::scanner::Scanner;
use super::source::Source;
use super::{base64, scalars};
use crate::decode::{ITEM_END, open_item};
use crate::schema::json_layout::{Form, Layout, is_null_value};
use crate::schema::{Field, Kind, MessageType};
use crate::stack::descend_at;
use crate::transcode::Types;
use crate::wire::{self, MAX_LENGTH, Mark, Reader, WireType, Writer, put_tag, put_varint};

/// Sorting a message's fields moves all that they hold. Deeper messages stay in the text's order,
/// which is valid too, so that the time stays linear under any limit on depth.
const MAX_SORTED_DEPTH: usize = 128;

pub struct ParseOptions {
    pub ignore_unknown: bool,
    /// Whether to read all that google's Python runtime reads, and not only what the specification allows.
    pub lenient: bool,
    /// How many levels of messages there may be, the root included.
    pub max_depth: usize,
    /// Whether to fill `Parsed::changes`.
    pub track: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Parsed {
    pub bytes: Vec<u8>,
    pub changes: Vec<Change>,
}

/// What the text does to a field outside any list or map: the depth of the field's message, the
/// field's number (0 for all fields), and whether it is replaced. A field that is not replaced is a
/// message that is merged, and the changes inside it come next.
pub type Change = (usize, u32, bool);

pub fn parse(
    of: &MessageType,
    text: &str,
    options: &ParseOptions,
    types: &mut dyn Types,
) -> Outcome<Parsed> {
    parse_from(of, Scanner::new(text), text.len() / 4 + 32, options, types).0
}

/// Gives the source back, which knows what lies at the place of a fault. `capacity` is a guess at
/// the size of the result.
pub fn parse_from<S: Source>(
    of: &MessageType,
    source: S,
    capacity: usize,
    options: &ParseOptions,
    types: &mut dyn Types,
) -> (Outcome<Parsed>, S) {
    let mut parser = Parser {
        source,
        out: Writer::with_capacity(capacity),
        options,
        types,
        tracking: options.track,
        changes: Vec::new(),
        keys: Vec::new(),
        earlier: Vec::new(),
    };
    let outcome = parser.message(of, 1).and_then(|()| parser.source.end());
    let parsed = || Parsed {
        bytes: parser.out.finish(),
        changes: parser.changes,
    };
    let outcome = match outcome {
        Ok(()) => Ok(parsed()),
        Err(mut fault) => {
            fault.before = options.lenient.then(parsed);
            Err(fault)
        }
    };
    (outcome, parser.source)
}

/// Each method leaves whole records in `out` even when it fails, for `JsonFault::before`.
pub(super) struct Parser<'a, S: Source> {
    pub source: S,
    pub out: Writer<'static>,
    pub options: &'a ParseOptions,
    pub types: &'a mut dyn Types,
    tracking: bool,
    changes: Vec<Change>,
    /// The first few keys of each open map.
    pub keys: Vec<MapKey<S::Text>>,
    /// The records that the next object merges into, if its field is given a second time.
    pub earlier: Vec<u8>,
}

/// The fields and oneofs that an object has named.
#[derive(Default)]
struct Seen {
    low: u64,
    high: Vec<u64>,
}

impl Seen {
    /// Tells whether `index` is new.
    #[inline(always)]
    fn insert(&mut self, index: usize) -> bool {
        let word = match (index / 64).checked_sub(1) {
            None => &mut self.low,
            Some(at) => {
                self.high.resize(self.high.len().max(at + 1), 0);
                &mut self.high[at]
            }
        };
        let before = *word;
        *word |= 1 << (index % 64);
        *word != before
    }
}

#[cold]
fn find_extension<'s>(of: &'s MessageType, key: &[u8]) -> Option<&'s Field> {
    let name = wire::utf8(key)?.strip_prefix('[')?.strip_suffix(']')?;
    let find = |name| of.find_extension(|field| field.name == name || field.text_name == name);
    // Old printers ended the name of a MessageSet's item with `.messageSetExtension`.
    find(name).or_else(|| find(name.rsplit_once('.')?.0))
}

/// Whether null is a value of the field, and not the absence of one.
fn takes_null(field: &Field) -> bool {
    let is_value = |of| Layout::of(of).form == Form::Value;
    !field.repeated && (is_null_value(field) || field.message().is_some_and(is_value))
}

impl<S: Source> Parser<'_, S> {
    #[inline(always)]
    fn note(&mut self, change: Change) {
        if self.tracking {
            self.changes.push(change);
        }
    }

    /// Reads something that is replaced whole, so that nothing inside it needs noting.
    #[inline(always)]
    pub fn replacing(
        &mut self,
        depth: usize,
        number: u32,
        read: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        self.note((depth, number, true));
        let tracking = std::mem::take(&mut self.tracking);
        read(self)?;
        self.tracking = tracking;
        Ok(())
    }

    /// How deep the brackets of a value may nest. A level of messages takes up to two.
    pub fn most_brackets(&self) -> usize {
        self.options.max_depth.max(100).saturating_mul(2)
    }

    /// Passes any value.
    pub fn skip(&mut self) -> Outcome {
        self.source.pass(self.most_brackets(), self.options.lenient)
    }

    /// Passes the value of a key at `start` that `of` does not have.
    pub fn unknown(&mut self, of: &MessageType, start: usize) -> Outcome {
        match self.options.ignore_unknown {
            true => self.skip(),
            false => fail_with(FaultKind::Field, start, &of.full_name),
        }
    }

    /// Passes the value of an Any's "@type", which was read ahead. There must be only one.
    pub fn pass_type_url(&mut self, passed: &mut bool, start: usize) -> Outcome {
        match std::mem::replace(passed, true) {
            true => fail(FaultKind::Duplicate, start),
            false => self.source.string(FaultKind::String).map(drop),
        }
    }

    /// Starts a length-delimited record.
    #[inline(always)]
    pub fn open(&mut self, number: u32) -> Mark {
        put_tag(&mut self.out.bytes, number, WireType::LengthDelimited);
        self.out.open()
    }

    /// Ends a length-delimited record, and gives its length.
    #[inline(always)]
    pub fn close(&mut self, mark: Mark) -> Outcome<usize> {
        match self.out.close(mark) {
            length @ ..=MAX_LENGTH => Ok(length),
            _ => fail(FaultKind::Size, self.source.at()),
        }
    }

    pub fn message(&mut self, of: &MessageType, depth: usize) -> Outcome {
        if depth > self.options.max_depth {
            return fail(FaultKind::Depth, self.source.at());
        }
        descend_at(depth, || match Layout::of(of).form {
            Form::Object => self.fields(of, depth, false),
            form => self.well_known(form, of, depth),
        })
    }

    pub fn fields(&mut self, of: &MessageType, depth: usize, in_any: bool) -> Outcome {
        let layout = Layout::of(of);
        let (object, base) = (self.source.at(), self.out.bytes.len());
        let (mut seen, mut extensions) = (Seen::default(), Vec::new());
        // Whether a member may meet an earlier value, which only a lenient parse allows.
        let mut overlaps = !self.earlier.is_empty();
        if overlaps {
            self.out.bytes.append(&mut self.earlier);
        }
        let (mut previous, mut ordered, mut typed) = (0, true, false);
        let mut more = match self.source.open_object() {
            Err(_) if self.options.lenient => return self.bare_keys(of),
            more => more?,
        };
        while more {
            let start = self.source.at();
            let key = self.source.key()?;
            if in_any && *key == *b"@type" {
                self.pass_type_url(&mut typed, start)?;
            } else if let Some(field) = layout
                .fields
                .find(&of.fields, &key)
                .or_else(|| find_extension(of, &key))
            {
                let (place, repeats) = if field.is_extension {
                    let repeats = extensions.iter().filter(|&&n| n == field.number).count();
                    extensions.push(field.number);
                    (usize::MAX, repeats)
                } else {
                    (field.index, usize::from(!seen.insert(field.index)))
                };
                if repeats > 0 {
                    let may_repeat = self.options.lenient && repeats < MAX_SPELLINGS;
                    if !(may_repeat && self.source.is_new_key(object, start, &key)?) {
                        return fail(FaultKind::Duplicate, start);
                    }
                    overlaps = true;
                }
                ordered &= place >= previous;
                previous = place;
                if let Some(oneof) = field.oneof.map(usize::from) {
                    let is_null = self.source.peek() == Some(b'n');
                    if is_null && (self.options.lenient || !takes_null(field)) {
                        // To google's runtime, a null never conflicts with the rest of its oneof.
                        overlaps |= takes_null(field);
                    } else if !seen.insert(of.fields.len() + oneof) {
                        return fail_with(FaultKind::Oneof, start, &of.oneofs[oneof]);
                    }
                }
                match overlaps {
                    true => self.again(of, field, base, depth),
                    false => self.member(of, field, depth).map(drop),
                }
                .inside(|| Step::field(field))?;
            } else {
                self.unknown(of, start)?;
            }
            more = self.source.next_member()?;
        }
        if (overlaps || !ordered) && depth <= MAX_SORTED_DEPTH {
            self.sort_fields(of, base);
        }
        Ok(())
    }

    /// Reads the value that an object gives to `field`. False means that it is ignored.
    #[inline(always)]
    pub fn member(&mut self, of: &MessageType, field: &Field, depth: usize) -> Outcome<bool> {
        let maybe_null = self.source.peek() == Some(b'n');
        if maybe_null && !takes_null(field) && self.source.null() {
            self.note((depth, field.number, true));
            return Ok(true);
        }
        if of.message_set {
            return self.message_set_item(field, depth).map(|()| true);
        }
        let is_set = self.field(field, depth)?;
        if self.tracking && is_set && field.oneof.is_some() {
            self.note_rivals(of, field, depth);
        }
        Ok(is_set)
    }

    /// Notes that the rest of `field`'s oneof is cleared. The bytes alone do not say so if a later
    /// member undoes this one, as in `{"a_b": 1, "aB": null}`.
    #[cold]
    fn note_rivals(&mut self, of: &MessageType, field: &Field, depth: usize) {
        for rival in of.fields.iter() {
            if rival.oneof == field.oneof && rival.number != field.number {
                self.note((depth, rival.number, true));
            }
        }
    }

    /// Puts the records written since `base` in number order, with extensions last.
    #[inline(never)]
    fn sort_fields(&mut self, of: &MessageType, base: usize) {
        let written = self.out.split_off(base);
        let mut reader = Reader::new(&written);
        let mut runs: Vec<(usize, std::ops::Range<usize>)> = Vec::new();
        while !reader.is_empty() {
            let start = reader.pos();
            let (number, _) = reader.record().expect("the parser writes whole records");
            let place = of.field(number).map_or(usize::MAX, |field| field.index);
            match runs.last_mut() {
                Some(run) if run.0 == place => run.1.end = reader.pos(),
                _ => runs.push((place, start..reader.pos())),
            }
        }
        runs.sort_by_key(|run| run.0);
        for (_, range) in runs {
            self.out.bytes.extend_from_slice(&written[range]);
        }
    }

    #[inline(always)]
    pub fn field(&mut self, field: &Field, depth: usize) -> Outcome<bool> {
        if field.repeated {
            self.replacing(depth, field.number, |parser| match field.entry() {
                Some((key, value)) => parser.map(field.number, key, value, depth),
                None => parser.list(field, depth),
            })?;
        } else if let Some(of) = field.message() {
            self.child(field, of, depth)?;
        } else if self.scalar(field, field.presence)? {
            self.note((depth, field.number, true));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Writes a message of type `of` as a record of `field`.
    #[inline]
    fn child(&mut self, field: &Field, of: &MessageType, depth: usize) -> Outcome {
        self.note((depth, field.number, false));
        if field.kind == Kind::Group {
            put_tag(&mut self.out.bytes, field.number, WireType::StartGroup);
            let outcome = self.message(of, depth + 1);
            put_tag(&mut self.out.bytes, field.number, WireType::EndGroup);
            return outcome;
        }
        let mark = self.open(field.number);
        let outcome = self.message(of, depth + 1);
        self.close(mark)?;
        outcome
    }

    #[cold]
    fn message_set_item(&mut self, field: &Field, depth: usize) -> Outcome {
        let of = field.message().expect("a MessageSet holds only messages");
        self.note((depth, field.number, false));
        open_item(&mut self.out, field.number);
        let mark = self.out.open();
        let outcome = self.message(of, depth + 1);
        self.close(mark)?;
        self.out.varint(ITEM_END.into());
        outcome
    }

    /// Writes one value of a list or a map. False means that it is ignored.
    #[inline(always)]
    pub fn element(&mut self, field: &Field, depth: usize) -> Outcome<bool> {
        match field.message() {
            Some(of) => self.child(field, of, depth).map(|()| true),
            None => self.scalar(field, true),
        }
    }

    /// Writes a scalar, unless it is zero or empty and not `always`. False means that it is ignored.
    fn scalar(&mut self, field: &Field, always: bool) -> Outcome<bool> {
        let start = self.source.at();
        match field.kind {
            Kind::String => {
                let text = self.source.string(FaultKind::String)?;
                if always || !text.is_empty() {
                    self.put_text(field.number, &text)?;
                }
            }
            Kind::Bytes => {
                let text = self.source.string(FaultKind::Base64)?;
                let base = self.out.bytes.len();
                let mark = self.open(field.number);
                if base64::decode(&text, &mut self.out.bytes).is_none() {
                    let read = |s: &mut Scanner| Ok(s.string(FaultKind::Base64)?.into_owned());
                    let clean = self.respelled("base64", start, read);
                    if clean
                        .and_then(|text| base64::decode(&text, &mut self.out.bytes))
                        .is_none()
                    {
                        self.out.bytes.truncate(base);
                        return fail(FaultKind::Base64, start);
                    }
                }
                if self.close(mark)? == 0 && !always {
                    self.out.bytes.truncate(base);
                }
            }
            _ => {
                let ignore = self.options.ignore_unknown;
                let read = |source: &mut Scanner| scalars::read(source, field, ignore);
                let bits = match scalars::read(&mut self.source, field, ignore) {
                    Ok(Some(bits)) => Some(bits),
                    other => (self.respelled(scalars::kind_name(field.kind), start, read))
                        .map_or(other, Ok)?,
                };
                match bits {
                    None => return Ok(false),
                    Some(0) if !always => {}
                    Some(bits) => self.put_number(field, bits),
                }
            }
        }
        Ok(true)
    }

    #[inline(always)]
    pub fn put_text(&mut self, number: u32, text: &[u8]) -> Outcome {
        if text.len() > MAX_LENGTH {
            return fail(FaultKind::Size, self.source.at());
        }
        wire::put_bytes(&mut self.out.bytes, number, text);
        Ok(())
    }

    /// Writes a number's record, or its bare value if the field is packed.
    #[inline(always)]
    pub fn put_number(&mut self, field: &Field, bits: u64) {
        if !field.packed {
            put_varint(&mut self.out.bytes, field.tag.into());
        }
        self.out.number(field.kind.wire_type() as u32, bits);
    }
}
