//! The `shortcuts` submodule: the common cases of methods that are written in Python.
//!
//! A shortcut takes only exact built-in types and valid values. For anything else it changes
//! nothing and gives `None`, and the Python method gets the call. So errors come from one place.

/// `Ok(None)` from the shortcut, unless the option has a value.
macro_rules! or_defer {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

/// A table of methods. Each has the Python function that it defers to, its doc, and its shortcut.
macro_rules! methods {
    ($module:literal: $($path:expr, $doc:literal, $shortcut:expr;)*) => {
        std::sync::LazyLock::new(|| vec![$(
            crate::ffi::Method::any_args($doc, |receiver: &crate::ffi::Obj, args| {
                static PYTHON: crate::ffi::Deferral = crate::ffi::Deferral::new($module, &$path);
                super::attempt(receiver, args, $shortcut, &PYTHON)
            }),
        )*])
    };
}

mod any;
mod json_values;
mod text;
mod time;

use std::sync::LazyLock;

use pyo3::prelude::*;

use crate::ffi::{Args, BoundField, Deferral, Method, Node, Obj, Res, Role, View};
use tfwire_core::schema::Kind;

type Methods = LazyLock<Vec<Method>>;
type Outcome = Res<Option<Obj>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(install, module)?)
}

/// Gives `cls` the shortcuts of the well-known type `name`, or those of `Message`.
#[pyfunction]
fn install(cls: &Bound<'_, PyAny>, name: &str) -> PyResult<()> {
    let methods: &'static Methods = match name {
        "Any" => &any::METHODS,
        "Duration" => &time::DURATION,
        "ListValue" => &json_values::LIST_VALUE,
        "Message" => &text::METHODS,
        "Struct" => &json_values::STRUCT,
        "Timestamp" => &time::TIMESTAMP,
        _ => return Ok(()),
    };
    Ok(methods.iter().try_for_each(|it| it.install(&cls.into()))?)
}

#[inline(always)]
fn attempt(
    receiver: &Obj,
    args: Args<'_>,
    shortcut: impl FnOnce(&Node, Args<'_>) -> Outcome,
    python: &Deferral,
) -> Res<Obj> {
    let outcome =
        Node::cast(receiver).map_or(Ok(None), |node| node.lock().hold(|| shortcut(node, args)))?;
    outcome.map_or_else(|| python.call(receiver, args), Ok)
}

/// The arguments, if there are just `N` and none is named.
#[inline(always)]
fn positional<const N: usize>(args: Args<'_>) -> Option<&[Obj; N]> {
    args.keywords().next().is_none().then_some(())?;
    args.positional.try_into().ok()
}

/// The two scalar fields of a type. A program's own pool may give its name to any other fields.
#[inline(always)]
fn two_fields<'n>(node: &'n Node, wanted: [(&str, Kind); 2]) -> Option<&'n [BoundField; 2]> {
    let members: &[_; 2] = node.class().members().try_into().ok()?;
    let fits = |(member, (name, kind)): (&BoundField, (&str, Kind))| {
        matches!(member.role, Role::SlotScalar | Role::LazyScalar)
            && member.kind == kind
            && *member.field().name == *name
    };
    members.iter().zip(wanted).all(fits).then_some(members)
}

/// The outcome of a method that returns nothing.
#[inline(always)]
fn done(node: &Node) -> Outcome {
    Ok(Some(Obj::none(node.gil())))
}
