//! One Arrow array, and the ways in and out of it.

use std::sync::{Mutex, PoisonError};

use arrow_data::ArrayData;
use arrow_schema::DataType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule, PyIterator};
use tfwire_core::columns::{Payloads, Rows, Strings};

use super::on_foreign;
use crate::ffi::{self, Obj, arrow};
use crate::formats::prefixed::Prefix;

type Capsule<'py> = Bound<'py, PyCapsule>;

/// Some rows of a table, or of a column of payloads.
#[pyclass(frozen, module = "tfwire._native.columns")]
pub struct Batch(pub ArrayData);

impl Batch {
    pub fn payloads(
        &self,
        rows: std::ops::Range<usize>,
    ) -> PyResult<impl Iterator<Item = Option<&[u8]>>> {
        let rows = rows.start..rows.end.min(self.0.len());
        // Some libraries export only tables, so a table of one column stands for that column.
        let (data, shift) = match (self.0.data_type(), self.0.child_data()) {
            (DataType::Struct(_), [only]) => (only, self.0.offset()),
            _ => (&self.0, 0),
        };
        let rows = Rows::Range(rows.start.min(rows.end) + shift..rows.end + shift);
        let payloads = Strings::pick(data, &rows).ok_or_else(|| {
            let of = data.data_type();
            PyTypeError::new_err(format!("the payloads must be one binary column, not {of}"))
        })?;
        Ok(payloads.into_iter())
    }
}

#[pymethods]
impl Batch {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        arrow::export_schema(py, self.0.data_type())
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        drop(requested_schema);
        Ok((
            self.__arrow_c_schema__(py)?,
            arrow::export_array(py, &self.0)?,
        ))
    }

    /// The size of its buffers, of which a slice may use only a part.
    fn _size(&self) -> usize {
        self.0.get_buffer_memory_size()
    }

    #[pyo3(signature = (start=0, count=usize::MAX))]
    fn _payloads<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        count: usize,
    ) -> PyResult<Vec<Option<Bound<'py, PyBytes>>>> {
        let rows = start..start.saturating_add(count);
        Ok(on_foreign(py, || self.payloads(rows))?
            .map(|payload| Some(PyBytes::new(py, payload?)))
            .collect())
    }

    /// The first row that is null.
    fn _first_null(&self) -> Option<usize> {
        self.0.nulls()?.iter().position(|is_valid| !is_valid)
    }

    /// Each payload after its length.
    fn _prefixed<'py>(&self, py: Python<'py>, prefix: &str) -> PyResult<Bound<'py, PyBytes>> {
        Prefix::named(prefix)?.join(py, self.payloads(0..usize::MAX)?.flatten())
    }
}

/// The batches of another library's stream.
#[pyclass(frozen, module = "tfwire._native.columns")]
pub struct Batches(Mutex<arrow::Stream>, DataType);

impl Drop for Batches {
    /// To release a stream, its library may wait for threads of its own that want the GIL.
    fn drop(&mut self) {
        let stream = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        ffi::attach(|py| py.detach(|| stream.release()));
    }
}

#[pymethods]
impl Batches {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Batch>> {
        let read = || {
            let mut stream = (self.0.try_lock())
                .map_err(|_| PyValueError::new_err("the Arrow stream is in use"))?;
            stream.read(&self.1)
        };
        Ok(py.detach(read)?.map(Batch))
    }

    /// A batch of its type with no rows.
    fn empty(&self) -> Batch {
        Batch(ArrayData::new_empty(&self.1))
    }
}

#[pyfunction]
pub fn import_stream(capsule: &Capsule<'_>) -> PyResult<Batches> {
    let (stream, of) = arrow::Stream::import(capsule)?;
    Ok(Batches(Mutex::new(stream), of))
}

#[pyfunction]
pub fn import_array(schema: &Capsule<'_>, array: &Capsule<'_>) -> PyResult<Batch> {
    arrow::import_array(schema, array).map(Batch)
}

/// Takes payloads until they reach `size` bytes or `rows` rows. The first is row number `first`.
#[pyfunction]
pub fn gather(
    items: &Bound<'_, PyIterator>,
    first: usize,
    size: usize,
    rows: usize,
) -> PyResult<Batch> {
    let (items, mut payloads) = (Obj::from(items), Payloads::default());
    while payloads.data.len() < size && payloads.rows() < rows {
        let Some(item) = items.next_item()? else {
            break;
        };
        match item.frozen_bytes()? {
            Some(bytes) => payloads.push(Some(&bytes)),
            None if item.is_none() => payloads.push(None),
            None => {
                let (row, of) = (first + payloads.rows(), item.type_name());
                return Err(PyTypeError::new_err(format!(
                    "row {row} is a {of}; a payload is bytes or None"
                )));
            }
        }
    }
    Ok(Batch(payloads.finish()))
}

/// `split_prefixed`, with no object for each payload.
#[pyfunction]
pub fn split(data: &[u8], prefix: &str, longest: u64) -> PyResult<(Batch, usize, Option<u64>)> {
    let mut payloads = Payloads::default();
    let (end, claimed) =
        Prefix::named(prefix)?.split(data, longest, |each| payloads.push(Some(each)));
    Ok((Batch(payloads.finish()), end, claimed))
}

/// A batch of the type that `encode` gives, with no rows.
#[pyfunction]
pub fn no_payloads() -> Batch {
    Batch(ArrayData::new_empty(&DataType::Binary))
}
