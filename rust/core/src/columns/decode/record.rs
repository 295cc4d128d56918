//! The columns of one message type, and reading one level of many messages into them.

use arrow_buffer::NullBuffer;
use arrow_data::ArrayData;
use arrow_schema as arrow;

use super::buffer::Span;
use super::column::Column;
use super::values::Store;
use super::{MOST_ROWS, Work};
use crate::columns::{Fault, Outcome, Plan, column_name};
use crate::decode::validate;
use crate::schema::{Field, MessageType};
use crate::wire::Reader;

pub struct Record<'a> {
    pub of: &'a MessageType,
    /// In the order of the plans.
    pub columns: Vec<Column<'a>>,
    /// Their places, in the order in which the writer is thought to write them.
    pub order: Vec<usize>,
    /// How many more times the rows may fail to teach a better order.
    pub patience: u8,
    /// For each ordinary field of the type, its place in `columns`.
    places: Vec<Option<u32>>,
    len: usize,
    /// The records that have no column in the rows in hand, each with its row.
    pub others: Vec<(usize, Span)>,
    cursors: Vec<Span>,
    /// For each oneof in turn, how many of its members each of the rows in hand has.
    members: Vec<u8>,
}

impl<'a> Record<'a> {
    /// Nothing if the plans do not fit the type.
    pub fn new(of: &'a MessageType, plans: &'a [Plan]) -> Option<Self> {
        let (mut places, mut columns) = (vec![None; of.fields.len()], Vec::new());
        for plan in plans {
            let field = of
                .field(plan.number)
                .or_else(|| of.extension(plan.number))?;
            if !field.is_extension && places[field.index].replace(columns.len() as u32).is_some() {
                return None;
            }
            columns.push(Column::new(field, plan, of.map_entry)?);
        }
        let mut order: Vec<_> = (0..columns.len()).collect();
        order.sort_by_key(|&at| columns[at].field.number);
        Some(Self {
            of,
            columns,
            order,
            patience: 4,
            places,
            len: 0,
            others: Vec::new(),
            cursors: Vec::new(),
            members: Vec::new(),
        })
    }

    /// The place of a field's column, if it has one.
    #[inline]
    pub fn place(&self, field: &Field) -> Option<usize> {
        match field.is_extension {
            true => (self.columns.iter()).rposition(|column| std::ptr::eq(column.field, field)),
            false => self.places[field.index].map(|place| place as usize),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds a row for each of at most `MOST_ROWS` messages. An empty span stands for an absent one
    /// too. After a fault the columns must be truncated.
    pub fn read(&mut self, work: &mut Work<'_>, rows: &[Span], depth: usize) -> Outcome {
        work.spend(rows.len() * self.columns.len())?;
        if !self.scan(work, rows, depth)? {
            self.scan_again(work, rows, depth)?;
        }
        (self.columns.iter_mut()).try_for_each(|column| column.fill(work, depth))?;
        self.len += rows.len();
        Ok(())
    }

    /// As `read`, for any number of messages below the root.
    pub fn read_inside(&mut self, work: &mut Work<'_>, messages: &[Span], depth: usize) -> Outcome {
        for (before, rows) in (0..).step_by(MOST_ROWS).zip(messages.chunks(MOST_ROWS)) {
            self.read(work, rows, depth).map_err(|mut fault| {
                fault.row += before;
                fault
            })?;
            work.saw_others |= !self.others.is_empty();
        }
        Ok(())
    }

    /// Runs each column's loop, and tells whether that read every row to its end.
    fn scan(&mut self, work: &mut Work<'_>, rows: &[Span], depth: usize) -> Outcome<bool> {
        rows.clone_into(&mut self.cursors);
        self.others.clear();
        self.members.clear();
        self.members.resize(self.of.oneofs.len() * rows.len(), 0);
        let hits = &mut [0; MOST_ROWS][..rows.len()];
        for turn in 0..self.order.len() {
            if self.columns[self.order[turn]].follows_others {
                self.pass_others(work, depth)?;
            }
            let column = &mut self.columns[self.order[turn]];
            column.scan(
                work.buffer.bytes(),
                &mut self.cursors,
                depth,
                &mut work.bits,
                hits,
            )?;
            if let Some(oneof) = column.field.oneof {
                let members = &mut self.members[usize::from(oneof) * rows.len()..];
                (members.iter_mut().zip(&*hits))
                    .for_each(|(count, hit)| *count = count.saturating_add(*hit));
            }
        }
        if !self.is_done() {
            self.pass_others(work, depth)?;
        }
        if self.members.iter().fold(0, |all, count| all | count) > 1 {
            let twice = self
                .members
                .iter()
                .enumerate()
                .filter(|(_, count)| **count > 1);
            twice.for_each(|(at, _)| self.cursors[at % rows.len()].give_up());
        }
        Ok(self.is_done())
    }

    fn is_done(&self) -> bool {
        (self.cursors.iter()).fold(true, |all, row| all & row.is_done())
    }

    /// For rows of which some stopped. Either their writer has another order, which is learnt, or
    /// they need a rule of parsing, and the core writes them again with that applied.
    #[cold]
    fn scan_again(&mut self, work: &mut Work<'_>, rows: &[Span], depth: usize) -> Outcome {
        self.truncate(self.len);
        let stopped = self.cursors.iter().filter(|row| !row.is_done()).count();
        if 8 * stopped >= rows.len() && self.learn(work, rows) {
            if self.scan(work, rows, depth)? {
                return Ok(());
            }
            self.truncate(self.len);
        }
        let mut rows = rows.to_vec();
        self.normalise(work, &mut rows, &self.cursors, depth)?;
        match self.scan(work, &rows, depth)? {
            true => Ok(()),
            false => Err(Fault::invalid()),
        }
    }

    /// Moves each cursor past the records that have no column, and validates those.
    #[inline(never)]
    fn pass_others(&mut self, work: &Work<'_>, depth: usize) -> Outcome {
        let (data, rows) = (work.buffer.bytes(), self.cursors.len());
        // Only the core reads the items of a MessageSet.
        for at in (0..rows).take_while(|_| !self.of.message_set) {
            let row = self.cursors[at];
            let (mut reader, mut end, mut has_payloads) =
                (Reader::within(data, row.range()), row.start, false);
            while !reader.is_empty()
                && let Ok(tag) = reader.tag()
                && let field = self.of.field_for(tag, usize::MAX)
                && field.is_none_or(|field| self.place(field).is_none())
                && reader.value_within(tag, depth).is_ok()
            {
                if let Some(oneof) = field.and_then(|field| field.oneof) {
                    let count = &mut self.members[usize::from(oneof) * rows + at];
                    *count = count.saturating_add(1);
                }
                has_payloads |= field.is_some() && matches!(tag & 7, 2 | 3);
                end = reader.pos() as u32;
            }
            if has_payloads && validate(self.of, &data[Span { end, ..row }.range()], depth).is_err()
            {
                return Err(Fault::invalid());
            }
            if end != row.start {
                self.others.push((at, Span { end, ..row }));
                self.cursors[at].start = end;
            }
        }
        Ok(())
    }

    pub fn truncate(&mut self, rows: usize) {
        self.len = rows;
        self.columns
            .iter_mut()
            .for_each(|column| column.truncate(rows));
    }

    pub fn each_store(&mut self, visit: &mut dyn FnMut(&mut dyn Store)) {
        self.columns
            .iter_mut()
            .for_each(|column| column.each_store(visit));
    }

    /// The fields and arrays of a struct. At the root, `outer` says which payloads were null.
    pub fn finish(self, outer: Option<&NullBuffer>) -> (Vec<arrow::Field>, Vec<ArrayData>) {
        let finish = |column: Column<'_>| {
            let (name, nullable) = (
                column_name(column.field),
                column.valid.is_some() || outer.is_some(),
            );
            let array = column.finish(self.len, outer);
            (
                arrow::Field::new(name, array.data_type().clone(), nullable),
                array,
            )
        };
        self.columns.into_iter().map(finish).unzip()
    }
}
