//! The `checkpoint` area; `tfwire._pure.checkpoint` is its twin.

use pyo3::prelude::*;

pub fn register(_module: &Bound<'_, PyModule>) -> PyResult<()> {
    Ok(())
}
