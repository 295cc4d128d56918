//! What the transcoders work out about a message type on first meeting it.

use super::scanner::plain_run;
use crate::schema::{Field, Kind, MessageType};

/// How a message appears in JSON. All but `Object` are well-known types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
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
    pub(super) form: Form,
    /// For each field, its JSON name and its own name as keys, where `Key::new` has one.
    pub(super) keys: Box<[[Option<Key>; 2]]>,
    /// An open-addressed table of both names of each field.
    names: Box<[Option<Name>]>,
}

/// `"name": `, padded so that writing it is a copy of fixed size.
pub(super) struct Key {
    pub padded: [u8; 32],
    pub len: usize,
}

#[derive(Clone, Copy)]
struct Name {
    text: &'static [u8],
    field: &'static Field,
}

impl Key {
    fn new(name: &str) -> Option<Self> {
        let text = format!("\"{name}\": ");
        let mut padded = [0; 32];
        padded
            .get_mut(..text.len())?
            .copy_from_slice(text.as_bytes());
        let len = text.len();
        (plain_run::<true>(name.as_bytes()) == name.len()).then_some(Self { padded, len })
    }
}

impl Layout {
    #[inline]
    pub(super) fn of(of: &'static MessageType) -> &'static Self {
        of.json.get_or_init(|| Self::new(of))
    }

    fn new(of: &'static MessageType) -> Self {
        let keys = |field: &Field| [Key::new(&field.json_name), Key::new(&field.name)];
        let mut layout = Self {
            form: form(of).unwrap_or(Form::Object),
            keys: of.fields.iter().map(keys).collect(),
            names: vec![None; (of.fields.len() * 4).next_power_of_two()].into(),
        };
        // JSON names go in last: where one is another field's own name, it wins.
        let own = of.fields.iter().map(|field| (&field.name, field));
        let json = of.fields.iter().map(|field| (&field.json_name, field));
        for (name, field) in own.chain(json) {
            let text = name.as_bytes();
            layout.names[layout.slot(text)] = Some(Name { text, field });
        }
        layout
    }

    /// Where `key` is in the table, or the empty slot where it would go.
    #[inline(always)]
    fn slot(&self, key: &[u8]) -> usize {
        let word = match (key.first_chunk(), key.last_chunk()) {
            (Some(&first), Some(&last)) => {
                u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
            }
            _ => key.iter().fold(0, |word, &b| word << 8 | u64::from(b)),
        };
        let hash = (word ^ word >> 29 ^ key.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mask = self.names.len() - 1;
        let mut slot = (hash >> 40) as usize & mask;
        while self.names[slot].is_some_and(|name| name.text != key) {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline(always)]
    pub(super) fn field(&self, key: &[u8]) -> Option<&'static Field> {
        self.names[self.slot(key)].map(|name| name.field)
    }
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
pub(super) fn is_null_value(field: &Field) -> bool {
    field
        .enum_type()
        .is_some_and(|of| of.full_name == "google.protobuf.NullValue")
}
