//! An Arrow C stream that draws its arrays from a Python iterator.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyIterator};

use super::batch::Batch;
use crate::ffi::{self, Obj};

/// An `arrow_array_stream` capsule of `items`, which are batches of the same type as `empty`.
#[pyfunction]
pub fn export_stream<'py>(
    empty: &Batch,
    items: Bound<'py, PyIterator>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let of = empty.0.data_type().clone();
    let (py, promised) = (items.py(), of.clone());
    let source = Source(Some(items.unbind()));
    let next = move || {
        let pull = |py: Python<'_>| -> PyResult<_> {
            let Some(item) = source.next(py)? else {
                return Ok(None);
            };
            let data = &item.cast::<Batch>()?.get().0;
            (*data.data_type() == promised)
                .then(|| Some(data.clone()))
                .ok_or_else(|| PyValueError::new_err("a batch has another type than its stream"))
        };
        // The caller is C code, so a panic must not leave this function.
        let pulled = attach(|py| {
            catch_unwind(AssertUnwindSafe(|| {
                pull(py).map_err(|error| error.to_string())
            }))
            .unwrap_or_else(|_| Err("internal error in tfwire".to_owned()))
        });
        pulled.unwrap_or_else(|| Err("Python is shutting down".to_owned()))
    };
    ffi::arrow::export_stream(py, of, Box::new(next))
}

/// The reader of a stream may call it, and release it, on any thread.
struct Source(Option<Py<PyIterator>>);

impl Source {
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let items = self.0.as_ref().expect("it is taken only when dropped");
        Ok(Obj::from(items.bind(py))
            .next_item()?
            .map(|item| item.into_bound(py)))
    }
}

impl Drop for Source {
    /// Ends the iterator now, which closes its file and stops its threads.
    fn drop(&mut self) {
        attach(|_| self.0 = None);
        // If Python is shutting down, this thread may free nothing.
        std::mem::forget(self.0.take());
    }
}

/// The thread that is shutting Python down.
static CLOSER: OnceLock<ThreadId> = OnceLock::new();
/// How many threads are in `attach`.
static ATTACHED: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` with the GIL, unless another thread is shutting Python down.
fn attach<T: Send>(work: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    ATTACHED.fetch_add(1, SeqCst);
    let open = CLOSER.get().is_none_or(|id| *id == thread::current().id());
    let result = open.then(|| ffi::attach(work)).flatten();
    ATTACHED.fetch_sub(1, SeqCst);
    result
}

/// Lets readers' threads leave Python, and keeps them out. One that wanted the GIL any later would
/// be stopped for ever, and Arrow joins its threads as the process exits.
#[pyfunction]
fn close_streams(py: Python<'_>) -> PyResult<()> {
    CLOSER.get_or_init(|| thread::current().id());
    // Wait ten seconds at most, since a daemon thread may be blocked on a pipe.
    for _ in 0..1000 {
        if ATTACHED.fetch_add(0, SeqCst) == 0 {
            break;
        }
        py.detach(|| thread::sleep(Duration::from_millis(10)));
        py.check_signals()?;
    }
    Ok(())
}

/// Has `close_streams` run as Python exits.
pub fn close_at_exit(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let close = wrap_pyfunction!(close_streams, module)?;
    module
        .py()
        .import("atexit")?
        .call_method1("register", (close,))
        .map(drop)
}
