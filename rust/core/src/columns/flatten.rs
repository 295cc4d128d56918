//! Makes a row of each message at a path, from a batch that `decode` made with a row for each payload.
//!
//! A path here is of places among an Arrow array's children. A list has one child, its items. So has a
//! map: its entries, whose children are the keys and the values. No array of `decode` has an offset.

use std::ops::Range;

use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::transform::MutableArrayData;
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{ArrowError, DataType, Field};

/// A batch ends at this many rows, or once the values that it repeats reach this size.
const MOST_ROWS: usize = 1 << 16;
const MOST_REPEATED_BYTES: usize = 8 << 20;

/// One column of the result. Its path leaves that of the rows somewhere, and then passes no list.
struct Pick {
    name: String,
    /// How many steps the two paths share.
    level: usize,
    values: ArrayData,
    /// Null also where a message on the way to the values is absent.
    nulls: Option<NullBuffer>,
}

pub struct Rows {
    /// For the root and each step of the path, where each row, or what holds it, is in that array.
    places: Vec<Vec<u32>>,
    picks: Vec<Pick>,
}

impl Rows {
    /// `columns` are names with paths from the root. Nothing if a path does not fit the batch.
    pub fn new(
        batch: &ArrayData,
        path: &[usize],
        columns: Vec<(String, Vec<usize>)>,
    ) -> Option<Self> {
        let (mut arrays, mut places) = (vec![batch], vec![Vec::from_iter(0..batch.len() as u32)]);
        // For each step, where the holder of each of its places is among those of the step before.
        let mut holders = Vec::new();
        for (level, &step) in path.iter().enumerate() {
            let (outer, inner) = (arrays[level], arrays[level].child_data().get(step)?);
            let (mut found, mut held_by) = (Vec::new(), Vec::new());
            for (holder, &place) in (0u32..).zip(&places[level]) {
                let items = inside(outer, place as usize..place as usize + 1);
                found.extend(
                    items
                        .filter(|&item| inner.is_valid(item))
                        .map(|item| item as u32),
                );
                held_by.resize(found.len(), holder);
            }
            arrays.push(inner);
            places.push(found);
            holders.push(held_by);
        }
        let mut chosen = Vec::from_iter(0..places[path.len()].len());
        for (level, held_by) in holders.iter().enumerate().rev() {
            chosen.iter_mut().for_each(|at| *at = held_by[*at] as usize);
            places[level] = chosen.iter().map(|&at| places[level][at]).collect();
        }
        let pick = |(name, steps): (String, Vec<usize>)| {
            let level = steps.iter().zip(path).take_while(|(a, b)| a == b).count();
            let (mut values, mut nulls) = (arrays[level], None);
            for &step in &steps[level..] {
                let is_struct = matches!(values.data_type(), DataType::Struct(_));
                values = values.child_data().get(step).filter(|_| is_struct)?;
                nulls = NullBuffer::union(nulls.as_ref(), values.nulls());
            }
            Some(Pick {
                name,
                level,
                values: values.clone(),
                nulls,
            })
        };
        Some(Self {
            picks: columns.into_iter().map(pick).collect::<Option<_>>()?,
            places,
        })
    }

    pub fn count(&self) -> usize {
        self.places[0].len()
    }

    /// A batch of some rows from `start` on; and for each, the place of its payload.
    pub fn batch(&self, start: usize) -> Result<(ArrayData, ArrayData), ArrowError> {
        let start = start.min(self.count());
        let rows = start..self.end_of_batch(start);
        let (mut fields, mut arrays) = (Vec::new(), Vec::new());
        for pick in &self.picks {
            fields.push(Field::new(
                &pick.name,
                pick.values.data_type().clone(),
                true,
            ));
            arrays.push(pick.take(&self.places[pick.level][rows.clone()])?);
        }
        let origins = ArrayData::builder(DataType::UInt32).len(rows.len());
        let origins = origins.add_buffer(Buffer::from_slice_ref(&self.places[0][rows.clone()]));
        Ok((table(fields, arrays, rows.len())?, origins.build()?))
    }

    fn end_of_batch(&self, start: usize) -> usize {
        let is_parent = |pick: &&Pick| pick.level + 1 < self.places.len();
        let mut parents: Vec<_> = self
            .picks
            .iter()
            .filter(is_parent)
            .map(|pick| (pick, usize::MAX, 0))
            .collect();
        let (most, mut bytes) = (self.count().min(start + MOST_ROWS), 0);
        let is_full_before = |&row: &usize| {
            for (pick, last, size) in &mut parents {
                let place = self.places[pick.level][row] as usize;
                if place != *last {
                    (*last, *size) = (place, size_of_values(&pick.values, place..place + 1));
                }
                bytes += *size;
            }
            bytes > MOST_REPEATED_BYTES && row > start
        };
        (start..most).find(is_full_before).unwrap_or(most)
    }
}

impl Pick {
    fn take(&self, places: &[u32]) -> Result<ArrayData, ArrowError> {
        let mut taken = MutableArrayData::try_new(vec![&self.values], false, places.len())?;
        for run in places.chunk_by(|&place, &next| place + 1 == next) {
            taken.try_extend(0, run[0] as usize, run[0] as usize + run.len())?;
        }
        let Some(nulls) = self
            .nulls
            .as_ref()
            .filter(|&nulls| Some(nulls) != self.values.nulls())
        else {
            return Ok(taken.freeze());
        };
        let nulls = places.iter().map(|&place| nulls.is_valid(place as usize));
        taken.into_builder().nulls(Some(nulls.collect())).build()
    }
}

/// The batch with one more column, at `place`, that has the same text in every row.
pub fn with_text(
    batch: &ArrayData,
    place: usize,
    name: &str,
    text: &str,
) -> Result<ArrayData, ArrowError> {
    let (DataType::Struct(fields), rows) = (batch.data_type(), batch.len()) else {
        return Err(ArrowError::InvalidArgumentError(
            "a batch is a struct".into(),
        ));
    };
    i32::try_from(rows * text.len())
        .map_err(|_| ArrowError::OffsetOverflowError(rows * text.len()))?;
    let column = ArrayDataBuilder::new(DataType::Utf8)
        .add_buffer((0..=rows).map(|row| (row * text.len()) as i32).collect())
        .add_buffer(Buffer::from_vec(text.repeat(rows).into_bytes()));
    let mut fields: Vec<_> = fields.iter().map(|field| Field::clone(field)).collect();
    let (mut arrays, place) = (batch.child_data().to_vec(), place.min(fields.len()));
    fields.insert(place, Field::new(name, DataType::Utf8, true));
    arrays.insert(place, column.len(rows).build()?);
    table(fields, arrays, rows)
}

fn table(fields: Vec<Field>, arrays: Vec<ArrayData>, rows: usize) -> Result<ArrayData, ArrowError> {
    ArrayData::builder(DataType::Struct(fields.into()))
        .len(rows)
        .child_data(arrays)
        .build()
}

/// Where some values of an array are in its children or, if they are strings, in its bytes.
fn inside(array: &ArrayData, places: Range<usize>) -> Range<usize> {
    match array.data_type() {
        DataType::List(_) | DataType::Map(..) | DataType::Utf8 | DataType::Binary => {
            let offsets = array.buffer::<i32>(0);
            offsets[places.start] as usize..offsets[places.end] as usize
        }
        _ => places,
    }
}

/// About how many bytes some values take.
fn size_of_values(array: &ArrayData, places: Range<usize>) -> usize {
    let (own, inner) = (4 * places.len(), inside(array, places));
    let children = array
        .child_data()
        .iter()
        .map(|child| size_of_values(child, inner.clone()));
    own + inner.len() + children.sum::<usize>()
}
