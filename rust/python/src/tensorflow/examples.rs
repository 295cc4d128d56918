//! The `examples` submodule; `tfwire._tf.pure.examples` is its twin.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyBytes, PyList};
use tfwire_tensorflow::examples::{self, Column, Decoded, EncodeError, Key, Kind};
use tfwire_tensorflow::records::Part;

use super::records::run;

type Bytes = PyBackedBytes;
type PyKey = (Bytes, bool);
type PyColumn = (Bytes, Bytes, Bytes, Bytes);

fn key_of((name, sequence): &PyKey, kind: usize) -> PyResult<Key<'_>> {
    let kind = Kind::ALL
        .get(kind)
        .ok_or_else(|| PyValueError::new_err("no such kind"))?;
    Ok(Key {
        name,
        sequence: *sequence,
        kind: *kind,
    })
}

/// Some records: framed data and where each starts in it, or a list of payloads.
#[derive(FromPyObject)]
enum Rows {
    Framed(Bytes, Bytes),
    Loose(Vec<Bytes>),
}

fn total_size(parts: &[Rows]) -> usize {
    let size = |rows: &Rows| match rows {
        Rows::Framed(data, _) => data.len(),
        Rows::Loose(payloads) => payloads.iter().map(|payload| payload.len()).sum(),
    };
    parts.iter().map(size).sum()
}

fn payloads_of(parts: &[Rows]) -> Vec<&[u8]> {
    let mut all = Vec::new();
    for rows in parts {
        match rows {
            Rows::Framed(data, starts) => all.extend(Part { data, starts }.payloads()),
            Rows::Loose(payloads) => all.extend(payloads.iter().map(|payload| &**payload)),
        }
    }
    all
}

#[pyfunction]
fn decode(py: Python<'_>, parts: Vec<Rows>, wanted: Vec<(PyKey, usize)>) -> PyResult<Py<PyAny>> {
    let size = total_size(&parts);
    let keys = wanted.iter().map(|(key, kind)| key_of(key, *kind));
    let keys = keys.collect::<PyResult<Vec<_>>>()?;
    let decoded = match run(py, size, || examples::decode(&payloads_of(&parts), &keys)) {
        Ok(decoded) => decoded,
        Err(bad) => return (bad.0, PyList::empty(py)).into_py_any(py),
    };
    let columns = keys.iter().zip(decoded).map(|(key, decoded)| {
        let Decoded {
            least,
            most,
            column,
        } = decoded;
        let values = match key.kind {
            Kind::Bytes => PyBytes::new(py, &column.values).into_any(),
            _ => PyByteArray::new(py, &column.values).into_any(),
        };
        (
            least,
            most,
            (column.lengths, column.steps, column.sizes, values),
        )
    });
    (py.None(), PyList::new(py, columns)?).into_py_any(py)
}

#[pyfunction]
fn scan(py: Python<'_>, parts: Vec<Rows>) -> PyResult<Py<PyAny>> {
    let size = total_size(&parts);
    let found = match run(py, size, || examples::scan(&payloads_of(&parts))) {
        Ok(found) => found,
        Err(bad) => return (bad.0, false, PyList::empty(py)).into_py_any(py),
    };
    let seen = found.seen.iter().map(|(key, tally)| {
        let (name, kind) = ((key.name, key.sequence), key.kind as u32);
        (
            name,
            kind,
            tally.first_row,
            tally.rows,
            tally.least,
            tally.most,
        )
    });
    (py.None(), found.has_lists, PyList::new(py, seen)?).into_py_any(py)
}

#[pyfunction]
fn encode(
    py: Python<'_>,
    rows: usize,
    columns: Vec<(PyKey, usize, PyColumn)>,
) -> PyResult<Vec<u8>> {
    let mut size = 0;
    let mut borrowed = Vec::new();
    for (key, kind, (lengths, steps, sizes, values)) in &columns {
        size += lengths.len() + values.len();
        let column = Column::<&[u8]> {
            lengths,
            steps,
            sizes,
            values,
        };
        borrowed.push((key_of(key, *kind)?, column));
    }
    run(py, size, || examples::encode(rows, &borrowed)).map_err(|error| match error {
        EncodeError::TooLong => PyOverflowError::new_err("a record would reach 2 GiB"),
        EncodeError::ShortColumn => PyValueError::new_err("a column is shorter than its lengths"),
    })
}

#[pyfunction]
fn unpack<'py>(py: Python<'py>, sizes: &[u8], mut values: &[u8]) -> PyResult<Bound<'py, PyList>> {
    let strings = sizes.as_chunks().0.iter().map(|size| {
        let string = values.split_off(..u32::from_ne_bytes(*size) as usize);
        PyBytes::new(py, string.unwrap_or_default())
    });
    PyList::new(py, strings)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(decode, module)?)?;
    module.add_function(wrap_pyfunction!(encode, module)?)?;
    module.add_function(wrap_pyfunction!(scan, module)?)?;
    module.add_function(wrap_pyfunction!(unpack, module)?)
}
