//! One field's column: what it holds, and the Arrow array that it becomes.

use std::sync::Arc;

use arrow_buffer::NullBuffer;
use arrow_data::ArrayData;
use arrow_schema::{self as arrow, DataType, TimeUnit};

use super::buffer::Span;
use super::loops::Tag;
use super::record::Record;
use super::values::{Numbers, Store, Texts, assemble, nulls, shrunk};
use crate::columns::time::Clock;
use crate::columns::{Form, Plan};
use crate::schema::{Field, Kind};

pub struct Column<'a> {
    pub field: &'a Field,
    pub plan: &'a Plan,
    pub tag: Tag,
    /// Whether records that have no column were seen just before this field's.
    pub follows_others: bool,
    /// 1 for each row that has a value, if the column can hold nulls.
    pub valid: Option<Vec<u8>>,
    /// For a list or a map, where each row's items start, and where the last row's end.
    pub offsets: Option<Vec<u32>>,
    /// A value for each row or, of a list, for each item. The items of a map are its entries.
    pub values: Values<'a>,
    /// The payloads that `scan` found in the rows in hand, for `fill`.
    pub spans: Vec<Span>,
    /// For a list, where each of those rows ends in `spans`.
    pub ends: Vec<u32>,
}

pub enum Values<'a> {
    Numbers(Numbers),
    /// Strings, bytes, the names of an enum's values, or messages as their bytes or as JSON.
    Texts(Texts),
    Record(Record<'a>),
    /// The record holds the parts of the times in hand, such as seconds and nanoseconds.
    Times(Record<'a>, Clock, TimeUnit, Vec<i64>),
}

impl<'a> Column<'a> {
    /// Nothing if the plan does not fit the field.
    pub fn new(field: &'a Field, plan: &'a Plan, is_in_entry: bool) -> Option<Self> {
        let record = || Record::new(field.message()?, &plan.children);
        let values = match (plan.form, field.kind) {
            (Form::Struct, _) if !field.is_map || plan.children.len() == 2 => {
                Values::Record(record()?)
            }
            _ if field.is_map => return None,
            (Form::Wrapper, _) if plan.children.len() == 1 => Values::Record(record()?),
            (Form::Time(clock, unit), _) => Values::Times(record()?, clock, unit, Vec::new()),
            (Form::Plain, kind) if kind.is_number() => Values::Numbers(Numbers::new(kind)),
            (Form::Plain, _)
            | (Form::EnumName, Kind::Enum)
            | (Form::Json, Kind::Message | Kind::Group) => Values::Texts(Texts::default()),
            _ => return None,
        };
        let is_filled = plan.default.is_some() && !field.kind.is_message();
        Some(Self {
            field,
            plan,
            tag: Tag::new(field.tag),
            follows_others: false,
            valid: (field.presence && !field.repeated && !is_in_entry && !is_filled).then(Vec::new),
            offsets: field.repeated.then(|| vec![0]),
            values,
            spans: Vec::new(),
            ends: Vec::new(),
        })
    }

    /// Forgets every row from `rows` on, also one that was only begun.
    pub fn truncate(&mut self, rows: usize) {
        if let Some(valid) = &mut self.valid {
            valid.truncate(rows);
        }
        let len = self.offsets.as_mut().map_or(rows, |offsets| {
            offsets.truncate(rows + 1);
            offsets[rows] as usize
        });
        match &mut self.values {
            Values::Numbers(numbers) => numbers.truncate(len),
            Values::Texts(texts) => texts.truncate(len),
            Values::Record(record) => record.truncate(len),
            Values::Times(.., times) => times.truncate(len),
        }
    }

    /// Visits the vectors that grow with the rows.
    pub fn each_store(&mut self, visit: &mut dyn FnMut(&mut dyn Store)) {
        self.valid.iter_mut().for_each(|valid| visit(valid));
        self.offsets.iter_mut().for_each(|offsets| visit(offsets));
        match &mut self.values {
            Values::Numbers(numbers) => visit(numbers.store()),
            Values::Texts(Texts { offsets, bytes }) => {
                visit(offsets);
                visit(bytes);
            }
            Values::Record(record) => record.each_store(visit),
            Values::Times(.., times) => visit(times),
        }
    }

    /// `outer` has the nulls of a column that has none of its own.
    pub fn finish(self, rows: usize, outer: Option<&NullBuffer>) -> ArrayData {
        let nulls = self.valid.as_deref().map(nulls).or_else(|| outer.cloned());
        let Some(offsets) = self.offsets else {
            return self.values.finish(self.field, self.plan.form, rows, nulls);
        };
        let items = (self.values).finish(self.field, self.plan.form, offsets[rows] as usize, None);
        let item = |name| Arc::new(arrow::Field::new(name, items.data_type().clone(), false));
        let of = match self.field.is_map {
            true => DataType::Map(item("entries"), false),
            false => DataType::List(item("item")),
        };
        let list = ArrayData::builder(of).add_buffer(shrunk(offsets));
        assemble(list.add_child_data(items).len(rows).nulls(nulls))
    }
}

impl Values<'_> {
    fn finish(self, field: &Field, form: Form, len: usize, nulls: Option<NullBuffer>) -> ArrayData {
        let array = match self {
            Self::Numbers(numbers) => numbers.finish(field.kind),
            Self::Texts(texts) if field.kind == Kind::String || form != Form::Plain => {
                texts.finish(DataType::Utf8)
            }
            Self::Texts(texts) => texts.finish(DataType::Binary),
            Self::Record(mut record) if form == Form::Wrapper => {
                let mut value = record.columns.remove(0);
                value.valid = None;
                return value.finish(len, nulls.as_ref());
            }
            Self::Record(record) => {
                let (fields, arrays) = record.finish(None);
                ArrayData::builder(DataType::Struct(fields.into())).child_data(arrays)
            }
            Self::Times(_, clock, unit, times) => ArrayData::builder(clock.data_type(unit))
                .add_buffer(match clock {
                    Clock::Date => shrunk(times.iter().map(|&day| day as i32).collect()),
                    _ => shrunk(times),
                }),
        };
        assemble(array.len(len).nulls(nulls))
    }
}
