//! The `text` submodule; `tfwire._runtime.pure.text` is its twin.

use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyMemoryError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use tfwire_core::transcode::Types;
use tfwire_core::transcode::text::{self, ParseOptions, PrintOptions};

use super::resolver::{Resolver, serialize};
use crate::api::message_type;

create_exception!(
    tfwire._native.text,
    TextFault,
    PyException,
    "The text is wrong. The arguments are a kind, an index into the text, and names."
);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("TextFault", module.py().get_type::<TextFault>())?;
    module.add_function(wrap_pyfunction!(to_repr, module)?)?;
    module.add_function(wrap_pyfunction!(to_text, module)?)?;
    module.add_function(wrap_pyfunction!(to_wire, module)?)
}

/// The size of an input that takes long to transcode.
pub const LONG: usize = 256 << 10;

/// Runs `work` on an input of `size` bytes, letting other threads run if it will take long.
pub fn transcode<R: Send>(py: Python<'_>, size: usize, work: impl FnOnce() -> R + Send) -> R {
    if size < LONG { work() } else { py.detach(work) }
}

#[pyfunction]
#[pyo3(signature = (
    text, cls, present, resolve, *,
    merge, allow_unknown_extension, allow_field_number, allow_unknown_field, lenient, max_depth,
))]
#[allow(clippy::too_many_arguments)]
fn to_wire<'py>(
    text: &str,
    cls: &Bound<'py, PyAny>,
    present: Vec<u32>,
    resolve: Py<PyAny>,
    merge: bool,
    allow_unknown_extension: bool,
    allow_field_number: bool,
    allow_unknown_field: bool,
    lenient: bool,
    max_depth: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    let (py, of) = (cls.py(), message_type(cls)?);
    let options = ParseOptions {
        merge,
        allow_unknown_extension,
        allow_field_number,
        allow_unknown_field,
        lenient,
        max_depth,
    };
    let mut resolver = Resolver::new(resolve);
    let parsed = transcode(py, text.len(), || {
        text::parse(&of, text, &present, options, &mut resolver)
    });
    resolver.finish()?;
    match parsed {
        Ok(data) => Ok(PyBytes::new(py, &data)),
        Err(fault) => {
            let place = (fault.kind.name(), text[..fault.at].chars().count()).into_pyobject(py)?;
            let arguments = place.add(PyTuple::new(py, fault.names)?)?;
            Err(TextFault::new_err(arguments.unbind()))
        }
    }
}

#[pyfunction]
#[pyo3(signature = (
    message, resolve, *, indent, as_utf8, as_one_line,
    use_short_repeated_primitives, pointy_brackets, use_field_number, force_colon,
))]
#[allow(clippy::too_many_arguments)]
fn to_text<'py>(
    message: &Bound<'py, PyAny>,
    resolve: Py<PyAny>,
    indent: usize,
    as_utf8: bool,
    as_one_line: bool,
    use_short_repeated_primitives: bool,
    pointy_brackets: bool,
    use_field_number: bool,
    force_colon: bool,
) -> PyResult<Bound<'py, PyString>> {
    let options = PrintOptions {
        indent,
        as_utf8,
        as_one_line,
        use_short_repeated_primitives,
        pointy_brackets,
        use_field_number,
        force_colon,
        like_upb: false,
    };
    let mut resolver = Resolver::new(resolve);
    let text = print(message, options, Some(&mut resolver));
    resolver.finish()?;
    text
}

#[pyfunction]
fn to_repr<'py>(message: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    print(message, like_upb(), None)
}

/// The options of `str(message)`.
pub fn like_upb() -> PrintOptions {
    PrintOptions {
        as_utf8: true,
        like_upb: true,
        ..PrintOptions::default()
    }
}

fn print<'py>(
    message: &Bound<'py, PyAny>,
    options: PrintOptions,
    resolver: Option<&mut Resolver>,
) -> PyResult<Bound<'py, PyString>> {
    let (py, of) = (message.py(), message_type(&message.get_type())?);
    let data = serialize(message)?;
    let data = data.as_bytes();
    let text = transcode(py, data.len(), || {
        text::print(
            &of,
            data,
            options,
            resolver.map(|types| types as &mut dyn Types),
        )
    });
    PyString::from_bytes(py, &text.map_err(|_| PyMemoryError::new_err(()))?)
}
