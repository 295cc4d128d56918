//! Arrow's columns of strings and bytes, whatever their layout.

use arrow_buffer::Buffer;
use arrow_data::{ArrayData, ByteView};
use arrow_schema::DataType;

use super::layout::{Present, Rows, values_of};

/// Reads a column without trusting its offsets: a wrong one panics.
pub enum Strings<'a> {
    Short(&'a [i32], &'a [u8]),
    Long(&'a [i64], &'a [u8]),
    Fixed(usize, &'a [u8]),
    Views(&'a [[u8; 16]], &'a [Buffer]),
}

impl<'a> Strings<'a> {
    pub fn new(data: &'a ArrayData) -> Option<Self> {
        use DataType::*;
        let (buffers, start) = (data.buffers(), data.offset());
        Some(match *data.data_type() {
            Utf8 | Binary => Self::Short(data.buffer(0), &buffers[1]),
            LargeUtf8 | LargeBinary => Self::Long(data.buffer(0), &buffers[1]),
            FixedSizeBinary(width) => {
                Self::Fixed(width as usize, &buffers[0][start * width as usize..])
            }
            Utf8View | BinaryView => Self::Views(&buffers[0].as_chunks().0[start..], &buffers[1..]),
            _ => return None,
        })
    }

    /// Some rows of a column of strings or bytes, which may be a dictionary or have run ends.
    pub fn pick(data: &'a ArrayData, rows: &Rows) -> Option<Vec<Option<&'a [u8]>>> {
        let (values, mut picked) = (values_of(data), vec![None; rows.len()]);
        if *values.data_type() != DataType::Null {
            let (strings, present) = (Self::new(values)?, Present::new(data, rows));
            let mut places = present.places.iter();
            present.rows.map(|row| {
                if let Some(&place) = places.next() {
                    picked[place as usize] = Some(strings.get(row));
                }
            });
        }
        Some(picked)
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> &'a [u8] {
        match *self {
            Self::Short(offsets, data) => &data[offsets[at] as usize..offsets[at + 1] as usize],
            Self::Long(offsets, data) => &data[offsets[at] as usize..offsets[at + 1] as usize],
            Self::Fixed(width, data) => &data[at * width..][..width],
            Self::Views(views, buffers) => {
                let view = ByteView::from(u128::from_le_bytes(views[at]));
                let rest = match view.length {
                    ..=12 => &views[at][4..],
                    _ => &buffers[view.buffer_index as usize][view.offset as usize..],
                };
                &rest[..view.length as usize]
            }
        }
    }
}

/// Builds a column of payloads of any total size.
pub struct Payloads {
    pub data: Vec<u8>,
    offsets: Vec<i64>,
    valid: arrow_buffer::NullBufferBuilder,
}

impl Default for Payloads {
    fn default() -> Self {
        Self {
            data: Vec::new(),
            offsets: vec![0],
            valid: arrow_buffer::NullBufferBuilder::new(0),
        }
    }
}

impl Payloads {
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn push(&mut self, payload: Option<&[u8]>) {
        self.data.extend_from_slice(payload.unwrap_or_default());
        self.offsets.push(self.data.len() as i64);
        self.valid.append(payload.is_some());
    }

    pub fn finish(mut self) -> ArrayData {
        ArrayData::builder(DataType::LargeBinary)
            .len(self.rows())
            .nulls(self.valid.finish())
            .buffers(vec![
                Buffer::from_vec(self.offsets),
                Buffer::from_vec(self.data),
            ])
            .build()
            .expect("its offsets are in order")
    }
}
