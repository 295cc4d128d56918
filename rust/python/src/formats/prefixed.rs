//! Payloads that each follow their length. The twins are in `tfwire._runtime.pure.varint`.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tfwire_core::wire::{Malformed, Reader, put_varint};

/// How a length is written.
#[derive(Clone, Copy)]
pub enum Prefix {
    Varint,
    Big,
    Little,
}

impl Prefix {
    pub fn named(name: &str) -> PyResult<Self> {
        match name {
            "delimited" => Ok(Self::Varint),
            "be32" => Ok(Self::Big),
            "le32" => Ok(Self::Little),
            _ => Err(PyValueError::new_err("no such prefix")),
        }
    }

    fn read(self, reader: &mut Reader<'_>) -> Result<u64, Malformed> {
        let convert = match self {
            Self::Varint => return reader.varint(),
            Self::Big => u32::from_be_bytes,
            Self::Little => u32::from_le_bytes,
        };
        let bytes = *reader.rest().first_chunk().ok_or(Malformed::Short)?;
        reader.take(4)?;
        Ok(convert(bytes).into())
    }

    /// Hands over each whole payload at the start of `data`. Returns where they end, and the length
    /// that the next one claims. That is 0 if it is cut short, and nothing if it is not a length.
    pub fn split(
        self,
        data: &[u8],
        longest: u64,
        mut each: impl FnMut(&[u8]),
    ) -> (usize, Option<u64>) {
        let mut reader = Reader::new(data);
        loop {
            let end = reader.pos();
            match self.read(&mut reader) {
                Ok(len) if len <= longest && len <= reader.rest().len() as u64 => {
                    each(reader.take(len as usize).unwrap_or_default());
                }
                Ok(len) => return (end, Some(len)),
                Err(cause) => return (end, (cause == Malformed::Short).then_some(0)),
            }
        }
    }

    pub fn join<'py, 'a>(
        self,
        py: Python<'py>,
        payloads: impl Iterator<Item = &'a [u8]>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let mut out = Vec::new();
        for payload in payloads {
            let len = u32::try_from(payload.len())?;
            match self {
                Self::Varint => put_varint(&mut out, len.into()),
                Self::Big => out.extend(len.to_be_bytes()),
                Self::Little => out.extend(len.to_le_bytes()),
            }
            out.extend_from_slice(payload);
        }
        Ok(PyBytes::new(py, &out))
    }
}

#[pyfunction]
pub fn split_prefixed<'py>(
    py: Python<'py>,
    data: &[u8],
    prefix: &str,
    longest: u64,
) -> PyResult<(Vec<Bound<'py, PyBytes>>, usize, Option<u64>)> {
    let mut payloads = Vec::new();
    let (end, claimed) =
        Prefix::named(prefix)?.split(data, longest, |each| payloads.push(PyBytes::new(py, each)));
    Ok((payloads, end, claimed))
}

#[pyfunction]
pub fn join_prefixed<'py>(
    py: Python<'py>,
    payloads: Vec<Bound<'py, PyBytes>>,
    prefix: &str,
) -> PyResult<Bound<'py, PyBytes>> {
    Prefix::named(prefix)?.join(py, payloads.iter().map(|each| each.as_bytes()))
}
