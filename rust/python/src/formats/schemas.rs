//! `tfwire._native.schemas`: the quick proof that a file may join a pool, and quick searches.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

type Needs<'a> = Option<Vec<(&'a str, u8)>>;
type Survey<'a, 'py> = (&'a str, Vec<&'a str>, Needs<'a>, Bound<'py, PyDict>, bool);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(memoize, module)?)?;
    module.add_function(wrap_pyfunction!(survey, module)?)
}

#[pyfunction]
fn memoize<'py>(
    cls: &Bound<'py, PyType>,
    method: Bound<'py, PyAny>,
    slot: &Bound<'py, PyAny>,
    key: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let (name, text) = (method.getattr("__name__")?, method.getattr("__doc__")?);
    let text = text.extract::<Option<String>>()?.unwrap_or_default();
    let comma = if key.is_empty() { "" } else { ", " };
    let doc = format!("{name}($self{comma}{key})\n--\n\n{text}");
    crate::ffi::memoize(cls, method, slot, !key.is_empty(), &doc)
}

/// What a serialized file holds, if its form is certainly sound.
#[pyfunction]
fn survey<'a, 'py>(py: Python<'py>, data: &'a [u8]) -> PyResult<Option<Survey<'a, 'py>>> {
    let Some(found) = tfwire_core::survey::survey(data) else {
        return Ok(None);
    };
    let needs = (found.needs).map(|all| all.into_iter().map(|(name, n)| (name, n.bit())).collect());
    let offers = PyDict::new(py);
    for definition in &found.definitions {
        offers.set_item(definition.full_name(), definition.meets)?;
    }
    Ok(Some((
        found.name,
        found.imports,
        needs,
        offers,
        found.has_extensions,
    )))
}
