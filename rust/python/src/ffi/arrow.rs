//! Arrow's C interfaces, in capsules. arrow-rs has streams only of tables, and these hold any type.
//!
//! `pyo3-arrow` 0.21 could replace this file, but it brings 27 more crates, among them Arrow's casts
//! and the time-zone database. The stripped, compressed extension grew from 2.7 to 5.3 MB with it
//! (profile `quick`), which adds about half to a wheel. It also sets no limit on a type's depth.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;

use arrow_array::ffi::from_ffi_and_data_type;
use arrow_data::ArrayData;
use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const STREAM: &CStr = c"arrow_array_stream";
const EINVAL: c_int = 22;
/// The deepest type that Arrow's own C++ takes.
const MOST_LEVELS: usize = 64;

/// Gives the next array, or says why not. It must not panic.
pub type Next = Box<dyn FnMut() -> Result<Option<ArrayData>, String> + Send>;

/// An `ArrowArrayStream`.
#[repr(C)]
pub struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowSchema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowArray) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private: *mut Producer,
}

// SAFETY: the interface lets any one thread at a time use a stream.
unsafe impl Send for Stream {}

struct Producer {
    of: DataType,
    next: Next,
    error: CString,
}

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn export_schema<'py>(py: Python<'py>, of: &DataType) -> PyResult<Bound<'py, PyCapsule>> {
    PyCapsule::new_with_value(
        py,
        FFI_ArrowSchema::try_from(of).map_err(invalid)?,
        c"arrow_schema",
    )
}

pub fn export_array<'py>(py: Python<'py>, data: &ArrayData) -> PyResult<Bound<'py, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowArray::new(data), c"arrow_array")
}

pub fn export_stream(py: Python<'_>, of: DataType, next: Next) -> PyResult<Bound<'_, PyCapsule>> {
    // SAFETY, of each function: the consumer passes the live stream, and room for the result.
    unsafe extern "C" fn get_schema(stream: *mut Stream, out: *mut FFI_ArrowSchema) -> c_int {
        // SAFETY: as above.
        let schema = FFI_ArrowSchema::try_from(unsafe { &(*(*stream).private).of });
        // SAFETY: as above.
        schema
            .map(|schema| unsafe { out.write_unaligned(schema) })
            .map_or(EINVAL, |()| 0)
    }
    unsafe extern "C" fn get_next(stream: *mut Stream, out: *mut FFI_ArrowArray) -> c_int {
        // SAFETY: as above.
        let producer = unsafe { &mut *(*stream).private };
        match (producer.next)() {
            Ok(data) => {
                let array = data
                    .as_ref()
                    .map_or_else(FFI_ArrowArray::empty, FFI_ArrowArray::new);
                // SAFETY: as above.
                unsafe { out.write_unaligned(array) };
                0
            }
            Err(text) => {
                producer.error = CString::new(text.replace('\0', "\\0")).unwrap_or_default();
                EINVAL
            }
        }
    }
    unsafe extern "C" fn get_last_error(stream: *mut Stream) -> *const c_char {
        // SAFETY: as above.
        unsafe { (*(*stream).private).error.as_ptr() }
    }
    unsafe extern "C" fn release(stream: *mut Stream) {
        // SAFETY: as above; and a stream is released once.
        unsafe {
            (*stream).release = None;
            drop(Box::from_raw((*stream).private));
        }
    }
    let error = CString::default();
    let stream = Stream {
        get_schema: Some(get_schema),
        get_next: Some(get_next),
        get_last_error: Some(get_last_error),
        release: Some(release),
        private: Box::into_raw(Box::new(Producer { of, next, error })),
    };
    PyCapsule::new_with_value(py, stream, STREAM)
}

fn data_type(schema: &FFI_ArrowSchema) -> PyResult<DataType> {
    fn fits(schema: &FFI_ArrowSchema, levels: usize) -> bool {
        levels > 0
            && (schema.children().chain(schema.dictionary())).all(|child| fits(child, levels - 1))
    }
    match fits(schema, MOST_LEVELS) {
        true => DataType::try_from(schema).map_err(invalid),
        false => Err(invalid(format!(
            "the columns nest more than {MOST_LEVELS} levels deep"
        ))),
    }
}

/// Takes the array out of the capsules that `__arrow_c_array__` gave.
pub fn import_array(
    schema: &Bound<'_, PyCapsule>,
    array: &Bound<'_, PyCapsule>,
) -> PyResult<ArrayData> {
    let (schema, array) = (
        schema.pointer_checked(Some(c"arrow_schema"))?,
        array.pointer_checked(Some(c"arrow_array"))?,
    );
    // SAFETY: capsules of these names hold these structs, and neither is read once released.
    unsafe {
        let (schema, array) = (
            schema.cast::<FFI_ArrowSchema>().as_ref(),
            FFI_ArrowArray::from_raw(array.as_ptr().cast()),
        );
        if array.is_released() || schema.release().is_none() {
            return Err(invalid("the Arrow array was consumed already"));
        }
        from_ffi_and_data_type(array, data_type(schema)?).map_err(invalid)
    }
}

impl Stream {
    /// Takes the stream out of a capsule, and gives the type of its arrays.
    pub fn import(capsule: &Bound<'_, PyCapsule>) -> PyResult<(Self, DataType)> {
        let held = capsule
            .pointer_checked(Some(STREAM))?
            .cast::<Self>()
            .as_ptr();
        // SAFETY: a capsule of this name holds a stream, which is moved by marking it released.
        let mut stream = unsafe {
            let stream = ptr::read(held);
            (*held).release = None;
            stream
        };
        let get = (stream.release.and(stream.get_schema))
            .ok_or_else(|| invalid("the Arrow stream was consumed already"))?;
        let mut schema = FFI_ArrowSchema::empty();
        // SAFETY: the stream is live.
        let status = unsafe { get(&mut stream, &mut schema) };
        stream.check(status)?;
        Ok((stream, data_type(&schema)?))
    }

    /// `of` is the type that `import` gave. The producer may take the GIL.
    pub fn read(&mut self, of: &DataType) -> PyResult<Option<ArrayData>> {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: the stream is live.
        let status = self
            .get_next
            .map_or(EINVAL, |next| unsafe { next(self, &mut array) });
        self.check(status)?;
        // SAFETY: a producer's arrays have the type of its schema.
        (!array.is_released())
            .then(|| unsafe { from_ffi_and_data_type(array, of.clone()) })
            .transpose()
            .map_err(invalid)
    }

    /// Ends the stream now. It then has no more arrays, only an error.
    pub fn release(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the stream is live.
            unsafe { release(self) }
        }
        (self.release, self.get_next, self.get_last_error) = (None, None, None);
    }

    fn check(&mut self, status: c_int) -> PyResult<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the last call failed, and the text lasts until the next.
        let text = unsafe {
            let text = self.get_last_error.map_or(ptr::null(), |get| get(self));
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
        };
        Err(invalid(format!(
            "the Arrow stream failed: {}",
            text.unwrap_or_default()
        )))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.release();
    }
}
