//! Reshapes the batches of a `Decoder`.

use arrow_schema::ArrowError;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tfwire_core::columns::flatten;

use super::batch::Batch;
use super::on_foreign;

fn refused(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The messages at a path in one batch.
#[pyclass(frozen, module = "tfwire._native.columns")]
pub struct Rows(flatten::Rows);

#[pymethods]
impl Rows {
    #[new]
    fn new(
        py: Python<'_>,
        batch: &Batch,
        path: Vec<usize>,
        columns: Vec<(String, Vec<usize>)>,
    ) -> PyResult<Self> {
        on_foreign(py, || {
            (flatten::Rows::new(&batch.0, &path, columns).map(Self))
                .ok_or_else(|| PyValueError::new_err("a path does not fit the batch"))
        })
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    /// A batch of some rows from `start` on, and an array of the places of their payloads.
    fn batch(&self, py: Python<'_>, start: usize) -> PyResult<(Batch, Batch)> {
        let (batch, origins) = on_foreign(py, || self.0.batch(start).map_err(refused))?;
        Ok((Batch(batch), Batch(origins)))
    }
}

#[pyfunction]
pub fn with_text(
    py: Python<'_>,
    batch: &Batch,
    place: usize,
    name: &str,
    text: &str,
) -> PyResult<Batch> {
    on_foreign(py, || {
        flatten::with_text(&batch.0, place, name, text).map_err(refused)
    })
    .map(Batch)
}
