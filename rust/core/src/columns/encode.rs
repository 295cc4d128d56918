//! From columns to the bytes that upb's deterministic serializer would write.

use std::ops::Range;

use arrow_buffer::{Buffer, NullBufferBuilder};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use smallvec::SmallVec;

use super::source::{Shape, Source, Struct};
use super::{Fault, MOST_IN_COLUMN, Outcome};
use crate::decode::{Valid, compare_keys, validate};
use crate::encode::{Normaliser, Order};
use crate::schema::{Field, Kind, MessageType};
use crate::wire::{self, Value, Writer};

/// How many rows have their numbers cast at a time, so that those stay in the cache.
const STRETCH: usize = 200;

/// Binary arrays with a payload for each of these rows of a struct. There are several only if one
/// would pass 2 GiB. A fault that lies in no one row has `usize::MAX` for its row.
pub fn encode(of: &MessageType, table: &ArrayData, rows: Range<usize>) -> Outcome<Vec<ArrayData>> {
    let (mut out, mut ends) = (Writer::default(), Vec::with_capacity(rows.len()));
    let mut valid = Vec::with_capacity(rows.len());
    let in_row = |mut fault: Box<Fault>, row| {
        fault.row = row;
        fault
    };
    for start in (rows.start..rows.end.max(rows.start + 1)).step_by(STRETCH) {
        let stretch = start..rows.end.min(start + STRETCH);
        let root =
            Struct::new(of, table, stretch.clone()).map_err(|fault| in_row(fault, usize::MAX))?;
        // `decode` gives nulls in every column for a null, and only then in a column with no presence.
        let shows_nulls =
            root.children.len() == of.fields.len() && of.fields.iter().any(|field| !field.presence);
        for row in stretch {
            let is_null = table.is_null(row)
                || shows_nulls
                    && root
                        .children
                        .iter()
                        .all(|child| child.resolve(row + root.shift).is_none());
            let before = out.size();
            if !is_null {
                root.write(row, &mut out)
                    .map_err(|fault| in_row(fault, row))?;
            }
            if out.size() - before > MOST_IN_COLUMN {
                return Err(in_row(Fault::full(), row));
            }
            valid.push(!is_null);
            ends.push(out.size());
        }
    }
    Ok(arrays(&Buffer::from_vec(out.finish()), &ends, &valid))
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

impl<'a> Struct<'a> {
    fn write(&self, row: usize, out: &mut Writer<'a>) -> Outcome {
        let row = row + self.shift;
        if self.has_rules {
            self.check(row)?;
        }
        for child in &self.children {
            if let Some(record) = child.records.get(row.wrapping_sub(child.start)) {
                let is_valid = child.nulls.is_none_or(|nulls| nulls.is_valid(row));
                out.prefix(record, usize::from(record[15]) * usize::from(is_valid));
            } else if let Some((source, at)) = child.resolve(row) {
                (source.write(at, child.field.omits_zero(), out))
                    .map_err(|fault| fault.inside(&child.field.name))?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn check(&self, row: usize) -> Outcome {
        let (mut holders, mut required) =
            (SmallVec::<[_; 8]>::from_elem(None, self.of.oneofs.len()), 0);
        let ruled = self
            .children
            .iter()
            .filter(|child| child.field.required || child.field.oneof.is_some());
        for field in ruled
            .filter(|child| child.resolve(row).is_some())
            .map(|child| child.field)
        {
            required += usize::from(field.required);
            if let Some(other) = field
                .oneof
                .and_then(|oneof| holders[usize::from(oneof)].replace(&field.name))
            {
                return Err(
                    Fault::new(format!("{other}, of the same oneof, has a value too"))
                        .inside(&field.name),
                );
            }
        }
        let is_set = |field: &Field| {
            (self.children.iter())
                .any(|child| child.field.number == field.number && child.resolve(row).is_some())
        };
        let mut fields = self
            .of
            .fields
            .iter()
            .take_while(|_| required < self.of.required);
        match fields.find(|field| field.required && !is_set(field)) {
            Some(field) => Err(Fault::new("the field is required").inside(&field.name)),
            None => Ok(()),
        }
    }
}

impl<'a> Source<'a> {
    /// The source and the row that hold the value of `row`, unless that is null.
    #[inline(always)]
    fn resolve(&self, row: usize) -> Option<(&Self, usize)> {
        #[inline(never)]
        fn look_up<'s, 'a>(values: &'s Source<'a>, key: u64) -> Option<(&'s Source<'a>, usize)> {
            values.resolve(key as usize)
        }
        match &self.shape {
            _ if self.nulls.is_some_and(|nulls| nulls.is_null(row)) => None,
            Shape::Null => None,
            Shape::Dictionary(keys, values) => look_up(values, keys[row - self.start]),
            _ => Some((self, row)),
        }
    }

    #[inline(always)]
    fn require(&self, row: usize) -> Outcome<(&Self, usize)> {
        self.resolve(row)
            .ok_or_else(|| Fault::new("a list or a map cannot hold a null"))
    }

    /// Writes the records of a resolved row.
    #[inline(always)]
    fn write(&self, row: usize, omits_zero: bool, out: &mut Writer<'a>) -> Outcome {
        let field = self.field;
        match &self.shape {
            Shape::List(places, items) => items.write_list(places[row - self.start].clone(), out),
            _ if field.kind.is_message() => self.write_message(row, out),
            _ => {
                let value = self.scalar(row)?;
                if !(omits_zero && value.is_zero()) {
                    out.record(field.tag, value);
                }
                Ok(())
            }
        }
    }

    #[inline(always)]
    fn scalar(&self, row: usize) -> Outcome<Value<'a>> {
        let field = self.field;
        let bits = match &self.shape {
            Shape::Numbers(numbers) => {
                if !numbers.misfits.is_empty()
                    && numbers.misfits.binary_search(&(row - self.start)).is_ok()
                {
                    return Err(self.misfit());
                }
                numbers.bits[row - self.start]
            }
            Shape::Strings(strings) => match (field.kind, strings.get(row)) {
                (Kind::Enum, name) => number_of(field, name)?,
                (Kind::String, text) if !text.is_ascii() && wire::utf8(text).is_none() => {
                    return Err(Fault::new("the value is not UTF-8"));
                }
                (_, bytes) => return Ok(Value::Bytes(bytes)),
            },
            _ => return Err(self.misfit()),
        };
        match field.is_simple || field.accepts(bits) {
            true => Ok(Value::Varint(bits)),
            false => Err(Fault::new(format!("the enum has no value {}", bits as i32))),
        }
    }

    #[cold]
    fn misfit(&self) -> Box<Fault> {
        let field = self.field;
        let wanted = (field.message()).map_or_else(
            || format!("{:?}", field.kind).to_lowercase(),
            |of| of.full_name.clone(),
        );
        let list = if field.is_map {
            "a map of "
        } else if field.repeated {
            "repeated "
        } else {
            ""
        };
        Fault::new(match self.shape {
            Shape::Wrong(given) => format!("Arrow's {given} cannot be cast to {list}{wanted}"),
            _ => format!(
                "the value does not fit {wanted} exactly; cast the column if the loss is meant"
            ),
        })
    }

    fn write_message(&self, row: usize, out: &mut Writer<'a>) -> Outcome {
        let field = self.field;
        let mark = match field.kind {
            Kind::Group => {
                out.varint(field.tag.into());
                None
            }
            _ => Some(out.open_record(field.tag)),
        };
        let of = field.message().expect("it is a message");
        match &self.shape {
            Shape::Struct(fields) => fields.write(row, out)?,
            Shape::Wrapper(value) => value.write(row, true, out)?,
            Shape::Strings(strings) => write_serialized(of, strings.get(row), out)?,
            Shape::Time(clock, nanos) => {
                let parts = clock
                    .to_fields(nanos[row - self.start])
                    .ok_or_else(|| self.misfit())?;
                for (part, value) in of.fields.iter().zip(parts).filter(|&(_, value)| value != 0) {
                    out.record(part.tag, Value::Varint(value as u64));
                }
            }
            _ => return Err(self.misfit()),
        }
        match mark {
            Some(mark) => _ = out.close(mark),
            None => out.varint((field.tag + 1).into()),
        }
        Ok(())
    }

    fn write_list(&self, items: Range<usize>, out: &mut Writer<'a>) -> Outcome {
        let field = self.field;
        let place =
            |fault: Box<Fault>, at: usize| fault.inside(format_args!("[{}]", at - items.start));
        match &self.shape {
            _ if items.is_empty() => {}
            _ if field.is_map => self
                .write_map(items.clone(), out)
                .map_err(|(fault, at)| place(fault, at))?,
            Shape::Numbers(numbers) if field.packed && self.is_plain && self.nulls.is_none() => {
                let bits = &numbers.bits[items.start - self.start..items.end - self.start];
                out.packed(field.tag, field.kind.wire_type() as u32, bits);
            }
            _ if field.packed => {
                let mark = out.open_record(field.tag);
                for at in items.clone() {
                    let value = self.require(at).and_then(|(source, at)| source.scalar(at));
                    out.number(
                        field.kind.wire_type() as u32,
                        value.map_err(|fault| place(fault, at))?.number(),
                    );
                }
                out.close(mark);
            }
            _ => {
                for at in items.clone() {
                    (self
                        .require(at)
                        .and_then(|(source, at)| source.write(at, false, out)))
                    .map_err(|fault| place(fault, at))?;
                }
            }
        }
        Ok(())
    }

    fn write_map(
        &self,
        entries: Range<usize>,
        out: &mut Writer<'a>,
    ) -> Result<(), (Box<Fault>, usize)> {
        let Shape::Struct(Struct {
            children, shift, ..
        }) = &self.shape
        else {
            return Err((self.misfit(), entries.start));
        };
        let [keys, values] = &children[..] else {
            return Err((
                Fault::new("an entry needs a key and a value"),
                entries.start,
            ));
        };
        let mut sorted = SmallVec::<[_; 8]>::new();
        for at in entries {
            let key = self.require(at).and_then(|_| keys.require(at + shift));
            sorted.push((
                key.and_then(|(source, at)| source.scalar(at))
                    .map_err(|fault| (fault, at))?,
                at,
            ));
        }
        sorted.sort_by(|a, b| compare_keys(keys.field.kind, a.0, b.0));
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err((Fault::new("the map has this key twice"), pair[1].1));
        }
        for (key, at) in sorted {
            let mark = out.open_record(self.field.tag);
            out.record(keys.field.tag, key);
            (values
                .require(at + shift)
                .and_then(|(source, at)| source.write(at, false, out)))
            .map_err(|fault| (fault, at))?;
            out.close(mark);
        }
        Ok(())
    }
}

fn number_of(field: &Field, name: &[u8]) -> Outcome<u64> {
    let named = field.enum_type().and_then(|values| values.number(name));
    let number = named
        .or_else(|| wire::utf8(name)?.parse().ok())
        .ok_or_else(|| {
            let shown = &name[..name.len().min(80)];
            Fault::new(format!(
                "the enum has no value \"{}\"",
                shown.escape_ascii()
            ))
        })?;
    Ok(i64::from(number) as u64)
}

#[inline(never)]
fn write_serialized(of: &MessageType, data: &[u8], out: &mut Writer<'_>) -> Outcome {
    let report = &validate(of, data, usize::MAX).map_err(Fault::new)?;
    if report.is_normal() && !of.reaches_map {
        out.bytes.extend_from_slice(data);
        return Ok(());
    }
    let mut normaliser = Normaliser::new(Order::Deterministic, data.len());
    normaliser.message(Valid { data, report }, of, &[data]);
    normaliser
        .out
        .drain(|piece| out.bytes.extend_from_slice(piece));
    match normaliser.complete {
        true => Ok(()),
        false => Err(Fault::new("the message lacks a required field")),
    }
}
