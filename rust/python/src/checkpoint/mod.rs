//! The `checkpoint` area; `tfwire._pure.checkpoint` is its twin.

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use tfwire_core::tf::{checkpoint, crc};

#[pyfunction]
#[pyo3(signature = (data, crc = 0))]
fn crc32c(py: Python<'_>, data: PyBuffer<u8>, crc: u32) -> PyResult<u32> {
    // Another thread may write to the buffer, so it is copied. Callers pass cache-sized pieces.
    Ok(crc::extend_crc32c(crc, &data.to_vec(py)?))
}

#[pyfunction]
fn mask(crc: u32) -> u32 {
    crc::mask(crc)
}

#[pyfunction]
fn decompress_snappy(block: &[u8]) -> Option<Vec<u8>> {
    checkpoint::decompress_snappy(block)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(crc32c, module)?)?;
    module.add_function(wrap_pyfunction!(mask, module)?)?;
    module.add_function(wrap_pyfunction!(decompress_snappy, module)?)
}
