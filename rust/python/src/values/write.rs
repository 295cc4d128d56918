//! Python's values to bytes, by Python's rules.
//! `tfwire._runtime.pure.dict_writer` is its twin. Any part of it may run Python code.

use std::ffi::CStr;

use pyo3::prelude::*;
use smallvec::SmallVec;
use tfwire_core::decode::{ITEM_END, open_item};
use tfwire_core::schema::Kind;
use tfwire_core::transcode::json::rules::{self, Form};
use tfwire_core::wire::{MAX_LENGTH, Value, WireType, Writer, put_tag};

use crate::api::{accept, build};
use crate::ffi::{BoundField, Class, Exc, Lock, Named, Node, Obj, Res, Role, View, fail, recurse};
use crate::tree::encode::{Order, encode};

/// Levels of messages that need no look at the stack or at Python's recursion limit.
const SHALLOW: usize = 8;

/// A step of a failure's path.
enum Step {
    Field(Obj),
    Index(usize),
    Key(Obj),
}

struct DictWriter {
    out: Writer<'static>,
    /// The module `dict_values`, which knows the objects that are no exact built-ins.
    others: Obj,
    /// From a failure up to the root.
    steps: Vec<Step>,
}

#[cold]
fn extension<'c>(class: &'c Class, key: &Obj) -> Res<&'c BoundField> {
    let Some(text) = key.text()? else {
        return fail(
            key.gil(),
            Exc::Type,
            format!("a field's name is a str, not {}", key.type_name()),
        );
    };
    let name = text
        .strip_prefix(b"[")
        .and_then(|rest| rest.strip_suffix(b"]"));
    let found = name.and_then(|name| {
        class
            .table()
            .find_extension(|field| field.name.as_bytes() == name)
    });
    match (found, class.find(key)?) {
        (Some(field), _) => Ok(class.member(field)),
        (_, Some(Named::Field(member))) => Ok(member),
        _ => class.no_field(key),
    }
}

/// Whether None is the field's null, and not the absence of a value.
fn takes_null(member: &BoundField) -> bool {
    member.role == Role::Message && rules::form(member.child().table()) == Form::Value
}

impl DictWriter {
    fn ask(&self, function: &CStr, value: &Obj) -> Res<Obj> {
        self.others
            .attr(function)?
            .call(std::slice::from_ref(value))
    }

    #[inline(always)]
    fn inside(&mut self, outcome: Res, step: impl FnOnce() -> Step) -> Res {
        outcome.inspect_err(|_| self.steps.push(step()))
    }

    #[inline(always)]
    fn dict(&self, value: &Obj) -> Res<Obj> {
        match value.is_exact_dict() {
            true => Ok(value.clone()),
            false => self.ask(c"as_dict", value),
        }
    }

    #[inline(always)]
    fn has_room(&self) -> Res {
        match self.out.size() <= MAX_LENGTH {
            true => Ok(()),
            false => fail(
                self.others.gil(),
                Exc::Value,
                "the message would take 2 GiB or more",
            ),
        }
    }

    #[inline(always)]
    fn message(&mut self, class: &Class, value: &Obj, depth: usize) -> Res {
        match rules::form(class.table()) {
            Form::Object if value.is_exact_dict() && depth < SHALLOW => {
                self.fields(class, value, depth)
            }
            form if depth < SHALLOW => self.formed(form, class, value, depth),
            form => recurse(value.gil(), || self.formed(form, class, value, depth)),
        }?;
        self.has_room()
    }

    #[inline(never)]
    fn formed(&mut self, form: Form, class: &Class, value: &Obj, depth: usize) -> Res {
        if let Some(node) = Node::cast(value)
            && std::ptr::eq(node.class(), class)
        {
            let bytes = node.lock().hold(|| encode(node, Order::Any))?.0;
            self.out.bytes.extend_from_slice(&bytes);
            return Ok(());
        }
        let time = match form {
            Form::Bare => return self.field(&class.members()[0], value, depth),
            Form::Value => return self.json_value(class, value, depth),
            Form::Timestamp if !value.is_dict() => c"timestamp_parts",
            Form::Duration if !value.is_dict() => c"duration_parts",
            _ => return self.fields(class, &self.dict(value)?, depth),
        };
        let parts = self.ask(time, value)?;
        (class.members().iter().zip(parts.tuple_items()))
            .try_for_each(|(member, part)| self.field(member, part, depth))
    }

    fn json_value(&mut self, class: &Class, value: &Obj, depth: usize) -> Res {
        let [null, number, string, bool, object, list] = class.members() else {
            unreachable!("its form vouches for the fields");
        };
        let member = match () {
            () if value.is_exact_str() => string,
            () if value.as_float().is_some() => number,
            () if value.as_int().is_some_and(|whole| whole.abs() <= 1 << 53) => number,
            () if value.is_exact_dict() => object,
            () if value.as_bool().is_some() => bool,
            () if value.sequence_items().is_some() => list,
            () if value.is_none() => {
                self.out.copy_record(null.tag, Value::Varint(0));
                return Ok(());
            }
            () => return self.json_value(class, &self.ask(c"as_json", value)?, depth),
        };
        self.element(member, value, depth)
    }

    #[inline(never)]
    fn fields(&mut self, class: &Class, dict: &Obj, depth: usize) -> Res {
        let mut chosen = SmallVec::<[&BoundField; 4]>::new();
        for (key, value) in dict.dict_items() {
            let member = match class.find_known(&key) {
                Some(Named::Field(member)) => member,
                _ => extension(class, &key)?,
            };
            let is_none = value.is_none();
            if is_none && !takes_null(member) {
                continue;
            }
            if let Some(oneof) = member.field().oneof {
                match chosen
                    .iter()
                    .find(|other| other.field().oneof == Some(oneof))
                {
                    Some(_) if is_none => continue,
                    Some(other) => return both(class, other, member, oneof),
                    None if is_none => {}
                    None => chosen.push(member),
                }
            }
            let outcome = match member.role {
                Role::Message if class.table().message_set => self.set_item(member, &value, depth),
                _ => self.field(member, &value, depth),
            };
            self.inside(outcome, || Step::Field(key))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn field(&mut self, member: &BoundField, value: &Obj, depth: usize) -> Res {
        match member.role {
            Role::SlotScalar | Role::LazyScalar => self.scalar(member, value, |out, value| {
                if member.field().presence || !value.is_zero() {
                    out.copy_record(member.tag, value);
                }
            }),
            Role::Message => self.child(member, value, depth),
            Role::List => self.list(member, value, depth),
            Role::Map => self.map(member, value, depth),
        }
    }

    /// Writes one record, even for a zero.
    #[inline(always)]
    fn element(&mut self, member: &BoundField, value: &Obj, depth: usize) -> Res {
        match member.kind.is_message() {
            true => self.child(member, value, depth),
            false => self.scalar(member, value, |out, value| {
                out.copy_record(member.tag, value)
            }),
        }
    }

    fn child(&mut self, member: &BoundField, value: &Obj, depth: usize) -> Res {
        if member.kind == Kind::Group {
            self.out.varint(member.tag.into());
            self.message(member.child(), value, depth + 1)?;
            put_tag(
                &mut self.out.bytes,
                member.field().number,
                WireType::EndGroup,
            );
        } else {
            let mark = self.out.open_record(member.tag);
            self.message(member.child(), value, depth + 1)?;
            self.out.close(mark);
        }
        Ok(())
    }

    #[cold]
    fn set_item(&mut self, member: &BoundField, value: &Obj, depth: usize) -> Res {
        open_item(&mut self.out, member.field().number);
        let mark = self.out.open();
        self.message(member.child(), value, depth + 1)?;
        self.out.close(mark);
        self.out.varint(ITEM_END.into());
        Ok(())
    }

    #[inline(never)]
    fn list(&mut self, member: &BoundField, list: &Obj, depth: usize) -> Res {
        let Some(items) = list.sequence_items() else {
            return self.list(member, &self.ask(c"as_list", list)?, depth);
        };
        if !member.field().packed {
            for (at, item) in items.enumerate() {
                let outcome = self.element(member, &item, depth);
                self.inside(outcome, || Step::Index(at))?;
                self.has_room()?;
            }
        } else if list.sequence_item(0).is_some() {
            let (mark, wire_type) = (
                self.out.open_record(member.tag),
                member.kind.wire_type() as u32,
            );
            for (at, item) in items.enumerate() {
                let outcome = self.scalar(member, &item, |out, value| {
                    out.number(wire_type, value.number())
                });
                self.inside(outcome, || Step::Index(at))?;
            }
            self.out.close(mark);
        }
        Ok(())
    }

    #[inline(never)]
    fn map(&mut self, member: &BoundField, dict: &Obj, depth: usize) -> Res {
        let (keys, values) = member.entry();
        for (key, value) in self.dict(dict)?.dict_items() {
            let mark = self.out.open_record(member.tag);
            let outcome = (self.element(keys, &key, depth))
                .and_then(|()| self.element(values, &value, depth));
            self.inside(outcome, || Step::Key(key))?;
            self.out.close(mark);
            self.has_room()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn scalar(
        &mut self,
        member: &BoundField,
        value: &Obj,
        write: impl FnOnce(&mut Writer<'static>, Value<'_>),
    ) -> Res {
        let stored;
        let wire = match build::scalar(member, value) {
            Some(wire) => wire,
            None => {
                stored = self.convert(member, value)?;
                match stored.text()?.or_else(|| stored.as_bytes()) {
                    Some(payload) => Value::Bytes(payload),
                    None => Value::Varint(accept::number(member.field(), &stored)?),
                }
            }
        };
        write(&mut self.out, wire);
        Ok(())
    }

    /// The exact object for a scalar that the constructor's writer passes over.
    #[cold]
    fn convert(&self, member: &BoundField, value: &Obj) -> Res<Obj> {
        let field = member.field();
        let value = self.ask(
            if field.kind == Kind::Enum {
                c"as_enum"
            } else {
                c"as_scalar"
            },
            value,
        )?;
        // A string that is not UTF-8 reads as bytes, where the schema allows one.
        match field.kind == Kind::String && !field.check_utf8 && value.as_bytes().is_some() {
            true => Ok(value),
            false => Ok(accept::scalar(field, &value)?.0),
        }
    }
}

#[cold]
fn both(class: &Class, first: &BoundField, second: &BoundField, oneof: u16) -> Res {
    let (first, second) = (&first.field().name, &second.field().name);
    let oneof = &class.table().oneofs[usize::from(oneof)];
    let message =
        format!("\"{first}\" and \"{second}\" are both in the oneof \"{oneof}\"; give only one");
    fail(class.gil(), Exc::Value, message)
}

#[pyfunction]
fn from_dict<'py>(
    cls: &Bound<'py, PyAny>,
    values: &Bound<'py, PyAny>,
    others: &Bound<'py, PyAny>,
    steps: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, cls) = (cls.py(), cls.into());
    let class = Class::require(&cls)?;
    let mut writer = DictWriter {
        out: Writer::with_capacity(256),
        others: others.into(),
        steps: Vec::new(),
    };
    if let Err(raised) = writer.message(class, &values.into(), 0) {
        let error = PyErr::from(raised);
        for step in writer.steps {
            let step = match step {
                Step::Field(name) => name.into_bound(py),
                Step::Index(index) => index.into_pyobject(py)?.into_any(),
                Step::Key(key) => (key.into_bound(py),).into_pyobject(py)?.into_any(),
            };
            steps.call_method1("append", (step,))?;
        }
        return Err(error);
    }
    Lock::fresh().hold(|| {
        let node = Node::new(class)?;
        build::finish(&node, &mut writer.out)?;
        Ok(Obj::from(node).into_bound(py))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(from_dict, module)?)
}
