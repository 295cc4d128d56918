//! The `records` submodule; `tfwire._runtime.pure.records` is its twin.

use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyList};
use tfwire_tensorflow::records::{self, Framer, OVERHEAD, Part, Progress, Stop};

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

/// The state of a stream, and room for its output.
#[pyclass]
struct Inflater(records::Inflater, Vec<u8>);

#[pymethods]
impl Inflater {
    #[new]
    fn new(gzip: bool) -> Self {
        Self(records::Inflater::new(gzip), Vec::new())
    }

    fn inflate<'py>(
        &mut self,
        py: Python<'py>,
        data: &[u8],
        start: usize,
        size: usize,
    ) -> (Bound<'py, PyBytes>, usize, &'static str) {
        let Self(stream, room) = self;
        let input = data.get(start..).unwrap_or_default();
        // The room doubles as it fills, so that each of many tiny streams costs little.
        let size = size.min(room.len().max(1 << 10));
        room.resize(room.len().max(size), 0);
        let (taken, given, progress) = run(py, size, || stream.inflate(input, &mut room[..size]));
        if given == room.len() && given < 1 << 20 {
            room.resize(2 * given, 0);
        }
        let state = match progress {
            Progress::More => "more",
            Progress::End => "end",
            Progress::Damaged => "damaged",
        };
        (PyBytes::new(py, &room[..given]), start + taken, state)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Inflater>()?;
    module.add_function(wrap_pyfunction!(frame, module)?)?;
    module.add_function(wrap_pyfunction!(payloads, module)?)?;
    module.add_function(wrap_pyfunction!(split, module)?)
}
