//! The `examples` area; `tfwire._pure.examples` is its twin.

use pyo3::prelude::*;

pub fn register(_module: &Bound<'_, PyModule>) -> PyResult<()> {
    Ok(())
}
