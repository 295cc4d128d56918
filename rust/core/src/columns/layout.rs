//! Finds a column's values behind its nulls, dictionaries, run ends and lists, at a cost that depends
//! only on the rows asked for. Nothing in an array is trusted: a wrong offset or key panics.

use std::ops::Range;

use arrow_buffer::ArrowNativeType;
use arrow_data::ArrayData;
use arrow_schema::DataType;

/// Some rows of an array, in any order.
#[derive(Clone)]
pub enum Rows {
    Range(Range<usize>),
    Picked(Vec<usize>),
}

impl Rows {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Range(rows) => rows.len(),
            Self::Picked(rows) => rows.len(),
        }
    }

    #[inline(always)]
    pub fn map<R>(&self, each: impl FnMut(usize) -> R) -> Vec<R> {
        match self {
            Self::Range(rows) => rows.clone().map(each).collect(),
            Self::Picked(rows) => rows.iter().copied().map(each).collect(),
        }
    }

    /// These rows of an array whose first buffer holds its values, each converted.
    #[inline(always)]
    pub fn gather<T: ArrowNativeType, R>(&self, data: &ArrayData, each: impl Fn(T) -> R) -> Vec<R> {
        match (self, data.buffer::<T>(0)) {
            (Self::Range(rows), all) => all[rows.clone()].iter().map(|&one| each(one)).collect(),
            (Self::Picked(rows), all) => rows.iter().map(|&row| each(all[row])).collect(),
        }
    }

    /// The rows of a struct's children that hold these rows of it.
    pub fn in_children(self, data: &ArrayData) -> Self {
        match (self, data.offset()) {
            (rows, 0) => rows,
            (Self::Range(rows), by) => Self::Range(rows.start + by..rows.end + by),
            (rows, by) => Self::Picked(rows.map(|row| row + by)),
        }
    }

    /// The rows of all of `ranges`, of which none is empty.
    pub fn joined(ranges: &[Range<usize>]) -> Self {
        match ranges {
            [first, .., last] if ranges.windows(2).all(|two| two[0].end == two[1].start) => {
                Self::Range(first.start..last.end)
            }
            [only] => Self::Range(only.clone()),
            _ => Self::Picked(ranges.iter().cloned().flatten().collect()),
        }
    }
}

/// The array that holds the values of `data`: itself, unless it is a dictionary or has run ends.
pub fn values_of(data: &ArrayData) -> &ArrayData {
    match data.data_type() {
        DataType::Dictionary(..) => values_of(&data.child_data()[0]),
        DataType::RunEndEncoded(..) => values_of(&data.child_data()[1]),
        _ => data,
    }
}

/// Those of some rows that are not null.
pub struct Present {
    /// The position of each among the rows that were asked for, ascending.
    pub places: Vec<u32>,
    /// Where each is in `values_of` the array.
    pub rows: Rows,
}

impl Present {
    pub fn new(data: &ArrayData, rows: &Rows) -> Self {
        let Self { places, rows } = Self::valid(data, rows);
        let (values, rows) = match data.data_type() {
            DataType::Dictionary(key, _) => (&data.child_data()[0], keys(data, key, &rows)),
            DataType::RunEndEncoded(..) => (&data.child_data()[1], runs(data, &rows)),
            _ => return Self { places, rows },
        };
        assert!(rows.iter().all(|&row| row < values.len()));
        let mut inner = Self::new(values, &Rows::Picked(rows));
        for place in &mut inner.places {
            *place = places[*place as usize];
        }
        inner
    }

    fn valid(data: &ArrayData, rows: &Rows) -> Self {
        let nulls = data.nulls().filter(|nulls| nulls.null_count() > 0);
        let mut places = Vec::with_capacity(rows.len());
        let rows = match (nulls, rows) {
            _ if *data.data_type() == DataType::Null => Rows::Range(0..0),
            (None, _) => {
                places.extend(0..rows.len() as u32);
                rows.clone()
            }
            (Some(nulls), Rows::Range(rows)) => {
                let bits = nulls.inner().slice(rows.start, rows.len());
                for (mut word, first) in bits.bit_chunks().iter_padded().zip((0..).step_by(64)) {
                    places.extend((0..word.count_ones()).map(move |_| {
                        let place = first + word.trailing_zeros();
                        word &= word - 1;
                        place
                    }));
                }
                Rows::Picked(places.iter().map(|&at| rows.start + at as usize).collect())
            }
            (Some(nulls), Rows::Picked(rows)) => {
                // Each is written, and kept only if it is valid, so that no branch depends on that.
                places.resize(rows.len(), 0);
                let mut kept = 0;
                for (place, &row) in rows.iter().enumerate() {
                    places[kept] = place as u32;
                    kept += usize::from(nulls.is_valid(row));
                }
                places.truncate(kept);
                Rows::Picked(places.iter().map(|&at| rows[at as usize]).collect())
            }
        };
        Self { places, rows }
    }
}

/// The first of `count` positions that the ascending `places` lack.
pub fn first_gap(places: &[u32], count: usize) -> Option<usize> {
    (places.len() < count).then(|| {
        (0..)
            .zip(places)
            .take_while(|(at, place)| at == *place)
            .count()
    })
}

fn keys(data: &ArrayData, key: &DataType, rows: &Rows) -> Vec<usize> {
    match key {
        DataType::Int8 => rows.gather(data, i8::as_usize),
        DataType::Int16 => rows.gather(data, i16::as_usize),
        DataType::UInt8 => rows.gather(data, u8::as_usize),
        DataType::UInt16 => rows.gather(data, u16::as_usize),
        DataType::Int32 | DataType::UInt32 => rows.gather(data, u32::as_usize),
        _ => rows.gather(data, u64::as_usize),
    }
}

fn runs(data: &ArrayData, rows: &Rows) -> Vec<usize> {
    fn find<T: ArrowNativeType>(ends: &ArrayData, shift: usize, rows: &Rows) -> Vec<usize> {
        let (ends, mut run) = (&ends.buffer::<T>(0)[..ends.len()], 0usize);
        let start = |run: usize| run.checked_sub(1).map_or(0, |last| ends[last].as_usize());
        rows.map(|row| {
            let row = row + shift;
            run += usize::from(row >= ends[run].as_usize());
            if !(start(run)..ends[run].as_usize()).contains(&row) {
                run = ends.partition_point(|end| end.as_usize() <= row);
            }
            run
        })
    }
    let ends = &data.child_data()[0];
    match ends.data_type() {
        DataType::Int16 => find::<i16>(ends, data.offset(), rows),
        DataType::Int32 => find::<i32>(ends, data.offset(), rows),
        _ => find::<i64>(ends, data.offset(), rows),
    }
}

/// The ranges that Arrow's offsets give to some rows.
pub fn between<T: ArrowNativeType>(offsets: &[T], rows: &Rows) -> Vec<Range<usize>> {
    let range = |two: &[T]| two[0].as_usize()..two[1].as_usize();
    match rows {
        Rows::Range(rows) => offsets[rows.start..=rows.end]
            .windows(2)
            .map(range)
            .collect(),
        Rows::Picked(_) => rows.map(|row| range(&offsets[row..row + 2])),
    }
}

/// Panics unless each range runs forwards and ends by `len`. Returns the sum of their lengths.
pub fn checked_total(ranges: &[Range<usize>], len: usize) -> usize {
    let (mut are_valid, mut total) = (true, 0usize);
    for range in ranges {
        are_valid &= (range.start <= range.end) & (range.end <= len);
        total = total.saturating_add(range.len());
    }
    assert!(are_valid);
    total
}

/// The items of a column of any sort of list.
pub fn items_of(data: &ArrayData) -> Option<&ArrayData> {
    use DataType::*;
    match data.data_type() {
        List(_) | LargeList(_) | ListView(_) | LargeListView(_) | FixedSizeList(..) | Map(..) => {
            Some(&data.child_data()[0])
        }
        _ => None,
    }
}

/// Where the items of some rows are in `items_of` a list.
pub fn item_ranges(data: &ArrayData, rows: &Rows) -> Vec<Range<usize>> {
    fn viewed<T: ArrowNativeType>(data: &ArrayData, rows: &Rows) -> Vec<Range<usize>> {
        let (starts, sizes) = (data.buffer::<T>(0), data.buffer::<T>(1));
        rows.map(
            |row| match (starts[row].as_usize(), sizes[row].as_usize()) {
                (_, 0) => 0..0,
                (start, size) => start..start.saturating_add(size),
            },
        )
    }
    match *data.data_type() {
        DataType::LargeList(_) => between::<i64>(data.buffer(0), rows),
        DataType::ListView(_) => viewed::<i32>(data, rows),
        DataType::LargeListView(_) => viewed::<i64>(data, rows),
        DataType::FixedSizeList(_, size) => {
            let start = |row| (data.offset() + row) * size as usize;
            rows.map(|row| start(row)..start(row + 1))
        }
        _ => between::<i32>(data.buffer(0), rows),
    }
}
