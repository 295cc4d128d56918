//! Casts any column of numbers or times to what a field takes.

use std::ops::{Range, RangeInclusive};

use arrow_buffer::{ArrowNativeType, IntervalMonthDayNano, bit_util::get_bit, i256};
use arrow_data::ArrayData;
use arrow_schema::{DataType, IntervalUnit};

use super::bind::Column;
use super::slots::Spans;
use crate::columns::Outcome;
use crate::columns::layout::Rows;
use crate::columns::time::{Clock, DAY, nanos_in};
use crate::schema::Kind;
use crate::wire::zigzag_encode;

#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Single(f32),
    Double(f64),
    /// A decimal that is neither whole nor exactly a double.
    Inexact,
}

impl Number {
    #[inline(always)]
    fn whole(self, range: RangeInclusive<i128>) -> Option<u64> {
        let whole = match self {
            Self::Whole(whole) => whole,
            _ => self.double().filter(|real| real.fract() == 0.0)? as i128,
        };
        range.contains(&whole).then_some(whole as u64)
    }

    #[inline(always)]
    fn double(self) -> Option<f64> {
        match self {
            Self::Whole(whole) if whole.unsigned_abs() <= 1 << 53 => Some(whole as i64 as f64),
            Self::Whole(whole) => Some(whole as f64).filter(|&real| real as i128 == whole),
            Self::Single(real) => Some(real.into()),
            Self::Double(real) => Some(real),
            Self::Inexact => None,
        }
    }

    /// A double is rounded, as it is when assigned to a field, but may not overflow.
    #[inline(always)]
    fn single(self) -> Option<f32> {
        match self {
            Self::Single(real) => Some(real),
            Self::Double(real) => {
                Some(real as f32).filter(|near| near.is_finite() || !real.is_finite())
            }
            _ => (self.double())
                .filter(|&real| f64::from(real as f32) == real)
                .map(|real| real as f32),
        }
    }

    /// `digits` over ten to the power of `scale`.
    fn decimal(digits: i128, scale: i8) -> Self {
        let fives = 5i128.checked_pow(scale.unsigned_abs().into());
        let exact = || match (fives?, 1i128.checked_shl(scale.unsigned_abs().into())?) {
            (fives, twos) if scale < 0 => digits
                .checked_mul(fives)?
                .checked_mul(twos)
                .map(Self::Whole),
            (fives, _) if digits % fives != 0 => None,
            (fives, twos) if digits / fives % twos == 0 => Some(Self::Whole(digits / fives / twos)),
            (fives, twos) => Some(Self::Double(
                Self::Whole(digits / fives).double()? / twos as f64,
            )),
        };
        exact().unwrap_or(Self::Inexact)
    }

    fn wide_decimal(mut digits: i256, mut scale: i8) -> Self {
        let ten = i256::from_i128(10);
        while scale > 0 && digits % ten == i256::ZERO {
            (digits, scale) = (digits / ten, scale - 1);
        }
        (digits.to_i128()).map_or(Self::Inexact, |digits| Self::decimal(digits, scale))
    }
}

/// Whether each value of this type, widened to 64 bits, is its own wire form.
fn is_wire_form(given: &DataType, kind: Kind) -> bool {
    use DataType::*;
    match kind {
        Kind::Double => *given == Float64,
        Kind::Float => *given == Float32,
        Kind::Bool => *given == Boolean,
        Kind::Int32 | Kind::Enum | Kind::SFixed32 => *given == Int32,
        Kind::Int64 | Kind::SFixed64 => *given == Int64,
        Kind::UInt32 | Kind::Fixed32 => *given == UInt32,
        Kind::UInt64 | Kind::Fixed64 => *given == UInt64,
        _ => false,
    }
}

/// The payloads of packed lists in Arrow's own buffer, if that has the same bytes as the wire.
pub fn as_packed<'a>(
    items: &'a ArrayData,
    kind: Kind,
    lists: &[Range<usize>],
) -> Option<Spans<'a>> {
    let width = kind
        .fixed_width()
        .filter(|_| cfg!(target_endian = "little"))?;
    (is_wire_form(items.data_type(), kind) && items.null_count() == 0).then(|| Spans {
        bytes: items.buffers()[0][items.offset() * width..][..items.len() * width].into(),
        ranges: lists
            .iter()
            .map(|list| list.start * width..list.end * width)
            .collect(),
    })
}

/// The wire forms of some rows of `data`, which holds the values of `column`.
pub fn cast(column: &Column<'_>, data: &ArrayData, rows: &Rows) -> Outcome<Vec<u64>> {
    use DataType::*;
    fn widened<T: ArrowNativeType + Into<i128>>(data: &ArrayData, rows: &Rows) -> Vec<u64> {
        rows.gather(data, |value: T| value.into() as u64)
    }
    let (given, mut decimals) = (data.data_type(), Vec::new());
    // A decimal is too wide for 64 bits, so its place among `decimals` stands for it.
    let mut places = |all: Vec<Number>| {
        decimals = all;
        (0..rows.len() as u64).collect()
    };
    let mut bits = match *given {
        Int8 => widened::<i8>(data, rows),
        Int16 => widened::<i16>(data, rows),
        Int32 => widened::<i32>(data, rows),
        UInt8 => widened::<u8>(data, rows),
        UInt16 => widened::<u16>(data, rows),
        UInt32 | Float32 => widened::<u32>(data, rows),
        Int64 | UInt64 | Float64 => widened::<u64>(data, rows),
        Float16 => rows.gather(data, |half: half::f16| half.to_f32().to_bits().into()),
        Boolean => {
            let (bytes, shift) = (data.buffers()[0].as_slice(), data.offset());
            rows.map(|row| get_bit(bytes, shift + row).into())
        }
        Decimal32(_, scale) => places(rows.gather(data, |n: i32| Number::decimal(n.into(), scale))),
        Decimal64(_, scale) => places(rows.gather(data, |n: i64| Number::decimal(n.into(), scale))),
        Decimal128(_, scale) => places(rows.gather(data, |n| Number::decimal(n, scale))),
        Decimal256(_, scale) => places(rows.gather(data, |n| Number::wide_decimal(n, scale))),
        _ => return Err(column.wrong_type()),
    };
    let kind = column.field.kind;
    let misfit = match given {
        _ if is_wire_form(given, kind) => None,
        Int8 | Int16 | Int32 | Int64 => fit(&mut bits, kind, |n| Number::Whole((n as i64).into())),
        Float16 | Float32 => fit(&mut bits, kind, |n| {
            Number::Single(f32::from_bits(n as u32))
        }),
        Float64 => fit(&mut bits, kind, |n| Number::Double(f64::from_bits(n))),
        _ if decimals.is_empty() => fit(&mut bits, kind, |n| Number::Whole(n.into())),
        _ => fit(&mut bits, kind, |place| decimals[place as usize]),
    };
    misfit.map_or(Ok(bits), |at| Err(column.misfit(at)))
}

/// Replaces each value by its wire form, up to the first that does not fit. Returns that one's place.
fn fit(values: &mut [u64], kind: Kind, read: impl Fn(u64) -> Number) -> Option<usize> {
    #[inline(always)]
    fn each(values: &mut [u64], cast: impl Fn(u64) -> Option<u64>) -> Option<usize> {
        (values.iter_mut()).position(|value| cast(*value).map(|bits| *value = bits).is_none())
    }
    const SHORT: RangeInclusive<i128> = i32::MIN as i128..=i32::MAX as i128;
    const LONG: RangeInclusive<i128> = i64::MIN as i128..=i64::MAX as i128;
    let zigzag = |bits: u64| zigzag_encode(bits as i64);
    match kind {
        Kind::Double => each(values, |n| read(n).double().map(f64::to_bits)),
        Kind::Float => each(values, |n| {
            read(n).single().map(|real| real.to_bits().into())
        }),
        Kind::Bool => each(values, |n| read(n).whole(0..=1)),
        Kind::UInt32 | Kind::Fixed32 => each(values, |n| read(n).whole(0..=u32::MAX.into())),
        Kind::UInt64 | Kind::Fixed64 => each(values, |n| read(n).whole(0..=u64::MAX.into())),
        Kind::Int64 | Kind::SFixed64 => each(values, |n| read(n).whole(LONG)),
        Kind::SInt64 => each(values, |n| read(n).whole(LONG).map(zigzag)),
        Kind::SInt32 => each(values, |n| read(n).whole(SHORT).map(zigzag)),
        _ => each(values, |n| read(n).whole(SHORT)),
    }
}

/// The nanoseconds of some rows, if the column is of the same sort of time as `clock`.
pub fn nanoseconds(data: &ArrayData, rows: &Rows, clock: Clock) -> Option<Vec<i128>> {
    let short = |by: i128| rows.gather(data, |count: i32| i128::from(count) * by);
    let long = |by: i128| rows.gather(data, |count: i64| i128::from(count) * by);
    Some(match (data.data_type(), clock) {
        (&DataType::Timestamp(unit, _), Clock::Timestamp | Clock::Date)
        | (&DataType::Duration(unit), Clock::Duration)
        | (&DataType::Time64(unit), Clock::TimeOfDay) => long(nanos_in(unit)),
        (&DataType::Time32(unit), Clock::TimeOfDay) => short(nanos_in(unit)),
        (DataType::Date32, Clock::Date | Clock::Timestamp) => short(DAY),
        (DataType::Date64, Clock::Date | Clock::Timestamp) => long(1_000_000),
        // DuckDB has no other duration. A month has no fixed length, so it fits nothing.
        (DataType::Interval(IntervalUnit::MonthDayNano), Clock::Duration) => {
            rows.gather(data, |span: IntervalMonthDayNano| match span.months {
                0 => i128::from(span.days) * DAY + i128::from(span.nanoseconds),
                _ => i128::MAX,
            })
        }
        _ => return None,
    })
}
