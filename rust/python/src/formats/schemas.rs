//! `tfwire._native.schemas`: the quick proof that a file may join a pool.

use pyo3::prelude::*;

type Survey<'a> = (&'a str, Vec<&'a str>, Option<Vec<(&'a str, u8)>>);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(survey, module)?)
}

/// The name, imports and needs of a serialized file whose form is certainly sound.
#[pyfunction]
fn survey(data: &[u8]) -> Option<Survey<'_>> {
    let found = tfwire_core::survey::survey(data)?;
    let needs = (found.needs).map(|all| all.iter().map(|&(name, n)| (name, n as u8)).collect());
    Some((found.name, found.imports, needs))
}
