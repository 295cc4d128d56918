//! From payloads to columns, a field at a time.
//!
//! Some rows are copied into a `buffer`. For each field in the writer's order, one of the `loops` runs
//! over all of them (`scan`). A message or a list gathers its spans, which become its child's rows
//! (`fill`). That pass is also the validation. A row that it cannot read to its end is rare or bad:
//! the core validates and normalises it, and the same loops read it again (`rare`). So there is no rule
//! here for merging, oneofs or errors.

mod buffer;
mod column;
mod fill;
mod loops;
mod others;
mod rare;
mod record;
mod scan;
mod values;

use arrow_data::ArrayData;
use arrow_schema::{self as arrow, DataType};

use self::buffer::Buffer;
use self::record::Record;
use self::values::{Texts, assemble, nulls};
use super::confluent::Header;
use super::unknown::{self, Note, UNKNOWN, VERSION};
use super::{Cause, Fault, Outcome, Plan};
use crate::decode::{Valid, validate};
use crate::schema::MessageType;
use crate::transcode::Types;

/// The most rows that a loop runs over, and about the most bytes, so that they stay in the cache.
const MOST_ROWS: usize = 256;
const MOST_BYTES: usize = 96 << 10;
/// The most values that several payloads may make at once. A wide type makes many of few bytes.
const MOST_VALUES: usize = 1 << 19;
/// The size of the columns at which a batch ends.
const BATCH_BYTES: usize = 12 << 20;

/// What becomes of whatever in a payload has no column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    /// It goes into a last column.
    Keep,
    Drop,
    /// The row is bad.
    Raise,
}

#[derive(Clone)]
pub struct Options {
    pub max_depth: usize,
    /// The message indexes that the header of Confluent's serializers must have, if payloads have one.
    pub confluent: Option<Vec<u32>>,
    /// Whether a bad payload becomes a null row, or ends the work.
    pub tolerant: bool,
    pub unknown: Unknown,
}

pub struct Decoded {
    /// A struct, with a row for each of the first payloads. It ends early once it is large, or at a
    /// bad payload unless the options tolerate that.
    pub batch: ArrayData,
    /// How many payloads were bad, and what was wrong with the first.
    pub faults: Option<(usize, Box<Fault>)>,
}

/// Nothing if the plans do not fit the type. `types` are those that an Any may hold, for JSON.
pub fn decode(
    of: &MessageType,
    plans: &[Plan],
    payloads: &[Option<&[u8]>],
    options: &Options,
    types: &mut dyn Types,
) -> Option<Decoded> {
    let mut table = Table {
        root: Record::new(of, plans)?,
        valid: Vec::new(),
        unknown: Texts::default(),
        options,
        work: Work {
            buffer: Buffer::default(),
            bits: [0; MOST_ROWS],
            counts: Vec::new(),
            gathered: Vec::new(),
            values_left: 0,
            saw_others: false,
            drops_unknown: options.unknown == Unknown::Drop,
            types,
        },
    };
    let faults = table.read_all(payloads);
    Some(Decoded {
        batch: table.finish(),
        faults,
    })
}

/// What the levels of one reading share.
struct Work<'w> {
    buffer: Buffer,
    /// Scratch space for one column at a time.
    bits: [u64; MOST_ROWS],
    counts: Vec<u32>,
    gathered: Vec<u8>,
    values_left: usize,
    /// Whether one of the rows in hand may hold something that has no column, and is not among the
    /// root's `others`.
    saw_others: bool,
    drops_unknown: bool,
    types: &'w mut dyn Types,
}

impl Work<'_> {
    fn spend(&mut self, values: usize) -> Outcome {
        self.values_left = self
            .values_left
            .checked_sub(values)
            .ok_or_else(Fault::full)?;
        Ok(())
    }
}

struct Table<'a> {
    root: Record<'a>,
    /// 1 for each row that is not null.
    valid: Vec<u8>,
    unknown: Texts,
    options: &'a Options,
    work: Work<'a>,
}

impl Table<'_> {
    /// When some rows fail together, half as many are tried, until the bad one stands alone.
    fn read_all(&mut self, payloads: &[Option<&[u8]>]) -> Option<(usize, Box<Fault>)> {
        let length = |payload: &Option<&[u8]>| payload.map_or(0, <[u8]>::len);
        let (mut faults, mut step, mut has_room) = (None, MOST_ROWS, false);
        while let (done, rest @ [_, ..]) = payloads.split_at(self.root.len()) {
            let mut size = 0;
            self.root.each_store(&mut |store| size += store.bytes());
            if size >= BATCH_BYTES {
                break;
            }
            if !has_room && done.len() >= MOST_ROWS / 2 {
                let times = (payloads.len() as f64 / done.len() as f64)
                    .min(BATCH_BYTES as f64 / size as f64);
                self.root
                    .each_store(&mut |store| store.expect(1.15 * times));
                has_room = true;
            }
            let mut bytes = 0;
            let fits = |payload: &&Option<&[u8]>| {
                bytes += length(payload);
                bytes <= MOST_BYTES
            };
            let rows = &rest[..rest.iter().take(step).take_while(fits).count().max(1)];
            let outcome = match (self.read(rows, self.options.max_depth), rows) {
                (Err(fault), [Some(payload)]) => self.judge(payload, fault),
                (outcome, _) => outcome,
            };
            match outcome {
                Ok(()) => step = MOST_ROWS.min(step + step.div_ceil(2)),
                Err(_) if rows.len() > 1 => step = rows.len() / 2,
                Err(fault) if fault.cause == Cause::Full && !done.is_empty() => break,
                Err(mut fault) => {
                    fault.row = done.len();
                    faults.get_or_insert((0, fault)).0 += 1;
                    if !self.options.tolerant || self.read(&[None], 0).is_err() {
                        break;
                    }
                }
            }
        }
        faults
    }

    /// Adds all of the rows, or none.
    fn read(&mut self, payloads: &[Option<&[u8]>], depth: usize) -> Outcome {
        let before = self.root.len();
        self.try_read(payloads, depth).inspect_err(|_| {
            self.root.truncate(before);
            self.unknown.truncate(before);
        })?;
        self.valid
            .extend(payloads.iter().map(|payload| u8::from(payload.is_some())));
        Ok(())
    }

    fn try_read(&mut self, payloads: &[Option<&[u8]>], depth: usize) -> Outcome {
        let mut messages = [&[][..]; MOST_ROWS];
        for (message, payload) in messages.iter_mut().zip(payloads) {
            if let Some(payload) = payload {
                *message = &payload[self.header(payload)?..];
            }
        }
        let (work, mut rows) = (&mut self.work, Vec::with_capacity(payloads.len()));
        work.buffer.clear();
        work.buffer
            .extend(messages[..payloads.len()].iter().copied(), &mut rows)?;
        work.saw_others = false;
        work.values_left = if payloads.len() > 1 {
            MOST_VALUES
        } else {
            usize::MAX
        };
        self.root.read(work, &rows, depth)?;
        if work.drops_unknown || !work.saw_others && self.root.others.is_empty() {
            let end = self.unknown.bytes.len() as u32;
            self.unknown.offsets.resize(self.root.len() + 1, end);
            return Ok(());
        }
        self.root.others.sort_by_key(|(row, _)| *row);
        let (data, mut at_root) = (work.buffer.bytes(), &self.root.others[..]);
        let (mut note, mut records) = (Vec::new(), Vec::new());
        for (at, row) in rows.iter().enumerate() {
            note.clear();
            note.push(VERSION);
            if work.saw_others {
                let data = &data[row.range()];
                let report = &validate(self.root.of, data, depth).map_err(|_| Fault::invalid())?;
                others::note(
                    self.root.of,
                    Some(&self.root),
                    Valid { data, report },
                    &[data],
                    &mut note,
                );
            } else {
                records.clear();
                while let Some((_, span)) = at_root.first().filter(|(row, _)| *row == at) {
                    records.extend_from_slice(&data[span.range()]);
                    at_root = &at_root[1..];
                }
                Note::write(&records, &[], &mut note);
            }
            match (&note[..], self.options.unknown) {
                ([VERSION], _) => self.unknown.push(&[])?,
                (_, Unknown::Raise) => return Err(unknown::refusal(self.root.of, &note)),
                _ => self.unknown.push(&note)?,
            }
        }
        Ok(())
    }

    /// The length of what comes before the message.
    #[inline]
    fn header(&self, payload: &[u8]) -> Outcome<usize> {
        match &self.options.confluent {
            None => Ok(0),
            Some(indexes) => Header::expect(payload, indexes),
        }
    }

    /// Says what is wrong with a payload that failed alone. The validator has the last word.
    #[cold]
    fn judge(&mut self, payload: &[u8], mut fault: Box<Fault>) -> Outcome {
        let header = self.header(payload)?;
        validate(self.root.of, &payload[header..], self.options.max_depth).map_err(
            |mut error| {
                error.offset += header;
                let cause = if error.is_too_deep() {
                    Cause::TooDeep
                } else {
                    Cause::Invalid
                };
                let mut fault = Fault::new(&error).at(error.offset).because(cause);
                fault.path = error.path();
                fault
            },
        )?;
        if fault.cause == Cause::Invalid {
            // Normal form can be a level deeper: it spells out the empty value of a map.
            let Err(again) = self.read(&[Some(payload)], usize::MAX) else {
                return Ok(());
            };
            fault = again;
        }
        if matches!(fault.cause, Cause::Value | Cause::FarTime | Cause::OddTime) {
            // A place past the payload is in a normalised copy of it.
            fault.offset = Some(fault.offset + header)
                .filter(|&at| at <= payload.len())
                .unwrap_or(header);
            fault.problem = format!(
                "{} at byte {} has no form in Arrow: {}",
                fault.path, fault.offset, fault.problem
            );
        }
        Err(fault)
    }

    fn finish(self) -> ArrayData {
        let len = self.root.len();
        let (mut fields, mut arrays) = self.root.finish(Some(&nulls(&self.valid)));
        if self.options.unknown == Unknown::Keep {
            let has_some = self
                .unknown
                .offsets
                .windows(2)
                .map(|row| u8::from(row[0] != row[1]));
            let valid = nulls(&has_some.collect::<Vec<_>>());
            fields.push(arrow::Field::new(UNKNOWN, DataType::Binary, true));
            arrays.push(assemble(
                self.unknown
                    .finish(DataType::Binary)
                    .len(len)
                    .nulls(Some(valid)),
            ));
        }
        assemble(
            ArrayData::builder(DataType::Struct(fields.into()))
                .len(len)
                .child_data(arrays),
        )
    }
}
