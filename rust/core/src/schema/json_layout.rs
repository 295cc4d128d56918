//! What the transcoders work out about a message type on first meeting it.

use super::name_table::NameTable;
use crate::schema::{Field, Kind, MessageType};
use crate::wire::words::Short;

/// How a message appears in JSON. All but `Object` are well-known types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Object,
    /// As its only field: a wrapper, a Struct or a ListValue.
    Bare,
    Any,
    Value,
    Timestamp,
    Duration,
    FieldMask,
}

pub(crate) struct Layout {
    pub(crate) form: Form,
    /// For each field, its JSON name and its own name as keys, where `key` has one.
    pub(crate) keys: Box<[[Option<Key>; 2]]>,
    /// By either name.
    pub(crate) fields: NameTable,
}

/// `"name": `. Printing takes 15% longer without these.
pub(crate) type Key = Short<32>;

fn key(name: &str) -> Option<Key> {
    let is_plain = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    Key::new(&format!("\"{name}\": ")).filter(|_| is_plain)
}

impl Layout {
    #[inline]
    pub(crate) fn of(of: &MessageType) -> &Self {
        super::built(&of.json, || Self::new(of))
    }

    fn new(of: &MessageType) -> Self {
        let keys = |field: &Field| [key(&field.json_name), key(&field.name)];
        Self {
            form: form(of).unwrap_or(Form::Object),
            keys: of.fields.iter().map(keys).collect(),
            // Where a JSON name is another field's own name, it wins.
            fields: NameTable::new(&of.fields, [|field| &field.name, |field| &field.json_name]),
        }
    }
}

/// Whether a type has the name and the fields of `google.protobuf.Value`.
pub fn is_value(of: &MessageType) -> bool {
    form(of) == Some(Form::Value)
}

/// A type that has a well-known name but other fields is an ordinary object.
fn form(of: &MessageType) -> Option<Form> {
    use Kind::*;
    let (form, kinds): (_, &[Kind]) = match of.full_name.strip_prefix("google.protobuf.")? {
        "Any" => (Form::Any, &[String, Bytes]),
        "Duration" => (Form::Duration, &[Int64, Int32]),
        "Timestamp" => (Form::Timestamp, &[Int64, Int32]),
        "FieldMask" => (Form::FieldMask, &[String]),
        "Value" => (Form::Value, &[Enum, Double, String, Bool, Message, Message]),
        "Struct" | "ListValue" => (Form::Bare, &[Message]),
        "BoolValue" => (Form::Bare, &[Bool]),
        "BytesValue" => (Form::Bare, &[Bytes]),
        "DoubleValue" => (Form::Bare, &[Double]),
        "FloatValue" => (Form::Bare, &[Float]),
        "Int32Value" => (Form::Bare, &[Int32]),
        "Int64Value" => (Form::Bare, &[Int64]),
        "StringValue" => (Form::Bare, &[String]),
        "UInt32Value" => (Form::Bare, &[UInt32]),
        "UInt64Value" => (Form::Bare, &[UInt64]),
        _ => return None,
    };
    let repeated = form == Form::FieldMask || kinds == [Message];
    let wanted = kinds.iter().zip(1..).map(|(&kind, n)| (kind, n, repeated));
    let found = of.fields.iter().map(|f| (f.kind, f.number, f.repeated));
    found.eq(wanted).then_some(form)
}

/// Whether the field is of the enum whose one value is JSON's null.
#[inline]
pub(crate) fn is_null_value(field: &Field) -> bool {
    field
        .enum_type()
        .is_some_and(|of| of.full_name == "google.protobuf.NullValue")
}
