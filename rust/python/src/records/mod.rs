//! The `records` area; `tfwire._pure.records` is its twin.

use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyList};
use tfwire_core::tf::records::{self, Framer, OVERHEAD, Part, Stop};

/// Runs `work` on `size` bytes, without the GIL if they are worth the wait to get it back.
pub fn run<T: Ungil>(py: Python<'_>, size: usize, work: impl Ungil + FnOnce() -> T) -> T {
    if size < 1 << 16 {
        work()
    } else {
        py.detach(work)
    }
}

#[pyfunction]
fn split(
    py: Python<'_>,
    data: &[u8],
    start: usize,
    verify: bool,
    max_length: u64,
) -> (Vec<u8>, usize, &'static str) {
    let size = data.len().saturating_sub(start);
    let found = run(py, size, || records::split(data, start, verify, max_length));
    let stop = match found.stop {
        Stop::End => "end",
        Stop::LengthChecksum => "length",
        Stop::DataChecksum => "data",
        Stop::TooLong => "limit",
    };
    (found.starts, found.end, stop)
}

#[pyfunction]
fn payloads<'py>(py: Python<'py>, data: &[u8], starts: &[u8]) -> PyResult<Bound<'py, PyList>> {
    let part = Part { data, starts };
    PyList::new(py, part.payloads().map(|payload| PyBytes::new(py, payload)))
}

#[pyfunction]
fn frame(py: Python<'_>, payloads: Vec<PyBackedBytes>) -> Vec<u8> {
    let size = payloads
        .iter()
        .map(|payload| OVERHEAD + payload.len())
        .sum();
    run(py, size, || {
        let mut framer = Framer::default();
        framer.out.reserve(size);
        for payload in &payloads {
            framer.record(|out| out.extend_from_slice(payload));
        }
        framer.out
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(frame, module)?)?;
    module.add_function(wrap_pyfunction!(payloads, module)?)?;
    module.add_function(wrap_pyfunction!(split, module)?)
}
