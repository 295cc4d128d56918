//! The full check of an input: it accepts and rejects what upb does.
//!
//! The fast pass in `plain` settles plain messages. This slower pass walks the rest, finds and
//! describes any fault, and hands each child that it meets back to the fast pass. Neither visits a
//! byte twice.

use std::ops::Range;

use super::plain::PlainCheck;
use super::{Cause, DecodeError, ITEM_TAG, read_item};
use crate::schema::{Field, Kind, MessageType, extension_count};
use crate::stack::descend;
use crate::wire::{self, Malformed, Reader, Value, packed};

pub const DEFAULT_MAX_DEPTH: usize = 100;

/// The longest input: positions in it fit 32 bits.
pub const MAX_INPUT: usize = u32::MAX as usize;

/// What is known of a valid input.
#[derive(Debug, Default)]
pub struct Report {
    /// Where each message that may not be plain starts, in ascending order.
    irregular: Vec<usize>,
    /// Whether any plain message holds unknown fields.
    pub has_unknown: bool,
    /// How many extensions were registered. Later ones were not checked, and stay unknown.
    pub extensions: usize,
}

impl Report {
    /// Whether the root message or length-delimited child that starts at `start` is plain.
    #[inline]
    pub fn is_plain(&self, start: usize) -> bool {
        self.irregular.binary_search(&start).is_err()
    }
}

/// Checks `data` as a message of type `root` with at most `max_depth` levels below it.
#[inline]
pub fn validate(root: &MessageType, data: &[u8], max_depth: usize) -> Outcome<Report> {
    if data.len() > MAX_INPUT {
        return Err(DecodeError::new(Cause::TooLarge, MAX_INPUT, max_depth));
    }
    let extensions = extension_count();
    let mut plain = PlainCheck::new(data);
    let Err(stop) = plain.check(root, 0..data.len(), max_depth) else {
        return Ok(Report {
            irregular: Vec::new(),
            has_unknown: plain.has_unknown,
            extensions,
        });
    };
    let mut pass = Validator {
        data,
        plain,
        stop,
        irregular: vec![0],
        extensions,
        max_depth,
    };
    let level = Level {
        of: root,
        depth: max_depth,
        end_tag: None,
        at_end_of_input: true,
    };
    pass.message(&mut Reader::new(data), level)?;
    Ok(Report {
        irregular: pass.irregular,
        has_unknown: pass.plain.has_unknown,
        extensions,
    })
}

/// Not inlined, since the decoder's buffers would enlarge the frame of every level.
#[inline(never)]
fn packed_fault(payload: &[u8]) -> Option<Malformed> {
    packed::decode(payload, |_| {})
        .err()
        .map(|(cause, _)| cause)
}

type Outcome<T = ()> = Result<T, Box<DecodeError>>;

struct Validator<'a> {
    data: &'a [u8],
    plain: PlainCheck<'a>,
    /// Where the fast pass last gave up. It has passed the messages that end before this.
    stop: usize,
    irregular: Vec<usize>,
    extensions: usize,
    max_depth: usize,
}

/// A message that is being walked.
#[derive(Clone, Copy)]
struct Level<'t> {
    of: &'t MessageType,
    /// How many more levels may lie below it.
    depth: usize,
    /// The tag that closes it, if it is a group.
    end_tag: Option<u32>,
    /// Whether only the end of the input bounds it, so that a short record means truncation.
    at_end_of_input: bool,
}

impl Validator<'_> {
    fn fault(&self, cause: Malformed, at: usize, level: Level<'_>) -> Box<DecodeError> {
        match cause {
            Malformed::Short if level.at_end_of_input => {
                DecodeError::new(Cause::Truncated, self.data.len(), self.max_depth)
            }
            _ => DecodeError::new(Cause::Wire(cause), at, self.max_depth),
        }
    }

    fn message(&mut self, reader: &mut Reader<'_>, level: Level<'_>) -> Outcome {
        let start = reader.pos();
        while !reader.is_empty() || level.end_tag.is_some() {
            let at = reader.pos();
            let tag = reader.tag().map_err(|cause| self.fault(cause, at, level))?;
            if Some(tag) == level.end_tag {
                break;
            }
            if let Some(field) = level.of.field_for(tag, self.extensions) {
                let mut value = *reader;
                self.field(reader, field, tag, at, level).map_err(|error| {
                    let len = value.length().unwrap_or(0).min(value.rest().len());
                    error.inside(field, &self.data[start..at], &value.rest()[..len])
                })?;
            } else if level.of.message_set && tag == ITEM_TAG {
                self.item(reader, at, level)?;
            } else {
                reader
                    .value_within(tag, level.depth)
                    .map_err(|cause| self.fault(cause, at, level))?;
            }
        }
        Ok(())
    }

    fn field(
        &mut self,
        reader: &mut Reader<'_>,
        field: &Field,
        tag: u32,
        at: usize,
        level: Level<'_>,
    ) -> Outcome {
        if let Some(of) = field.message() {
            let below = level.depth.checked_sub(1);
            let depth = below.ok_or_else(|| self.fault(Malformed::TooDeep, at, level))?;
            if field.kind == Kind::Group {
                let group = Level {
                    of,
                    depth,
                    end_tag: Some(tag + 1),
                    ..level
                };
                return descend(|| self.message(reader, group));
            }
            let len = reader
                .length()
                .map_err(|cause| self.fault(cause, at, level))?;
            let start = reader.pos();
            let child = Level {
                of,
                depth,
                end_tag: None,
                at_end_of_input: false,
            };
            return match reader.take(len) {
                // An entry is not a message of its own to the fast pass.
                Ok(_) if field.is_map => self.walk(start..reader.pos(), child),
                Ok(_) => self.child(start..reader.pos(), child),
                Err(cause) => Err(self.cut_child(start, child, at, level, cause)),
            };
        }
        let value = reader
            .value(tag)
            .map_err(|cause| self.fault(cause, at, level))?;
        let Value::Bytes(payload) = value else {
            return Ok(());
        };
        let cause = if let Some(width) = field.kind.fixed_width() {
            (payload.len() % width != 0).then_some(Cause::Wire(Malformed::Short))
        } else if field.kind.is_number() {
            packed_fault(payload).map(Cause::Wire)
        } else {
            let checked = field.kind == Kind::String && field.check_utf8;
            (checked && wire::utf8(payload).is_none()).then_some(Cause::Utf8)
        };
        cause.map_or(Ok(()), |cause| {
            Err(DecodeError::new(cause, at, self.max_depth))
        })
    }

    fn child(&mut self, span: Range<usize>, level: Level<'_>) -> Outcome {
        if span.start > self.stop {
            match self.plain.check(level.of, span.clone(), level.depth) {
                Ok(()) => return Ok(()),
                Err(stop) => self.stop = stop,
            }
        } else if span.end < self.stop {
            return Ok(());
        }
        self.irregular.push(span.start);
        self.walk(span, level)
    }

    fn walk(&mut self, span: Range<usize>, level: Level<'_>) -> Outcome {
        let mut reader = Reader::within(self.data, span);
        descend(|| self.message(&mut reader, level))
    }

    /// The error for a child that is longer than its parent. In a truncated input, what there is
    /// of the child tells more exactly where the data ends.
    fn cut_child(
        &mut self,
        start: usize,
        child: Level<'_>,
        at: usize,
        level: Level<'_>,
        cause: Malformed,
    ) -> Box<DecodeError> {
        if level.at_end_of_input
            && let child = (Level {
                at_end_of_input: true,
                ..child
            })
            && let Err(error) = self.walk(start..self.data.len(), child)
            && error.cause == Cause::Truncated
        {
            return error;
        }
        self.fault(cause, at, level)
    }

    fn item(&mut self, reader: &mut Reader<'_>, at: usize, level: Level<'_>) -> Outcome {
        let item = read_item(reader, level.depth).map_err(|cause| self.fault(cause, at, level))?;
        if let Some(item) = item
            && let Some(field) = level.of.extension(item.number)
            && let Some(of) = field.message().filter(|_| field.index < self.extensions)
        {
            // An item is one level, but upb refuses one that would be the last level allowed.
            let below = level.depth.checked_sub(1).filter(|&below| below > 0);
            let depth = below.ok_or_else(|| self.fault(Malformed::TooDeep, at, level))?;
            let child = Level {
                of,
                depth,
                end_tag: None,
                at_end_of_input: false,
            };
            self.child(item.payload, child)
                .map_err(|error| error.inside(field, &[], &[]))?;
        }
        Ok(())
    }
}
