//! From a batch of columns to batches of payloads.

use pyo3::prelude::*;
use tfwire_core::columns;

use super::{Batch, Problem, on_foreign, problem};
use crate::api::message_type;
use crate::formats::Resolver;

/// The batches of payloads for some rows, each after `prefix`, or else the first problem.
/// `resolve` gives the class for the full name of the type in an Any.
#[pyfunction]
pub fn encode(
    cls: &Bound<'_, PyAny>,
    table: &Batch,
    start: usize,
    end: usize,
    prefix: &[u8],
    resolve: Py<PyAny>,
) -> PyResult<(Vec<Batch>, Option<Problem>)> {
    let (of, end) = (message_type(cls)?, end.min(table.0.len()));
    let (rows, mut types) = (start.min(end)..end, Resolver::new(resolve));
    let encoded = on_foreign(cls.py(), || {
        Ok(columns::encode(&of, &table.0, rows, prefix, &mut types))
    });
    types.finish()?;
    Ok(match encoded? {
        Ok(arrays) => (arrays.into_iter().map(Batch).collect(), None),
        Err(fault) => (Vec::new(), Some(problem(*fault))),
    })
}
