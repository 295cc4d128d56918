//! From columns to the bytes that upb's deterministic serializer would write, a column at a time.
//!
//! `bind` matches columns to fields once. Then, for a stretch of rows, `fields` gets each column's
//! values, and `slots` writes them. A struct's messages are a column of bytes to the struct above it.

mod bind;
mod fields;
mod numbers;
mod slots;
mod texts;

use std::ops::Range;

use arrow_buffer::{Buffer, NullBufferBuilder};
use arrow_data::ArrayData;
use arrow_schema::DataType;

use self::bind::Struct;
use super::layout::{Present, Rows, values_of};
use super::unknown::{UNKNOWN, restore};
use super::{Fault, MOST_IN_COLUMN, Outcome, Strings};
use crate::schema::MessageType;
use crate::transcode::Types;

/// The most rows in a stretch, so that the bytes at their cursors stay in the cache.
const STRETCH: usize = 256;
/// The most bytes or items in one buffer of a stretch, unless that has only one row.
const STRETCH_BYTES: usize = 1 << 20;

struct Work<'a> {
    /// Finds the type in an Any.
    types: &'a mut dyn Types,
    is_one_row: bool,
    /// The largest size that the stretch has asked for.
    peak: usize,
}

impl Work<'_> {
    /// Asks for room. If there is none, the stretch is tried again with fewer rows.
    fn prefer(&mut self, size: usize) -> Outcome {
        self.peak = self.peak.max(size);
        match self.is_one_row || size <= STRETCH_BYTES {
            true => Ok(()),
            false => Err(Fault::full()),
        }
    }

    /// As `prefer`, for a size that the payloads are sure to reach.
    fn require(&mut self, size: usize) -> Outcome {
        match size <= MOST_IN_COLUMN {
            true => self.prefer(size),
            false => Err(Fault::full()),
        }
    }
}

/// The payloads so far.
struct Output<'a> {
    prefix: &'a [u8],
    bytes: Vec<u8>,
    ends: Vec<usize>,
    valid: Vec<bool>,
}

/// Binary arrays with `prefix` and a payload for each of these rows of a struct. There are several
/// only if one would pass 2 GiB. A fault that lies in no one row has `usize::MAX` for its row.
pub fn encode(
    of: &MessageType,
    table: &ArrayData,
    rows: Range<usize>,
    prefix: &[u8],
    types: &mut dyn Types,
) -> Outcome<Vec<ArrayData>> {
    let root = Struct::new(of, values_of(table), true).map_err(|fault| fault.in_row(usize::MAX))?;
    let mut out = Output {
        prefix,
        bytes: Vec::new(),
        ends: Vec::with_capacity(rows.len()),
        valid: Vec::with_capacity(rows.len()),
    };
    let (mut start, mut most) = (rows.start, STRETCH);
    while start < rows.end {
        let stretch = start..rows.end.min(start + most);
        let mut work = Work {
            types,
            is_one_row: stretch.len() == 1,
            peak: 0,
        };
        // Halving a stretch both makes it fit and finds the first row that has a fault.
        match out.add(&root, table, stretch.clone(), &mut work) {
            Err(fault) if work.is_one_row => return Err(fault.in_row(start)),
            Err(_) => {
                most = stretch.len() / 2;
                out.truncate(start - rows.start);
                continue;
            }
            Ok(()) if work.peak < STRETCH_BYTES / 4 => most = STRETCH.min(most * 2),
            Ok(()) => {}
        }
        if start == rows.start {
            let rest = (out.bytes.len() / stretch.len() + 1).saturating_mul(rows.end - stretch.end);
            out.bytes.reserve(rest.min(16 * STRETCH_BYTES) / 8 * 9);
        }
        start = stretch.end;
    }
    Ok(arrays(&Buffer::from_vec(out.bytes), &out.ends, &out.valid))
}

impl Output<'_> {
    fn add(
        &mut self,
        root: &Struct<'_>,
        table: &ArrayData,
        rows: Range<usize>,
        work: &mut Work<'_>,
    ) -> Outcome {
        let (first, count) = (self.ends.len(), rows.len());
        let Present { places, rows } = root.rows_with_a_message(table, rows);
        let messages = root.messages(&rows, work)?;
        let unknown = root.unknown_values(&rows)?;
        for (at, &place) in places.iter().enumerate() {
            self.pad(first + place as usize);
            match unknown.get(at) {
                Some(Some(value)) => self.push(&restore(root.of, messages.get(at), value)?)?,
                _ => self.push(messages.get(at))?,
            }
        }
        self.pad(first + count);
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, message: &[u8]) -> Outcome {
        if self.prefix.len() + message.len() > MOST_IN_COLUMN {
            return Err(Fault::full());
        }
        if !self.prefix.is_empty() {
            self.bytes.extend_from_slice(self.prefix);
        }
        self.bytes.extend_from_slice(message);
        self.ends.push(self.bytes.len());
        self.valid.push(true);
        Ok(())
    }

    /// Adds nulls until there are this many rows.
    #[inline(always)]
    fn pad(&mut self, rows: usize) {
        while self.ends.len() < rows {
            self.ends.push(self.bytes.len());
            self.valid.push(false);
        }
    }

    fn truncate(&mut self, rows: usize) {
        self.ends.truncate(rows);
        self.valid.truncate(rows);
        self.bytes.truncate(self.ends.last().map_or(0, |&end| end));
    }
}

impl<'a> Struct<'a> {
    /// The rows that do not become nulls, as rows of the columns.
    ///
    /// For a null, `decode` gives a null in every column, and only then in one with no presence.
    fn rows_with_a_message(&self, table: &ArrayData, rows: Range<usize>) -> Present {
        let Present { places, rows } = Present::new(table, &Rows::Range(rows));
        let rows = rows.in_children(values_of(table));
        let own = self
            .columns
            .iter()
            .filter(|column| !column.field.is_extension);
        let Some(telling) = own.clone().find(|column| !column.field.presence) else {
            return Present { places, rows };
        };
        if own.count() < self.of.fields.len()
            || Present::new(telling.data, &rows).places.len() == places.len()
        {
            return Present { places, rows };
        }
        let (mut is_set, all) = (vec![false; places.len()], rows.map(|row| row));
        for data in self
            .columns
            .iter()
            .map(|column| column.data)
            .chain(self.unknown)
        {
            for place in Present::new(data, &rows).places {
                is_set[place as usize] = true;
            }
        }
        let kept = (0..places.len()).filter(|&at| is_set[at]);
        let (places, rows) = kept.map(|at| (places[at], all[at])).unzip();
        Present {
            places,
            rows: Rows::Picked(rows),
        }
    }

    /// The values of the column `_unknown`, or none at all if these rows have only nulls.
    fn unknown_values(&self, rows: &Rows) -> Outcome<Vec<Option<&'a [u8]>>> {
        let Some(data) = self
            .unknown
            .filter(|data| !Present::new(data, rows).places.is_empty())
        else {
            return Ok(Vec::new());
        };
        Strings::pick(data, rows).ok_or_else(|| {
            let given = data.data_type();
            Fault::new(format!(
                "expected the bytes that decoding gave, not {given}"
            ))
            .inside(UNKNOWN)
        })
    }
}

fn arrays(bytes: &Buffer, mut ends: &[usize], mut valid: &[bool]) -> Vec<ArrayData> {
    let (mut arrays, mut start) = (Vec::new(), 0);
    while !ends.is_empty() {
        let len = ends.partition_point(|end| end - start <= MOST_IN_COLUMN);
        let offsets = std::iter::once(0).chain(ends[..len].iter().map(|end| (end - start) as i32));
        let mut nulls = NullBufferBuilder::new(len);
        nulls.append_slice(&valid[..len]);
        let buffers = vec![
            offsets.collect(),
            bytes.slice_with_length(start, ends[len - 1] - start),
        ];
        let array = ArrayData::builder(DataType::Binary)
            .len(len)
            .nulls(nulls.finish());
        arrays.push(
            array
                .buffers(buffers)
                .build()
                .expect("its offsets are in order"),
        );
        (start, ends, valid) = (ends[len - 1], &ends[len..], &valid[len..]);
    }
    arrays
}
