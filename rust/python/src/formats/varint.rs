//! The `varint` submodule; `tfwire._runtime.pure.varint` is its twin.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tfwire_core::schema::Kind;
use tfwire_core::wire::{Malformed, Reader, packed, put_varint};

use super::prefixed;
use crate::api::arrays;
use crate::ffi::{Buffer, Bytes, Exc, Obj, Res, fail};
use crate::tree::errors::decode_error;

type Any<'py> = Bound<'py, PyAny>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(encode, module)?)?;
    module.add_function(wrap_pyfunction!(decode, module)?)?;
    module.add_function(wrap_pyfunction!(prefixed::split_prefixed, module)?)?;
    module.add_function(wrap_pyfunction!(prefixed::join_prefixed, module)?)?;
    module.add_function(wrap_pyfunction!(encode_many, module)?)?;
    module.add_function(wrap_pyfunction!(decode_many, module)?)
}

fn bad_varint<T>(py: Python<'_>, cause: Malformed, at: usize) -> Res<T> {
    let cause = match cause {
        Malformed::Short => "the data ends inside a varint",
        _ => "a varint is longer than 10 bytes",
    };
    decode_error(py.into(), &format!("{cause} at byte {at}"), at, "")
}

fn varint_kind(number: u8) -> PyResult<Kind> {
    let kind =
        Kind::from_number(number).filter(|kind| kind.is_number() && kind.fixed_width().is_none());
    kind.ok_or_else(|| PyValueError::new_err(format!("{number} is not a varint type")))
}

/// The varint of `n`, where -2**63 <= n < 2**64. A negative number takes ten bytes.
#[pyfunction]
fn encode<'py>(n: &Any<'py>) -> PyResult<Any<'py>> {
    let value = Obj::from(n).index()?;
    if !(i64::MIN.into()..=u64::MAX.into()).contains(&value) {
        fail::<()>(
            n.py().into(),
            Exc::Value,
            format!("Value out of range: {n}"),
        )?;
    }
    let mut out = Vec::with_capacity(10);
    put_varint(&mut out, value as u64);
    Ok(Obj::from(Bytes::new(n.py().into(), &out)?).into_bound(n.py()))
}

/// The unsigned varint at `pos`, and the position after it.
#[pyfunction]
#[pyo3(signature = (data, pos = 0))]
fn decode(data: &Any<'_>, pos: isize) -> PyResult<(u64, usize)> {
    let pos =
        usize::try_from(pos).map_err(|_| PyValueError::new_err("pos must not be negative"))?;
    let buffer = Buffer::of(&data.into())?;
    let mut reader = Reader::new(buffer.bytes().get(pos..).unwrap_or_default());
    let value = reader
        .varint()
        .or_else(|cause| bad_varint(data.py(), cause, pos))?;
    Ok((value, pos + reader.pos()))
}

/// The varints of a C-contiguous native array whose items have the width of a field `type`.
#[pyfunction]
fn encode_many<'py>(buffer: &Any<'py>, r#type: u8) -> PyResult<Any<'py>> {
    let (kind, array) = (varint_kind(r#type)?, Buffer::of(&buffer.into())?);
    let (data, mut out) = (array.bytes(), Vec::new());
    let (narrow, wide) = (data.as_chunks().0, data.as_chunks().0);
    let int32 = |bytes| i64::from(i32::from_ne_bytes(bytes));
    match kind {
        Kind::Bool => packed::encode(data, |byte| (byte != 0).into(), &mut out),
        Kind::UInt32 => packed::encode(narrow, |bytes| u32::from_ne_bytes(bytes).into(), &mut out),
        Kind::SInt32 => packed::encode(
            narrow,
            |bytes| Kind::SInt32.signed_bits(int32(bytes)),
            &mut out,
        ),
        Kind::Int32 | Kind::Enum => packed::encode(narrow, |bytes| int32(bytes) as u64, &mut out),
        Kind::SInt64 => packed::encode(
            wide,
            |bytes| Kind::SInt64.signed_bits(i64::from_ne_bytes(bytes)),
            &mut out,
        ),
        _ => packed::encode(wide, u64::from_ne_bytes, &mut out),
    }
    Ok(Obj::from(Bytes::new(buffer.py().into(), &out)?).into_bound(buffer.py()))
}

/// A writable native array of the varints in `data`, each read as a field of `type` reads it.
#[pyfunction]
fn decode_many<'py>(data: &Any<'py>, r#type: u8) -> PyResult<Any<'py>> {
    let (kind, object) = (varint_kind(r#type)?, Obj::from(data));
    // The bytes are counted and then decoded, so they must not change in between.
    let bytes = object.frozen_bytes()?.map_or_else(
        || Bytes::new(data.py().into(), Buffer::of(&object)?.bytes()),
        Ok,
    )?;
    let mut missing = packed::count(&bytes);
    let mut outcome = Ok(());
    let (array, _) = arrays::to_buffer(data.py().into(), kind, missing, |sink| {
        outcome = packed::decode(&bytes, |batch| {
            missing -= batch.len();
            sink(batch);
        });
        // Only after an error, and the array is then dropped.
        (0..missing).for_each(|_| sink(&[0]));
    })?;
    outcome.or_else(|(cause, at)| bad_varint(data.py(), cause, at))?;
    Ok(array.into_bound(data.py()))
}
