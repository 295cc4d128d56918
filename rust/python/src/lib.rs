//! `tfwire._native`: the Rust back end.
//!
//! Each module uses only those before it: `ffi`, `tree`, `api`, `formats`, `values`,
//! `shortcuts`, `columns`, `tensorflow`.

mod api;
mod columns;
mod ffi;
mod formats;
mod shortcuts;
mod tensorflow;
mod tree;
mod values;

use pyo3::exceptions::{PyAttributeError, PyImportError};
use pyo3::prelude::*;

/// Builds one submodule. They are built on demand to keep the import short.
#[pyfunction]
fn submodule<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyModule>> {
    let register = match name {
        "arrow" => columns::register_arrow,
        "checkpoint" => tensorflow::checkpoint::register,
        "columns" => columns::register,
        "dicts" => values::register,
        "events" => tensorflow::events::register,
        "examples" => tensorflow::examples::register,
        "json" => formats::json::register,
        "messages" => api::register,
        "protos" => formats::protos::register,
        "records" => tensorflow::records::register,
        "schemas" => formats::schemas::register,
        "shortcuts" => shortcuts::register,
        "text" => formats::text::register,
        "varint" => formats::varint::register,
        _ => return Err(PyAttributeError::new_err(name.to_owned())),
    };
    let module = PyModule::new(py, &format!("tfwire._native.{name}"))?;
    register(&module)?;
    Ok(module)
}

#[pymodule(gil_used = false)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    if !ffi::is_main_interpreter(module.py().into()) {
        return Err(PyImportError::new_err(
            "it does not run in a subinterpreter",
        ));
    }
    module.add_function(wrap_pyfunction!(submodule, module)?)
}
