//! The bytes of an input: those of a `bytes` object, or of a file that is mapped into memory.

use std::ffi::c_int;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;
use pyo3::ffi::*;
use pyo3::prelude::*;

use super::{Bytes, Gil, Obj, Res};

pub struct Content {
    /// Freeing it runs no Python code and keeps the GIL, unlike freeing one of Python's `mmap`s.
    owner: Obj,
    data: *const [u8],
}

#[pyclass(frozen, module = "tfwire._native")]
struct MappedFile(Mmap);

#[pymethods]
impl MappedFile {
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let data = &this.get().0;
        let (start, len) = (data.as_ptr().cast_mut().cast(), data.len() as isize);
        // SAFETY: CPython passes room for a view, which is read-only and holds this object.
        match unsafe { PyBuffer_FillInfo(view, this.as_ptr(), start, len, 1, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

impl From<Bytes> for Content {
    #[inline(always)]
    fn from(bytes: Bytes) -> Self {
        Self {
            data: &raw const *bytes,
            owner: bytes.into(),
        }
    }
}

impl std::ops::Deref for Content {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: `owner` keeps them alive, and they do not change.
        unsafe { &*self.data }
    }
}

impl Content {
    pub fn map(py: Python<'_>, path: &Path) -> PyResult<Self> {
        // SAFETY: whoever asks for a mapping promises that the file will not change.
        let mapping = unsafe { Mmap::map(&File::open(path)?)? };
        let data = &raw const *mapping;
        Ok(Self {
            owner: Bound::new(py, MappedFile(mapping))?.as_any().into(),
            data,
        })
    }

    #[inline(always)]
    pub fn gil(&self) -> Gil {
        self.owner.gil()
    }

    #[inline(always)]
    pub fn is_mapped(&self) -> bool {
        self.owner.as_exact_bytes().is_none()
    }

    /// All of it. Only that of a file is copied.
    #[inline]
    pub fn to_bytes(&self) -> Res<Bytes> {
        match self.owner.as_exact_bytes() {
            Some(bytes) => Ok(bytes.clone()),
            None => Bytes::new(self.gil(), self),
        }
    }

    /// A read-only `memoryview` of a part. May run Python code.
    pub fn view(&self, part: Range<usize>) -> Res<Obj> {
        // SAFETY: each call returns a new reference or raises.
        unsafe {
            let whole = Obj::owned(PyMemoryView_FromObject(self.owner.as_ptr()))?;
            Obj::owned(PySequence_GetSlice(
                whole.as_ptr(),
                part.start as isize,
                part.end as isize,
            ))
        }
    }
}
