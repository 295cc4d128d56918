//! The `json` submodule; `tfwire._runtime.pure.json` is its twin.

use std::collections::HashMap;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use tfwire_core::transcode::json::{self, Change, ParseOptions, PrintOptions, Step};

use super::json_values::Values;
use super::resolver::{Resolver, serialize};
use super::text::transcode;
use crate::api::{Enum, message_type};
use crate::ffi::Obj;

pyo3::import_exception!(tfwire._runtime.shared.json_fault, JsonFault);

/// `fault` as Python's exception, whose offset counts characters of `text`.
pub fn raise<T>(py: Python<'_>, fault: json::JsonFault, text: &str) -> PyResult<T> {
    if fault.kind == json::FaultKind::Memory {
        return Err(PyMemoryError::new_err(()));
    }
    let step = |step| match step {
        Step::Field(name) => name.into_py_any(py),
        Step::Index(index) => index.into_py_any(py),
        Step::Key(key) => (key,).into_py_any(py),
    };
    let steps: Vec<_> = fault.steps.into_iter().map(step).collect::<PyResult<_>>()?;
    let offset = text[..fault.offset].chars().count();
    Err(JsonFault::new_err((
        fault.kind.name(),
        offset,
        fault.detail,
        steps,
        (fault.before).map(|read| (PyBytes::new(py, &read.bytes).unbind(), read.changes)),
    )))
}

#[pyfunction]
fn parse<'py>(
    text: &str,
    cls: &Bound<'py, PyAny>,
    resolve: Py<PyAny>,
    ignore_unknown: bool,
    lenient: bool,
    max_depth: usize,
    track: bool,
) -> PyResult<(Bound<'py, PyBytes>, Vec<Change>)> {
    let (py, of) = (cls.py(), message_type(cls)?);
    let options = ParseOptions {
        ignore_unknown,
        lenient,
        max_depth,
        track,
    };
    let mut types = Resolver::new(resolve);
    let outcome = transcode(py, text.len(), || {
        json::parse(&of, text, &options, &mut types)
    });
    types.finish()?;
    let parsed = outcome.or_else(|fault| raise(py, *fault, text))?;
    Ok((PyBytes::new(py, &parsed.bytes), parsed.changes))
}

#[pyfunction]
#[expect(
    clippy::too_many_arguments,
    reason = "they are the options of `parse`, and one more"
)]
fn parse_values<'py>(
    document: &Bound<'py, PyAny>,
    cls: &Bound<'py, PyAny>,
    resolve: Py<PyAny>,
    ignore_unknown: bool,
    lenient: bool,
    max_depth: usize,
    track: bool,
    most_levels: usize,
) -> PyResult<(Bound<'py, PyBytes>, Vec<Change>)> {
    let (py, of) = (cls.py(), message_type(cls)?);
    let options = ParseOptions {
        ignore_unknown,
        lenient,
        max_depth,
        track,
    };
    let (mut types, values) = (
        Resolver::new(resolve),
        Values::new(Obj::from(document), most_levels),
    );
    let (outcome, mut values) = json::parse_from(&of, values, 256, &options, &mut types);
    values.raised.take().map_or_else(|| types.finish(), Err)?;
    let parsed = outcome.or_else(|mut fault| {
        let culprit = values.culprit(std::mem::take(&mut fault.offset)).clone();
        raise(py, *fault, "").or_else(|error| {
            error
                .value(py)
                .setattr(pyo3::intern!(py, "culprit"), culprit.into_bound(py))?;
            Err(error)
        })
    })?;
    Ok((PyBytes::new(py, &parsed.bytes), parsed.changes))
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are google's options")]
fn render<'py>(
    message: &Bound<'py, PyAny>,
    resolve: Py<PyAny>,
    indent: Option<&str>,
    sort_keys: bool,
    ensure_ascii: bool,
    proto_names: bool,
    enum_numbers: bool,
    defaults: bool,
    bare_int64: bool,
) -> PyResult<Bound<'py, PyString>> {
    let (py, of) = (message.py(), message_type(&message.get_type())?);
    let options = PrintOptions {
        indent,
        sort_keys,
        ensure_ascii,
        proto_names,
        enum_numbers,
        defaults,
        bare_int64,
        whole_any: false,
    };
    let bytes = serialize(message)?;
    let data = bytes.as_bytes();
    let mut types = Resolver::new(resolve);
    let outcome = transcode(py, data.len(), || {
        json::print(&of, data, &options, &mut types)
    });
    types.finish()?;
    PyString::from_bytes(py, &outcome.or_else(|fault| raise(py, *fault, ""))?)
}

#[pyfunction]
fn set_enum_names(r#enum: &Enum, names: HashMap<String, String>) {
    r#enum.table().set_json_names(names);
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(parse, module)?)?;
    module.add_function(wrap_pyfunction!(parse_values, module)?)?;
    module.add_function(wrap_pyfunction!(render, module)?)?;
    module.add_function(wrap_pyfunction!(set_enum_names, module)?)
}
