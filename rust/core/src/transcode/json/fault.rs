//! Failures. `tfwire.protobuf._formats.json_errors` puts each kind into words. The exception is
//! "memory", which becomes a MemoryError.

use super::Parsed;
use crate::schema::Field;

pub type Outcome<T = ()> = Result<T, Box<JsonFault>>;

#[derive(Debug, PartialEq, Eq)]
pub struct JsonFault {
    pub kind: FaultKind,
    /// The place in the source, which for a text counts bytes. Zero when printing.
    pub offset: usize,
    /// The type or value concerned.
    pub detail: String,
    /// The way from the failure up to the root.
    pub steps: Vec<Step>,
    /// What a lenient parse had read before the failure.
    pub before: Option<Parsed>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Field(String),
    Index(usize),
    Key(String),
}

impl Step {
    pub fn field(field: &Field) -> Self {
        Self::Field(match field.is_extension {
            true => format!("[{}]", field.name),
            false => field.name.clone(),
        })
    }

    pub fn key(key: &[u8]) -> Self {
        Self::Key(String::from_utf8_lossy(key).into_owned())
    }
}

#[inline(always)]
pub fn fail<T>(kind: FaultKind, offset: usize) -> Outcome<T> {
    fail_with(kind, offset, "")
}

#[inline(always)]
pub(super) fn fail_with<T>(kind: FaultKind, offset: usize, detail: &str) -> Outcome<T> {
    Err(new_fault(kind, offset, detail))
}

/// A failure while printing, if there is no value.
pub(super) fn or_fail<T>(value: Option<T>, kind: FaultKind) -> Outcome<T> {
    value.map_or_else(|| fail(kind, 0), Ok)
}

#[cold]
fn new_fault(kind: FaultKind, offset: usize, detail: &str) -> Box<JsonFault> {
    Box::new(JsonFault {
        kind,
        offset,
        detail: detail.to_owned(),
        steps: Vec::new(),
        before: None,
    })
}

pub(super) trait Inside {
    /// Adds a step to a failure on its way up.
    fn inside(self, step: impl FnOnce() -> Step) -> Self;
}

impl<T> Inside for Outcome<T> {
    #[inline(always)]
    fn inside(self, step: impl FnOnce() -> Step) -> Self {
        #[cold]
        #[inline(never)]
        fn extend(mut fault: Box<JsonFault>, step: impl FnOnce() -> Step) -> Box<JsonFault> {
            fault.steps.push(step());
            fault
        }
        self.map_err(|fault| extend(fault, step))
    }
}

fault_kinds! {
    Base64 = "base64",
    Bool = "bool",
    BoolKey = "bool_key",
    Colon = "colon",
    Depth = "depth",
    Duplicate = "duplicate",
    Duration = "Duration",
    End = "end",
    Enum = "enum",
    EnumName = "enum_name",
    EnumNumber = "enum_number",
    Escape = "escape",
    Field = "field",
    FieldMask = "FieldMask",
    Integer = "integer",
    Key = "key",
    List = "list",
    ListEnd = "list_end",
    Memory = "memory",
    NoType = "no_type",
    NoValue = "no_value",
    Number = "number",
    Object = "object",
    ObjectEnd = "object_end",
    Oneof = "oneof",
    OpenString = "open_string",
    Payload = "payload",
    Range = "range",
    Size = "size",
    String = "string",
    Surrogate = "surrogate",
    Timestamp = "Timestamp",
    TypeUrl = "type_url",
    Utf8 = "utf8",
    Value = "value",
    NotFinite = "Value",
}
