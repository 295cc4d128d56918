//! The `dicts` submodule: whole messages to and from Python's values, with no message object for
//! a child.

use pyo3::prelude::*;

mod read;
mod read_times;
mod write;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    read::register(module)?;
    write::register(module)
}
