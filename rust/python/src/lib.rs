//! `tfwire._native`: the Rust back end.

mod checkpoint;
mod container;
mod convert;
mod errors;
mod events;
mod examples;
mod ffi;
mod json;
mod message;
mod model;
mod records;
mod text;
mod varint;

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;

/// Builds one area of the back end. Areas are built on demand to keep the import short.
#[pyfunction]
fn area<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyModule>> {
    let register = match name {
        "checkpoint" => checkpoint::register,
        "events" => events::register,
        "examples" => examples::register,
        "json" => json::register,
        "messages" => message::register,
        "records" => records::register,
        "text" => text::register,
        "varint" => varint::register,
        _ => return Err(PyAttributeError::new_err(name.to_owned())),
    };
    let module = PyModule::new(py, &format!("tfwire._native.{name}"))?;
    register(&module)?;
    Ok(module)
}

// Messages are guarded by the GIL alone, so a free-threaded interpreter must turn it on.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(area, module)?)
}
