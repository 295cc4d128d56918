//! The memory of columns of numbers and of strings, and the Arrow arrays that it becomes.

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::DataType;

use super::buffer::Span;
use super::loops::gather;
use crate::columns::{Fault, MOST_IN_COLUMN, Outcome};
use crate::schema::Kind;
use crate::wire::{self, at_least, widest, zigzag_decode};

/// One vector of a column, whatever its items are.
pub trait Store {
    fn bytes(&self) -> usize;
    /// Makes room for `times` as many items as it has.
    fn expect(&mut self, times: f64);
}

impl<T> Store for Vec<T> {
    fn bytes(&self) -> usize {
        size_of_val(&self[..])
    }

    fn expect(&mut self, times: f64) {
        self.reserve_exact(((self.len() as f64 * times) as usize + 64).saturating_sub(self.len()));
    }
}

pub enum Numbers {
    /// A byte for each, until they are packed into bits.
    Bools(Vec<u8>),
    Narrow(Vec<u32>),
    Wide(Vec<u64>),
}

impl Numbers {
    pub fn new(kind: Kind) -> Self {
        match number_type(kind).primitive_width() {
            None => Self::Bools(Vec::new()),
            Some(4) => Self::Narrow(Vec::new()),
            Some(_) => Self::Wide(Vec::new()),
        }
    }

    /// Appends numbers from their wire forms.
    pub fn append(&mut self, kind: Kind, bits: &[u64]) {
        #[inline(always)]
        fn append<T: Copy + Default>(values: &mut Vec<T>, bits: &[u64], value: impl Fn(u64) -> T) {
            let start = values.len();
            values.resize(start + bits.len(), T::default());
            widest(
                #[inline(always)]
                || {
                    (values[start..].iter_mut().zip(bits))
                        .for_each(|(out, &bits)| *out = value(bits))
                },
            );
        }
        match (self, kind) {
            (Self::Bools(values), _) => append(values, bits, |bits| (bits != 0).into()),
            (Self::Narrow(values), Kind::SInt32) => append(values, bits, |bits| {
                zigzag_decode((bits as u32).into()) as u32
            }),
            (Self::Narrow(values), _) => append(values, bits, |bits| bits as u32),
            (Self::Wide(values), Kind::SInt64) => {
                append(values, bits, |bits| zigzag_decode(bits) as u64)
            }
            (Self::Wide(values), _) => values.extend_from_slice(bits),
        }
    }

    /// Appends packed numbers of a fixed width.
    pub fn append_fixed(&mut self, packed: &[u8]) {
        match self {
            Self::Narrow(values) => values.extend(
                packed
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bits| u32::from_le_bytes(bits)),
            ),
            Self::Wide(values) => values.extend(
                packed
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bits| u64::from_le_bytes(bits)),
            ),
            Self::Bools(_) => unreachable!("a bool is a varint"),
        }
    }

    pub fn signed(&self, at: usize) -> i64 {
        match self {
            Self::Bools(values) => values[at].into(),
            Self::Narrow(values) => (values[at] as i32).into(),
            Self::Wide(values) => values[at] as i64,
        }
    }

    pub fn truncate(&mut self, len: usize) {
        match self {
            Self::Bools(values) => values.truncate(len),
            Self::Narrow(values) => values.truncate(len),
            Self::Wide(values) => values.truncate(len),
        }
    }

    pub fn store(&mut self) -> &mut dyn Store {
        match self {
            Self::Bools(values) => values,
            Self::Narrow(values) => values,
            Self::Wide(values) => values,
        }
    }

    pub fn finish(self, kind: Kind) -> ArrayDataBuilder {
        ArrayData::builder(number_type(kind)).add_buffer(match self {
            Self::Bools(values) => packed_bits(&values),
            Self::Narrow(values) => shrunk(values),
            Self::Wide(values) => shrunk(values),
        })
    }
}

/// Strings or bytes.
pub struct Texts {
    pub offsets: Vec<u32>,
    pub bytes: Vec<u8>,
}

impl Default for Texts {
    fn default() -> Self {
        Self {
            offsets: vec![0],
            bytes: Vec::new(),
        }
    }
}

impl Texts {
    pub fn push(&mut self, text: &[u8]) -> Outcome {
        check_size(self.bytes.len() + text.len())?;
        self.bytes.extend_from_slice(text);
        self.offsets.push(self.bytes.len() as u32);
        Ok(())
    }

    pub fn append(&mut self, data: &[u8], spans: &[Span]) -> Outcome {
        let (start, mut end) = (self.bytes.len(), self.bytes.len());
        self.offsets.extend(spans.iter().map(|span| {
            end += span.len();
            end as u32
        }));
        check_size(end)?;
        gather(data, spans, end - start, &mut self.bytes);
        Ok(())
    }

    /// Whether each of the last `count` is UTF-8. They are if all together are, and none starts in
    /// the middle of a character.
    pub fn ends_with_utf8(&self, count: usize) -> bool {
        let offsets = &self.offsets[self.offsets.len() - 1 - count..];
        let all = &self.bytes[offsets[0] as usize..];
        let starts_inside = |&at: &u32| {
            self.bytes
                .get(at as usize)
                .is_some_and(|byte| byte & 0xc0 == 0x80)
        };
        all.is_ascii() || wire::utf8(all).is_some() && !offsets.iter().any(starts_inside)
    }

    pub fn truncate(&mut self, len: usize) {
        self.offsets.truncate(len + 1);
        self.bytes
            .truncate(self.offsets[self.offsets.len() - 1] as usize);
    }

    pub fn finish(self, of: DataType) -> ArrayDataBuilder {
        ArrayData::builder(of).buffers(vec![shrunk(self.offsets), shrunk(self.bytes)])
    }
}

#[inline(always)]
pub fn check_size(size: usize) -> Outcome {
    match size {
        ..=MOST_IN_COLUMN => Ok(()),
        _ => Err(Fault::full()),
    }
}

pub fn shrunk<T: arrow_buffer::ArrowNativeType>(mut values: Vec<T>) -> Buffer {
    values.shrink_to_fit();
    Buffer::from_vec(values)
}

fn packed_bits(flags: &[u8]) -> Buffer {
    let (blocks, rest) = flags.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let words = blocks
        .iter()
        .chain([&last])
        .map(|block| at_least(block, 1).to_le());
    Buffer::from_vec(words.collect())
}

/// From a byte for each row, which is 1 if the row has a value.
pub fn nulls(valid: &[u8]) -> NullBuffer {
    NullBuffer::new(BooleanBuffer::new(packed_bits(valid), 0, valid.len()))
}

/// Makes an array that is valid by construction. Checking it again would cost a tenth of the time.
#[allow(unsafe_code)]
pub fn assemble(array: ArrayDataBuilder) -> ArrayData {
    // SAFETY: each buffer was given the array's length, offsets are sums of the lengths that were
    // appended, and each string was checked. A debug build confirms it.
    let array = unsafe { array.build_unchecked() };
    debug_assert!(array.validate_data().is_ok());
    array
}

fn number_type(kind: Kind) -> DataType {
    match kind {
        Kind::Bool => DataType::Boolean,
        Kind::Double => DataType::Float64,
        Kind::Float => DataType::Float32,
        Kind::Int64 | Kind::SInt64 | Kind::SFixed64 => DataType::Int64,
        Kind::UInt64 | Kind::Fixed64 => DataType::UInt64,
        Kind::UInt32 | Kind::Fixed32 => DataType::UInt32,
        _ => DataType::Int32,
    }
}
