//! The check of an input: it accepts and rejects what upb does, and marks each oddity.
//!
//! The loop in `fast` settles the common records from a table, and hands any other to this file,
//! which consults the field itself. No byte is visited twice, but for the keys of some maps.

use std::ops::Range;

use super::entries::KeySet;
use super::fault::{Stop, describe};
use super::{Cause, DecodeError, ITEM_TAG, Report, read_item};
use crate::schema::{Field, Kind, MessageType, extension_count};
use crate::stack::descend;
use crate::wire::{self, Malformed, Reader, Value, packed, varint_len};

pub const DEFAULT_MAX_DEPTH: usize = 100;

/// The longest input: positions in it fit 32 bits.
pub const MAX_INPUT: usize = u32::MAX as usize;

/// Normal form puts records in the order of their tags, if an extension's counts as this much more.
const EXTENSIONS: u64 = 1 << 32;
/// What stands for the lowest tag that may follow an unknown field, since no known one may.
pub(super) const AFTER_UNKNOWN: u64 = u64::MAX;

/// The size from which the report may say where a group ends.
pub(super) const LONG_GROUP: usize = 512;

/// The most levels that the fast loop descends between two looks at the stack.
const MOST_LEVELS: usize = 48;

/// Checks `data` as a message of type `root` with at most `max_depth` levels below it.
#[inline]
pub fn validate(
    root: &MessageType,
    data: &[u8],
    max_depth: usize,
) -> Result<Report, Box<DecodeError>> {
    validate_as_of(root, data, max_depth, extension_count())
}

/// As `validate`, with only the first `extensions` extensions of the process.
#[inline]
pub fn validate_as_of(
    root: &MessageType,
    data: &[u8],
    max_depth: usize,
    extensions: usize,
) -> Result<Report, Box<DecodeError>> {
    if data.len() > MAX_INPUT {
        return Err(DecodeError::new(Cause::TooLarge, MAX_INPUT, max_depth));
    }
    check(root, data, 0, max_depth, extensions)
        .map_err(|fault| describe(root, data, fault, max_depth, extensions))
}

/// Checks the message that runs from `start` to the end of `data`.
#[inline]
pub(super) fn check(
    of: &MessageType,
    data: &[u8],
    start: usize,
    max_depth: usize,
    extensions: usize,
) -> Result<Report, Stop> {
    let depth = max_depth.min(MOST_LEVELS);
    let mut validator = Validator {
        data,
        report: Report::new(extensions),
        reserve: max_depth - depth,
        last_mark: 0,
        keys: KeySet::default(),
        fault: None,
    };
    if of.map_entry {
        validator.mark(start);
    }
    validator.message(of, start..data.len(), depth);
    validator.report.finish();
    validator.fault.map_or(Ok(validator.report), Err)
}

/// Its methods give `None` once they have noted a fault. Their `depth` is how many levels may lie
/// below the message, apart from `reserve`.
pub(super) struct Validator<'a> {
    pub data: &'a [u8],
    pub report: Report,
    reserve: usize,
    pub last_mark: usize,
    pub keys: KeySet,
    fault: Option<Stop>,
}

impl Validator<'_> {
    #[inline(always)]
    pub fn mark(&mut self, at: usize) {
        self.last_mark = at;
        self.report.mark(at, self.data.len());
    }

    #[cold]
    pub fn fail<T>(&mut self, cause: Cause, at: usize, depth: usize) -> Option<T> {
        let depth = depth + self.reserve;
        self.fault = Some(Stop { cause, at, depth });
        None
    }

    #[inline(always)]
    fn or_fail<T>(&mut self, read: Result<T, Malformed>, at: usize, depth: usize) -> Option<T> {
        match read {
            Ok(value) => Some(value),
            Err(Malformed::Short) => self.fail(Cause::Truncated, at, depth),
            Err(cause) => self.fail(Cause::Wire(cause), at, depth),
        }
    }

    #[inline]
    fn message(&mut self, of: &MessageType, span: Range<usize>, depth: usize) -> Option<()> {
        match self.records(of, span.clone(), depth)? {
            end if end == span.end => Some(()),
            end_tag => self.fail(Cause::Wire(Malformed::EndGroup), end_tag, depth),
        }
    }

    /// Runs `check` one level down from the record at `at`.
    #[inline(always)]
    fn below<T>(
        &mut self,
        at: usize,
        depth: usize,
        check: impl FnOnce(&mut Self, usize) -> Option<T>,
    ) -> Option<T> {
        if depth > 0 {
            return check(self, depth - 1);
        }
        let taken = self.reserve.min(MOST_LEVELS);
        if taken == 0 {
            return self.fail(Cause::Wire(Malformed::TooDeep), at, depth);
        }
        self.reserve -= taken;
        let result = descend(|| check(self, taken - 1));
        self.reserve += taken;
        result
    }

    /// Checks the first record of `rest`, whose tag has no step. `next` is the lowest tag that
    /// would be in order. Gives the record's end, and the lowest tag that may follow. An end-group
    /// tag is not passed.
    #[inline(never)]
    pub fn check_by_tag(
        &mut self,
        of: &MessageType,
        rest: Range<usize>,
        next: u64,
        depth: usize,
    ) -> Option<(usize, u64)> {
        let (at, mut reader) = (rest.start, Reader::within(self.data, rest.clone()));
        let tag = self.or_fail(reader.tag(), at, depth)?;
        if let Some(field) = of.field_for(tag, self.report.extensions) {
            let padded = reader.pos() - at != varint_len(tag.into());
            let base = if field.is_extension { EXTENSIONS } else { 0 };
            if of.message_set
                || field.in_split_oneof
                || tag != field.tag
                || base + u64::from(tag) < next
                || padded
            {
                self.mark(at);
            }
            if field.is_extension {
                let follows_another =
                    next >= EXTENSIONS && next >> 3 != (base + u64::from(tag)) >> 3;
                self.report.has_unsorted_extensions |=
                    follows_another || field.message().is_some_and(|child| child.reaches_map);
            }
            let end = self.value(of, field, tag, reader, at, depth)?;
            return Some((end, base + u64::from(field.next_tag)));
        }
        if tag & 7 == 4 {
            return Some((at, next));
        }
        if of.map_entry || of.message_set {
            self.report.has_strays = true;
            self.mark(at);
        }
        if of.message_set && tag == ITEM_TAG {
            self.item(of, &mut reader, at, depth)?;
        } else {
            self.or_fail(reader.value_within(tag, depth + self.reserve), at, depth)?;
            self.report.has_unknown = true;
        }
        Some((reader.pos(), AFTER_UNKNOWN))
    }

    /// Checks the value of the first record of `rest`, whose tag has a step. Gives its end.
    #[inline(never)]
    pub fn check_by_field(
        &mut self,
        of: &MessageType,
        rest: Range<usize>,
        depth: usize,
    ) -> Option<usize> {
        let (at, mut reader) = (rest.start, Reader::within(self.data, rest));
        let tag = reader.tag().expect("it matched a step");
        let field = of.field(tag >> 3).expect("a step has a field");
        self.value(of, field, tag, reader, at, depth)
    }

    #[inline(always)]
    fn value(
        &mut self,
        of: &MessageType,
        field: &Field,
        tag: u32,
        mut reader: Reader<'_>,
        at: usize,
        depth: usize,
    ) -> Option<usize> {
        if let Some(child) = field.message() {
            return self.below(at, depth, |this, depth| match field.kind {
                Kind::Group => this.group(child, tag, reader, depth),
                _ => this.child(child, reader, at, depth),
            });
        }
        let start = reader.pos();
        let value = self.or_fail(reader.value(tag), at, depth)?;
        let written = reader.since(start);
        let is_normal = match value {
            Value::Varint(bits) => {
                self.report.has_strays |= !field.accepts(bits);
                field.accepts(bits) && field.domain.is_normal(bits, written)
            }
            Value::Bytes(payload) => {
                self.payload(field, payload, at, depth)?
                    && written.len() - payload.len() == varint_len(payload.len() as u64)
            }
            _ => true,
        };
        if !is_normal || value.is_zero() && field.omits_zero() && !of.map_entry {
            self.mark(at);
        }
        Some(reader.pos())
    }

    /// Checks a string, bytes or a packed list, and tells whether it is in normal form.
    #[inline(always)]
    fn payload(&mut self, field: &Field, payload: &[u8], at: usize, depth: usize) -> Option<bool> {
        if !field.kind.is_number() {
            let checked = field.kind == Kind::String && field.check_utf8;
            return match checked && wire::utf8(payload).is_none() {
                true => self.fail(Cause::Utf8, at, depth),
                false => Some(true),
            };
        }
        if is_normal_packed(field, payload) {
            return Some(true);
        }
        self.report.has_strays |= field.is_closed_enum();
        packed_fault(field, payload).map_or(Some(false), |cause| {
            self.fail(Cause::Wire(cause), at, depth)
        })
    }

    fn child(
        &mut self,
        of: &MessageType,
        mut reader: Reader<'_>,
        at: usize,
        depth: usize,
    ) -> Option<usize> {
        let start = reader.pos();
        let len = self.or_fail(reader.bytes(), at, depth + 1)?.len();
        let payload = reader.pos() - len..reader.pos();
        // Only the fast loop looks for repeated keys, so no entry that comes here is vouched for.
        if of.map_entry {
            self.mark(payload.start);
        } else if payload.start - start != varint_len(len as u64) {
            self.mark(at);
        }
        self.message(of, payload, depth).map(|()| reader.pos())
    }

    fn group(
        &mut self,
        of: &MessageType,
        tag: u32,
        reader: Reader<'_>,
        depth: usize,
    ) -> Option<usize> {
        let start = reader.pos();
        if of.map_entry {
            self.mark(start);
        }
        let end = self.records(of, start..reader.end(), depth)?;
        self.end_group(tag, start..end, reader.end(), depth)
    }

    /// Checks the tag that follows a group's content, before `limit`, and gives its end.
    #[inline]
    pub fn end_group(
        &mut self,
        tag: u32,
        content: Range<usize>,
        limit: usize,
        depth: usize,
    ) -> Option<usize> {
        let Range { start, end } = content;
        let mut after = Reader::within(self.data, end..limit);
        if self.or_fail(after.tag(), end, depth)? != tag + 1 {
            return self.fail(Cause::Wire(Malformed::EndGroup), end, depth);
        }
        if after.pos() - end != varint_len(tag.into()) {
            self.mark(end);
        }
        // Finding a group's end means reading all that it holds. With these, however deep groups
        // nest, the walker reads no byte more than 16 times.
        if (depth + self.reserve).is_multiple_of(16) && end - start >= LONG_GROUP {
            self.report.groups.push([start as u32, end as u32]);
        }
        Some(after.pos())
    }

    fn item(
        &mut self,
        of: &MessageType,
        reader: &mut Reader<'_>,
        at: usize,
        depth: usize,
    ) -> Option<()> {
        let levels = depth + self.reserve;
        if let Some(item) = self.or_fail(read_item(reader, levels), at, depth)?
            && let Some(field) = of.extension_among(item.number, self.report.extensions)
            && let Some(child) = field.message()
        {
            // An item is one level, but upb refuses one that would be the last level allowed.
            if levels < 2 {
                return self.fail(Cause::Wire(Malformed::TooDeep), at, depth);
            }
            if child.map_entry {
                self.mark(item.payload.start);
            }
            self.below(at, depth, |this, depth| {
                this.message(child, item.payload, depth)
            })?;
        }
        Some(())
    }
}

/// Whether the payload of a packed list is valid, and just as a writer would give it.
#[inline(never)]
pub(super) fn is_normal_packed(field: &Field, payload: &[u8]) -> bool {
    let well_formed = match field.kind.fixed_width() {
        Some(width) => payload.len().is_multiple_of(width),
        None => packed::is_normal(payload, field.domain),
    };
    let mut listed = true;
    if field.is_closed_enum() {
        let _ = packed::decode(payload, |values| {
            listed &= values.iter().all(|&bits| field.accepts(bits))
        });
    }
    well_formed && listed && !payload.is_empty()
}

/// Not inlined, since the decoder's buffers would enlarge the frame of every level.
#[inline(never)]
fn packed_fault(field: &Field, payload: &[u8]) -> Option<Malformed> {
    match field.kind.fixed_width() {
        Some(width) => (!payload.len().is_multiple_of(width)).then_some(Malformed::Short),
        None => packed::decode(payload, |_| {}).err().map(|fault| fault.0),
    }
}
