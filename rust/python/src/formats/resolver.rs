//! Asks Python a transcoder's questions, such as the type inside an Any, with or without the GIL.

use std::collections::HashMap;
use std::thread;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use tfwire_core::schema::TypeRef;
use tfwire_core::stack;
use tfwire_core::transcode::Types;

use crate::api::message_type;
use crate::ffi::{Obj, attach};

pub struct Resolver {
    /// From a full name to a class or None.
    resolve: Py<PyAny>,
    known: HashMap<String, Option<(Py<PyAny>, TypeRef)>>,
    /// The first exception, which has to wait until the transcoder returns.
    raised: Option<PyErr>,
}

/// A method of `Message`. A field of the class may hide it there.
fn method<'py>(
    cls: &Bound<'py, PyAny>,
    name: &Bound<'py, PyString>,
) -> PyResult<Bound<'py, PyAny>> {
    cls.getattr(intern!(cls.py(), "__base__"))?.getattr(name)
}

/// The message in normal form.
pub fn serialize<'py>(message: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let name = intern!(message.py(), "SerializePartialToString");
    Ok(method(&message.get_type(), name)?
        .call1((message,))?
        .cast_into()?)
}

impl Resolver {
    pub fn new(resolve: Py<PyAny>) -> Self {
        Self {
            resolve,
            known: HashMap::new(),
            raised: None,
        }
    }

    /// Raises what Python raised meanwhile, if anything.
    pub fn finish(self) -> PyResult<()> {
        self.raised.map_or(Ok(()), Err)
    }

    fn ask<R: Send>(
        &mut self,
        question: impl FnOnce(&Self, Python<'_>) -> PyResult<R> + Send,
    ) -> Option<R> {
        if self.raised.is_some() {
            return None;
        }
        let this = &*self;
        let answer = || attach(|py| question(this, py));
        // Python 3.14 judges its depth by the address of the stack, so it must run on a thread's own.
        let answer = match cfg!(Py_3_14) && stack::is_grown() {
            true => attach(|py| py.detach(|| thread::scope(|own| own.spawn(answer).join().ok())))??,
            false => answer(),
        };
        answer?.map_err(|error| self.raised = Some(error)).ok()
    }

    pub fn class(&mut self, full_name: &str) -> Option<&Py<PyAny>> {
        Some(&self.look_up(full_name)?.0)
    }

    fn look_up(&mut self, full_name: &str) -> Option<&(Py<PyAny>, TypeRef)> {
        if !self.known.contains_key(full_name) {
            let found = self.ask(|this, py| {
                let cls = Obj::from(this.resolve.bind(py))
                    .call(&[Obj::str(py.into(), full_name)?])?
                    .into_bound(py);
                Ok(if cls.is_none() {
                    None
                } else {
                    Some((cls.clone().unbind(), message_type(&cls)?))
                })
            })?;
            self.known.insert(full_name.to_owned(), found);
        }
        self.known[full_name].as_ref()
    }
}

impl Types for Resolver {
    fn find(&mut self, full_name: &str) -> Option<TypeRef> {
        Some(self.look_up(full_name)?.1.clone())
    }

    fn respell(&mut self, kind: &str, token: &str) -> Option<String> {
        self.ask(|_, py| {
            let module = py.import(intern!(py, "tfwire._runtime.shared.json_spellings"))?;
            let respell = module.getattr(intern!(py, "respell"))?;
            let arguments = [Obj::str(py.into(), kind)?, Obj::str(py.into(), token)?];
            Obj::from(&respell)
                .call(&arguments)?
                .into_bound(py)
                .extract()
        })?
    }
}
