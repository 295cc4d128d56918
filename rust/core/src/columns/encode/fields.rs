//! Turns some rows of a struct's columns into the values of fields.
//!
//! A fault's `row` is a position among the rows that the function was given. Each caller turns that
//! into a position among its own, and adds its step to the path.

use std::ops::Range;

use arrow_data::ArrayData;

use super::bind::{Column, Shape, Struct};
use super::slots::{Part, Spans, Values, assemble, pack};
use super::{Work, numbers, texts};
use crate::columns::layout::{Present, Rows, checked_total, first_gap, item_ranges, values_of};
use crate::columns::time::Clock;
use crate::columns::{Fault, Outcome, column_name};
use crate::decode::{compare_keys, split_entry};
use crate::encode::{Normaliser, Order};
use crate::schema::{Field, Kind, MessageType};
use crate::stack::descend;

const NULL_ITEM: &str = "a list or a map cannot hold a null";

impl<'a> Struct<'a> {
    /// The messages in these rows of the columns.
    pub fn messages(&self, rows: &Rows, work: &mut Work<'_>) -> Outcome<Spans<'static>> {
        let mut parts = Vec::with_capacity(self.columns.len());
        for column in &self.columns {
            let part = column.part(self.of, rows, work);
            parts.push(part.map_err(|fault| self.in_field(fault, column.field))?);
        }
        self.check_required(&parts, rows.len())?;
        self.check_oneofs(&parts, rows.len())?;
        assemble(rows.len(), &parts, work)
    }

    /// A path names an entry of a map, and not its key or value.
    fn in_field(&self, fault: Box<Fault>, field: &Field) -> Box<Fault> {
        match self.of.map_entry {
            true => fault,
            false => fault.inside(column_name(field)),
        }
    }

    fn check_required(&self, parts: &[Part<'_>], count: usize) -> Outcome {
        let (of, mut parts) = (self.of, parts.iter().peekable());
        for field in of
            .fields
            .iter()
            .take_while(|_| of.required > 0 || of.map_entry)
        {
            let part = parts.next_if(|part| part.field.number == field.number);
            let problem = match part {
                None if of.map_entry => "an entry needs a key and a value",
                Some(_) if of.map_entry => NULL_ITEM,
                _ if field.required => "the field is required",
                _ => continue,
            };
            if let Some(row) = first_gap(part.map_or(&[], |part| &part.places), count) {
                return Err(self.in_field(Fault::new(problem).in_row(row), field));
            }
        }
        Ok(())
    }

    fn check_oneofs(&self, parts: &[Part<'_>], count: usize) -> Outcome {
        let mut members: Vec<_> = parts
            .iter()
            .filter(|part| part.field.oneof.is_some())
            .collect();
        members.sort_by_key(|part| part.field.oneof);
        let oneofs = members.chunk_by(|a, b| a.field.oneof == b.field.oneof);
        for members in oneofs.filter(|members| members.len() > 1) {
            let mut holders = vec![None; count];
            for Part { field, places, .. } in members {
                for &place in places {
                    if let Some(other) = holders[place as usize].replace(&field.name) {
                        let fault =
                            Fault::new(format!("{other}, of the same oneof, has a value too"));
                        return Err(fault.in_row(place as usize).inside(&field.name));
                    }
                }
            }
        }
        Ok(())
    }
}

impl<'a> Column<'a> {
    fn part(&self, holder: &MessageType, rows: &Rows, work: &mut Work<'_>) -> Outcome<Part<'a>> {
        let (field, Present { mut places, rows }) = (self.field, Present::new(self.data, rows));
        let values = match &self.shape {
            Shape::List(items) if !places.is_empty() => {
                items.lists(item_ranges(values_of(self.data), &rows), &mut places, work)?
            }
            _ => self
                .values(rows, work)
                .map_err(|fault| moved(fault, &places))?,
        };
        let values = match values {
            Values::Delimited(spans) if field.kind == Kind::Group || holder.message_set => {
                Values::Records(framed(holder, field, &spans))
            }
            values => values,
        };
        let omits_zero = field.omits_zero() && !holder.map_entry;
        Ok(Part {
            field,
            omits_zero,
            places,
            values,
        })
    }

    /// `rows` are in `values_of` the column, and none is null.
    fn values(&self, rows: Rows, work: &mut Work<'_>) -> Outcome<Values<'a>> {
        let (field, data) = (self.field, values_of(self.data));
        Ok(Values::Delimited(match &self.shape {
            _ if rows.len() == 0 => return Ok(Values::Numbers(Vec::new())),
            Shape::Numbers => return self.checked(numbers::cast(self, data, &rows)?),
            Shape::EnumNames(names) => return self.checked(texts::numbers(field, names, &rows)?),
            Shape::Strings(strings) => texts::strings(field, strings, &rows, work)?,
            Shape::Serialized(messages) => texts::serialized(field, messages, &rows, work)?,
            Shape::Json(messages) => texts::json(field, messages, &rows, work)?,
            Shape::Time(clock) => self.times(*clock, data, &rows, work)?,
            Shape::Struct(fields) => descend(|| fields.messages(&rows.in_children(data), work))?,
            Shape::Wrapper(value) => value.messages(&rows, work).map_err(|mut fault| {
                fault.path.clear();
                fault
            })?,
            Shape::List(_) | Shape::Wrong => return Err(self.wrong_type()),
        }))
    }

    /// Refuses a number that a closed enum lacks.
    fn checked(&self, bits: Vec<u64>) -> Outcome<Values<'a>> {
        if let Some(values) = self.field.enum_type().filter(|values| values.closed)
            && let Some(at) = bits.iter().position(|&bits| !values.accepts(bits as i32))
        {
            return Err(
                Fault::new(format!("the enum has no value {}", bits[at] as i32)).in_row(at),
            );
        }
        Ok(Values::Numbers(bits))
    }

    fn times(
        &self,
        clock: Clock,
        data: &ArrayData,
        rows: &Rows,
        work: &mut Work<'_>,
    ) -> Outcome<Spans<'static>> {
        let nanos = numbers::nanoseconds(data, rows, clock).ok_or_else(|| self.wrong_type())?;
        let mut times = Vec::with_capacity(nanos.len());
        for (at, &nanos) in nanos.iter().enumerate() {
            times.push(clock.to_fields(nanos).ok_or_else(|| self.misfit(at))?);
        }
        let fields = &self.field.message().expect("a time is a message").fields;
        let parts = fields.iter().zip(0..4).map(|(field, at)| Part {
            field,
            omits_zero: true,
            places: (0..times.len() as u32).collect(),
            values: Values::Numbers(times.iter().map(|time| time[at] as u64).collect()),
        });
        assemble(times.len(), &parts.collect::<Vec<_>>(), work)
    }

    /// The values of `lists`, which are ranges of this column of items. `places` has the message of
    /// each list, and is left with that of each value.
    fn lists(
        &self,
        mut lists: Vec<Range<usize>>,
        places: &mut Vec<u32>,
        work: &mut Work<'_>,
    ) -> Outcome<Values<'a>> {
        let (field, count) = (self.field, checked_total(&lists, self.data.len()));
        work.require(count).map_err(|fault| moved(fault, places))?;
        let mut kept = 0;
        for at in 0..lists.len() {
            (lists[kept], places[kept]) = (lists[at].clone(), places[at]);
            kept += usize::from(!lists[kept].is_empty());
        }
        lists.truncate(kept);
        places.truncate(kept);
        if field.packed
            && let Some(spans) = numbers::as_packed(self.data, field.kind, &lists)
        {
            return Ok(Values::Delimited(spans));
        }
        let values = self.items(&lists, count, work).map_err(|mut fault| {
            let mut list = 0;
            while fault.row >= lists[list].len() {
                fault.row -= lists[list].len();
                list += 1;
            }
            let index = std::mem::replace(&mut fault.row, places[list] as usize);
            fault.inside(format_args!("[{index}]"))
        })?;
        Ok(match values {
            Values::Numbers(bits) if field.packed => Values::Delimited(pack(field, bits, &lists)),
            values => {
                *places = owners(&lists, places, count);
                values
            }
        })
    }

    fn items(
        &self,
        lists: &[Range<usize>],
        count: usize,
        work: &mut Work<'_>,
    ) -> Outcome<Values<'a>> {
        let Present { places, rows } = Present::new(self.data, &Rows::joined(lists));
        if let Some(at) = first_gap(&places, count) {
            return Err(Fault::new(NULL_ITEM).in_row(at));
        }
        let mut values = self.values(rows, work)?;
        if let (Values::Delimited(entries), Some((key, _))) = (&mut values, self.field.entry()) {
            sort_entries(key.kind, entries, lists)?;
        }
        Ok(values)
    }
}

/// For a fault among the values that are not null.
fn moved(fault: Box<Fault>, places: &[u32]) -> Box<Fault> {
    let row = places.get(fault.row).map_or(0, |&place| place as usize);
    fault.in_row(row)
}

/// The place of each of the `count` items of `lists`, none of which is empty.
fn owners(lists: &[Range<usize>], places: &[u32], count: usize) -> Vec<u32> {
    // Only each list's first item is marked, since a loop over a list would branch on its length.
    let (mut owners, mut at, mut last) = (vec![0; count], 0, 0);
    for (list, &place) in lists.iter().zip(places) {
        owners[at] = place;
        at += list.len();
    }
    for owner in &mut owners {
        last = last.max(*owner);
        *owner = last;
    }
    owners
}

fn sort_entries(kind: Kind, entries: &mut Spans<'_>, maps: &[Range<usize>]) -> Outcome {
    let (mut start, mut sorted) = (0, Vec::new());
    for map in maps {
        let ranges = &mut entries.ranges[start..start + map.len()];
        sorted.clear();
        for (at, range) in (start..).zip(&*ranges) {
            sorted.push((
                split_entry(&entries.bytes[range.clone()]).0,
                range.clone(),
                at,
            ));
        }
        sorted.sort_by(|a, b| compare_keys(kind, a.0, b.0));
        if let Some(two) = sorted.windows(2).find(|two| two[0].0 == two[1].0) {
            return Err(Fault::new("the map has this key twice").in_row(two[1].2));
        }
        for (range, entry) in ranges.iter_mut().zip(&sorted) {
            *range = entry.1.clone();
        }
        start += map.len();
    }
    Ok(())
}

/// The records of groups, or of the items of a MessageSet.
fn framed(holder: &MessageType, field: &Field, messages: &Spans<'_>) -> Spans<'static> {
    let mut writer = Normaliser::new(Order::Any, 0);
    let range = |at| {
        let (start, mark) = (writer.out.size(), writer.open(holder, field));
        writer.out.share(messages.get(at));
        writer.close(holder, field, mark);
        start..writer.out.size()
    };
    let ranges = (0..messages.ranges.len()).map(range).collect();
    Spans {
        bytes: writer.out.finish().into(),
        ranges,
    }
}
