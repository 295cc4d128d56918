//! Arrow arrays from plain buffers. `tfwire._runtime.shared.arrow_nodes` describes a node.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Float32Array, Float64Array, Int64Array, ListArray,
    StringArray, StructArray,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, Field};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::batch::Batch;

type Object<'py> = Bound<'py, PyAny>;

/// A batch of `rows` rows, with a column for each name and node.
#[pyfunction]
pub fn from_nodes(names: Vec<String>, rows: usize, nodes: Vec<Object<'_>>) -> PyResult<Batch> {
    let columns = nodes.iter().map(build).collect::<PyResult<Vec<_>>>()?;
    let fields = (names.into_iter().zip(&columns))
        .map(|(name, column)| Field::new(name, column.data_type().clone(), true));
    let batch = StructArray::try_new_with_length(fields.collect(), columns, None, rows);
    Ok(Batch(batch.map_err(invalid)?.into_data()))
}

fn build(node: &Object<'_>) -> PyResult<ArrayRef> {
    let (kind, valid, offsets, values): (String, Option<Object<'_>>, Option<Object<'_>>, _) =
        node.extract()?;
    let offsets = offsets.as_ref().map(copy::<i32>).transpose()?;
    let len = match &offsets {
        Some(offsets) => offsets.len() - 1,
        None => Object::len(&values)?,
    };
    let nulls = (valid.as_ref().map(copy::<u8>).transpose()?)
        .map(|bits| NullBuffer::new(BooleanBuffer::new(bits.into_inner(), 0, len)));
    match (kind.as_str(), offsets.map(OffsetBuffer::new)) {
        ("int64", None) => shared(Int64Array::try_new(copy(&values)?, nulls)),
        ("float32", None) => shared(Float32Array::try_new(copy(&values)?, nulls)),
        ("float64", None) => shared(Float64Array::try_new(copy(&values)?, nulls)),
        ("bool", None) => {
            let bits = copy::<u8>(&values)?.iter().map(|&byte| byte != 0).collect();
            Ok(Arc::new(BooleanArray::new(bits, nulls)))
        }
        ("binary", Some(offsets)) => {
            let bytes = copy::<u8>(&values)?.into_inner();
            shared(BinaryArray::try_new(offsets, bytes, nulls))
        }
        ("utf8", Some(offsets)) => {
            let bytes = copy::<u8>(&values)?.into_inner();
            shared(StringArray::try_new(offsets, bytes, nulls))
        }
        ("list", Some(offsets)) => {
            let child = build(&values)?;
            let item = Field::new_list_field(child.data_type().clone(), true);
            shared(ListArray::try_new(item.into(), offsets, child, nulls))
        }
        _ => Err(PyValueError::new_err("the node is not valid")),
    }
}

fn copy<T: Element + ArrowNativeType>(buffer: &Object<'_>) -> PyResult<ScalarBuffer<T>> {
    Ok(PyBuffer::get(buffer)?.to_vec(buffer.py())?.into())
}

fn shared(array: Result<impl Array + 'static, ArrowError>) -> PyResult<ArrayRef> {
    Ok(Arc::new(array.map_err(invalid)?))
}

fn invalid(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}
