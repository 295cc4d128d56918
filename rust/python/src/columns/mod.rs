//! The submodule behind `tfwire.columns`, and the one that exports Arrow streams.

mod batch;
mod confluent;
mod encode;
mod flatten;
mod nodes;
mod stream;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tfwire_core::columns::{self, Decoded, Fault, Filling, Form, Options, Plan, Unknown};
use tfwire_core::schema::TypeRef;

use crate::api::message_type;
use crate::formats::Resolver;
use batch::Batch;

/// What is wrong with a bad row: its number, the byte offset, the field's path, the problem in
/// words, and the name of its `Cause`.
type Problem = (usize, usize, String, String, String);
type Faults = Option<(usize, Problem)>;

/// The `arrow` submodule; `tfwire._runtime.pure.arrow` is its twin.
pub fn register_arrow(module: &Bound<'_, PyModule>) -> PyResult<()> {
    stream::close_at_exit(module)?;
    module.add_function(wrap_pyfunction!(nodes::from_nodes, module)?)?;
    module.add_function(wrap_pyfunction!(stream::export_stream, module)?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Batch>()?;
    module.add_class::<Decoder>()?;
    module.add_class::<flatten::Rows>()?;
    [
        wrap_pyfunction!(batch::gather, module),
        wrap_pyfunction!(batch::import_array, module),
        wrap_pyfunction!(batch::import_stream, module),
        wrap_pyfunction!(batch::no_payloads, module),
        wrap_pyfunction!(batch::split, module),
        wrap_pyfunction!(flatten::with_text, module),
        wrap_pyfunction!(confluent::header, module),
        wrap_pyfunction!(confluent::headers, module),
        wrap_pyfunction!(encode::encode, module),
    ]
    .into_iter()
    .try_for_each(|function| module.add_function(function?))
}

fn problem(fault: Fault) -> Problem {
    (
        fault.row,
        fault.offset,
        fault.path,
        fault.problem,
        format!("{:?}", fault.cause),
    )
}

/// Runs `work` without the GIL. It reads another library's buffers, and panics if they are wrong.
fn on_foreign<T: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work)))
        .unwrap_or_else(|_| Err(PyValueError::new_err("the Arrow data is not valid")))
}

/// From the tuples of `tfwire.columns._plan`.
fn plans(given: &Bound<'_, PyAny>, levels: usize) -> PyResult<Vec<Plan>> {
    let wrong = || PyValueError::new_err("the plan is not valid");
    (given.try_iter()?)
        .map(|item| {
            let (number, form, full_name, children, default): (
                u32,
                String,
                String,
                Bound<'_, PyAny>,
                Option<Bound<'_, PyAny>>,
            ) = item?.extract()?;
            let form = Form::named(&form, &full_name).ok_or_else(wrong)?;
            let children = plans(&children, levels.checked_sub(1).ok_or_else(wrong)?)?;
            Ok(Plan {
                number,
                form,
                children,
                default: default.as_ref().map(filling).transpose()?,
            })
        })
        .collect()
}

fn filling(value: &Bound<'_, PyAny>) -> PyResult<Filling> {
    (value.extract().map(Filling::Whole))
        .or_else(|_| value.extract().map(Filling::Real))
        .or_else(|_| value.extract().map(Filling::Text))
}

#[pyclass(frozen, module = "tfwire._native.columns")]
struct Decoder {
    of: TypeRef,
    plans: Vec<Plan>,
    options: Options,
    /// From the full name of the type in an Any to its class.
    resolve: Py<PyAny>,
}

#[pymethods]
impl Decoder {
    #[new]
    fn new(
        cls: &Bound<'_, PyAny>,
        plan: &Bound<'_, PyAny>,
        max_depth: usize,
        confluent: Option<Vec<u32>>,
        tolerant: bool,
        unknown: &str,
        resolve: Py<PyAny>,
    ) -> PyResult<Self> {
        let unknown = match unknown {
            "keep" => Unknown::Keep,
            "drop" => Unknown::Drop,
            _ => Unknown::Raise,
        };
        Ok(Self {
            of: message_type(cls)?,
            plans: plans(plan, 64)?,
            options: Options {
                max_depth,
                confluent,
                tolerant,
                unknown,
            },
            resolve,
        })
    }

    /// A batch of the first of some rows, or of all. If any were bad, also how many and the first,
    /// counted from `start`.
    fn decode(
        &self,
        py: Python<'_>,
        payloads: &Batch,
        start: usize,
        end: usize,
    ) -> PyResult<(Batch, Faults)> {
        let mut types = Resolver::new(self.resolve.clone_ref(py));
        let decoded = on_foreign(py, || {
            let payloads: Vec<_> = payloads.payloads(start..end)?.collect();
            columns::decode(&self.of, &self.plans, &payloads, &self.options, &mut types)
                .ok_or_else(|| PyValueError::new_err("the plan does not fit the type"))
        });
        types.finish()?;
        let Decoded { batch, faults } = decoded?;
        Ok((
            Batch(batch),
            faults.map(|(count, first)| (count, problem(*first))),
        ))
    }
}
