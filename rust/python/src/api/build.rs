//! Writing a constructor's nested dicts and lists straight to bytes, with no object for a child.
//!
//! It takes only exact built-in types, so it runs no Python code. Anything else, and every mistake,
//! it passes over and notes as a `Todo`, which the general path in `assign` does afterwards. So no
//! work is lost, and errors come from one place.

use tfwire_core::decode::validate;
use tfwire_core::schema::Kind;
use tfwire_core::wire::{Value, Writer};

use super::accept;
use crate::ffi::{
    BoundField, Bytes, Class, Form, Input, InputData, Named, Node, Obj, Res, Role, View,
};

/// A longer string or `bytes` is better shared with the caller than copied.
const LONGEST_PAYLOAD: usize = 16 << 10;
/// Below this the general path takes over, which watches the stack and Python's recursion limit.
const MOST_LEVELS: usize = 24;
/// Well below the limits of a span, since one list of numbers may still be added.
const LONGEST_OUTPUT: usize = 1 << 30;

/// What is left to do for a message.
pub enum Todo<'c> {
    /// Work on a child, which has this position if its field is a list or a map.
    Inside(&'c BoundField, usize, Vec<Self>),
    /// Its dict of fields, past this many.
    Fields(Obj, usize),
    /// All of it, from a value that is no dict of fields.
    Fill(Obj),
}

/// Whether an argument has a dict for a child, and so is worth the builder's time.
#[inline(always)]
pub fn has_children(member: &BoundField, value: &Obj) -> bool {
    member.kind.is_message()
        && match member.role {
            Role::List => value
                .sequence_item(0)
                .is_some_and(|item| item.is_exact_dict()),
            Role::Map => value.is_exact_dict() && member.entry().1.kind.is_message(),
            _ => value.is_exact_dict(),
        }
}

/// Gives a blank message its first fields. Tells how many, and what is left to do inside them.
pub fn build(node: &Node, fields: impl Iterator<Item = (Obj, Obj)>) -> Res<(usize, Vec<Todo<'_>>)> {
    let mut builder = Builder::new();
    let done = builder.fields(node.class(), fields, 0);
    finish(node, &mut builder.out)?;
    Ok((done.err().unwrap_or(usize::MAX), builder.todo))
}

/// Makes a blank Struct or ListValue from JSON, if all of that can be written. Tells if it did.
pub fn build_json(node: &Node, value: &Obj) -> Res<bool> {
    let mut builder = Builder::new();
    let written = builder.json_content(node.class().form, value, 0);
    written.map_or(Ok(false), |()| {
        finish(node, &mut builder.out).map(|()| true)
    })
}

/// Gives a blank message what was written for it.
pub fn finish(node: &Node, out: &mut Writer<'_>) -> Res {
    // Dicts come in any order, and may lack required fields. The validator marks both.
    let bytes = Bytes::written(node.gil(), out)?;
    let report = validate(node.class().table(), &bytes, usize::MAX).expect("it writes valid bytes");
    let input = Input::new(
        node.gil(),
        0,
        InputData {
            bytes: bytes.into(),
            report,
        },
    )?;
    node.touch();
    node.adopt(&input, input.whole())
}

/// Its methods give `None` if they could not write their value, and may leave a part of it behind.
struct Builder<'c> {
    out: Writer<'static>,
    /// For the message that is being written, after those for its ancestors.
    todo: Vec<Todo<'c>>,
    /// It is lowered once a dict nests too deeply, since one that holds itself twice has no end.
    longest_output: usize,
}

impl<'c> Builder<'c> {
    fn new() -> Self {
        Self {
            out: Writer::with_capacity(256),
            todo: Vec::new(),
            longest_output: LONGEST_OUTPUT,
        }
    }

    #[inline(always)]
    fn has_room(&mut self, depth: usize) -> Option<()> {
        if depth >= MOST_LEVELS {
            self.longest_output = 0;
        }
        (self.out.size() < self.longest_output).then_some(())
    }

    /// An error is the number of fields before the first that it could not write.
    #[inline(always)]
    fn fields(
        &mut self,
        class: &'c Class,
        fields: impl Iterator<Item = (Obj, Obj)>,
        depth: usize,
    ) -> Result<(), usize> {
        for (done, (name, value)) in fields.enumerate() {
            let Some(Named::Field(member)) = class.find_known(&name) else {
                return Err(done);
            };
            if matches!(member.role, Role::SlotScalar | Role::LazyScalar) {
                match scalar(member, &value) {
                    Some(value) if value.is_zero() && !member.field().presence => {}
                    Some(value) => self.out.copy_record(member.tag, value),
                    None if value.is_none() => {}
                    None => return Err(done),
                }
            } else if !value.is_none() {
                self.composite(member, &value, depth).ok_or(done)?;
            }
        }
        Ok(())
    }

    /// Leaves nothing behind if it fails.
    #[inline(always)]
    fn composite(&mut self, member: &'c BoundField, value: &Obj, depth: usize) -> Option<()> {
        let (start, todo) = (self.out.bytes.len(), self.todo.len());
        let written = self.has_room(depth).and_then(|()| match member.role {
            _ if member.kind == Kind::Group => None,
            Role::List => self.list(member, value, depth),
            Role::Map => self.map(member, value, depth),
            _ => {
                self.child(member, (member, 0), value, depth);
                Some(())
            }
        });
        if written.is_none() {
            self.out.split_off(start);
            self.todo.truncate(todo);
        }
        written
    }

    /// Writes the record of a message, which is empty if all of it is left to do. `place` is its
    /// field and position in its parent.
    fn child(
        &mut self,
        member: &'c BoundField,
        place: (&'c BoundField, usize),
        value: &Obj,
        depth: usize,
    ) {
        let (class, todo) = (member.child(), self.todo.len());
        let mark = self.out.open_record(member.tag);
        let start = self.out.bytes.len();
        // As in upb, a dict for the value of a map gives fields, even those of a Struct.
        let takes_fields = class.form != Form::Struct || place.0.role == Role::Map;
        if takes_fields && value.is_dict() {
            let done = match self.has_room(depth).filter(|()| value.is_exact_dict()) {
                Some(()) => self.fields(class, value.dict_items(), depth + 1),
                None => Err(0),
            };
            self.todo
                .extend(done.err().map(|done| Todo::Fields(value.clone(), done)));
        } else if self.json_content(class.form, value, depth).is_none() {
            self.out.split_off(start);
            self.todo.push(Todo::Fill(value.clone()));
        }
        self.out.close(mark);
        if self.todo.len() > todo {
            let inside = self.todo.split_off(todo);
            self.todo.push(Todo::Inside(place.0, place.1, inside));
        }
    }

    #[inline(never)]
    fn list(&mut self, member: &'c BoundField, list: &Obj, depth: usize) -> Option<()> {
        let mut items = list.sequence_items()?;
        if list.sequence_item(0).is_none() {
            return Some(());
        }
        if member.kind.is_message() {
            // The general path copies a list of messages more quickly.
            Node::cast(&list.sequence_item(0)?)
                .is_none()
                .then_some(())?;
            for (at, item) in items.enumerate() {
                self.child(member, (member, at), &item, depth);
            }
            return Some(());
        }
        if !member.field().packed {
            return items.try_for_each(|item| {
                self.out.copy_record(member.tag, scalar(member, &item)?);
                self.has_room(depth)
            });
        }
        let (mark, wire_type) = (
            self.out.open_record(member.tag),
            member.kind.wire_type() as u32,
        );
        for item in items {
            self.out.number(wire_type, scalar(member, &item)?.number());
        }
        self.out.close(mark);
        self.has_room(depth)
    }

    #[inline(never)]
    fn map(&mut self, member: &'c BoundField, dict: &Obj, depth: usize) -> Option<()> {
        let (key_member, value_member) = member.entry();
        dict.is_exact_dict().then_some(())?;
        for (at, (key, value)) in dict.dict_items().enumerate() {
            let mark = self.out.open_record(member.tag);
            self.out
                .copy_record(key_member.tag, scalar(key_member, &key)?);
            match value_member.kind {
                Kind::Message => self.child(value_member, (member, at), &value, depth),
                _ => self
                    .out
                    .copy_record(value_member.tag, scalar(value_member, &value)?),
            }
            self.out.close(mark);
            (self.out.size() < LONGEST_OUTPUT).then_some(())?;
        }
        Some(())
    }

    /// Writes the content of a Struct or a ListValue.
    fn json_content(&mut self, form: Form, content: &Obj, depth: usize) -> Option<()> {
        match form {
            Form::Struct if content.is_exact_dict() => {
                content.dict_items().try_for_each(|(key, value)| {
                    let mark = self.out.open_record(0x0a);
                    self.out.copy_record(0x0a, Value::Bytes(text(&key)?));
                    self.json_value(0x12, &value, depth)?;
                    self.out.close(mark);
                    Some(())
                })
            }
            Form::ListValue => {
                (content.sequence_items()?).try_for_each(|item| self.json_value(0x0a, &item, depth))
            }
            _ => None,
        }
    }

    /// Writes the record of a `google.protobuf.Value`.
    fn json_value(&mut self, tag: u32, value: &Obj, depth: usize) -> Option<()> {
        self.has_room(depth)?;
        let mark = self.out.open_record(tag);
        if value.is_exact_str() {
            self.out.copy_record(0x1a, Value::Bytes(text(value)?));
        } else if let Some(bits) = accept::exact_real(value) {
            self.out.copy_record(0x11, Value::Varint(bits.to_bits()));
        } else if let Some(truth) = value.as_bool() {
            self.out.copy_record(0x20, Value::Varint(truth.into()));
        } else if value.is_none() {
            self.out.copy_record(0x08, Value::Varint(0));
        } else {
            let (tag, form) = match value.is_exact_dict() {
                true => (0x2a, Form::Struct),
                false => (0x32, Form::ListValue),
            };
            let content = self.out.open_record(tag);
            self.json_content(form, value, depth + 1)?;
            self.out.close(content);
        }
        self.out.close(mark);
        Some(())
    }
}

#[inline(always)]
fn text(value: &Obj) -> Option<&[u8]> {
    value
        .exact_text()
        .filter(|text| text.len() <= LONGEST_PAYLOAD)
}

/// The wire form of a short, exact built-in that fits its field.
#[inline(always)]
pub fn scalar<'v>(member: &BoundField, value: &'v Obj) -> Option<Value<'v>> {
    match member.kind {
        Kind::String => text(value).map(Value::Bytes),
        Kind::Bytes => {
            let bytes = value
                .as_exact_bytes()
                .filter(|bytes| bytes.len() <= LONGEST_PAYLOAD);
            bytes.map(|bytes| Value::Bytes(bytes))
        }
        _ => accept::exact_number(member.field(), value).map(Value::Varint),
    }
}
