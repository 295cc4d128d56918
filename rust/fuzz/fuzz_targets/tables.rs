//! The loops that encode columns, on tables that no decoder made.
//!
//! A decoded table gets other numbers and more nulls. Its rows must then give the same bytes together
//! and alone, and in another of Arrow's layouts; and those bytes must be a valid message.
#![no_main]

use std::sync::Arc;

use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, FieldRef};
use tfwire_core::decode::validate;
use tfwire_fuzz::SCHEMA;
use tfwire_fuzz::columns::{decode, encode, payloads};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(input) = SCHEMA.input(data) else {
        return;
    };
    let mut bytes = data.iter().rev().copied().cycle();
    let mut noise = || bytes.next().unwrap();
    let table = disturb(&decode(&input, &payloads(&input)).batch, &mut noise);
    let other = lay_out(&table, input.option(4));
    other.validate_full().unwrap();

    let (of, len) = (input.of, table.len());
    let start = if input.option(5) {
        usize::from(noise()) % len
    } else {
        0
    };
    let together = encode(of, &table, start..len);
    assert_eq!(
        together.as_ref().ok(),
        encode(of, &other, start..len).as_ref().ok()
    );
    match together {
        Err(fault) => assert!(encode(of, &table, fault.row..fault.row + 1).is_err()),
        Ok(all) => {
            for (row, payload) in (start..).zip(all).step_by(len.div_ceil(3)) {
                validate(of, payload.as_deref().unwrap_or_default(), usize::MAX).unwrap();
                assert_eq!(encode(of, &table, row..row + 1).unwrap(), [payload]);
            }
        }
    }
});

/// Gives some columns other numbers, and some more nulls. The values under those nulls stay.
fn disturb(data: &ArrayData, noise: &mut impl FnMut() -> u8) -> ArrayData {
    let children = data.child_data().iter().map(|child| disturb(child, noise));
    let mut builder = data.clone().into_builder().child_data(children.collect());
    let choice = noise();
    if choice % 8 == 1 && data.data_type().is_primitive() {
        let bytes = Vec::from_iter(data.buffers()[0].iter().map(|_| noise()));
        builder = builder.buffers(vec![Buffer::from_slice_ref(bytes)]);
    } else if choice % 8 == 2 {
        let valid = (0..data.len()).map(|row| data.is_valid(row) && noise() % 4 != 0);
        builder = builder.nulls(Some(NullBuffer::from_iter(valid)));
    }
    // Arrow allows no null in some places, such as a map's keys.
    builder.build().unwrap_or_else(|_| data.clone())
}

/// The same values with 64-bit offsets, and lists as views if so wished.
fn lay_out(data: &ArrayData, as_views: bool) -> ArrayData {
    let children = Vec::from_iter(
        data.child_data()
            .iter()
            .map(|child| lay_out(child, as_views)),
    );
    let retyped = |field: &FieldRef, at: usize| {
        Arc::new(
            (**field)
                .clone()
                .with_data_type(children[at].data_type().clone()),
        )
    };
    let offsets = || data.buffers()[0].typed_data::<i32>();
    let mut buffers = data.buffers().to_vec();
    let mut widened = |of| {
        buffers[0] = offsets().iter().map(|&at| i64::from(at)).collect();
        of
    };
    let of = match data.data_type() {
        DataType::Utf8 => widened(DataType::LargeUtf8),
        DataType::Binary => widened(DataType::LargeBinary),
        DataType::List(item) if as_views => {
            buffers.push(offsets().windows(2).map(|ends| ends[1] - ends[0]).collect());
            DataType::ListView(retyped(item, 0))
        }
        DataType::List(item) => widened(DataType::LargeList(retyped(item, 0))),
        DataType::Map(entry, is_sorted) => DataType::Map(retyped(entry, 0), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(
            fields
                .iter()
                .zip(0..)
                .map(|(field, at)| retyped(field, at))
                .collect(),
        ),
        same => same.clone(),
    };
    let builder = data.clone().into_builder().data_type(of).buffers(buffers);
    builder.child_data(children).build().unwrap()
}
