//! What is wrong with a text.

/// A fault as data. `tfwire.protobuf._formats.text_errors` lists the kinds and puts them into words.
#[derive(Debug, PartialEq, Eq)]
pub struct TextFault {
    pub kind: FaultKind,
    /// The position in bytes.
    pub at: usize,
    /// What the words refer to, such as a message type and a field.
    pub names: Vec<String>,
}

pub(super) type Outcome<T = ()> = Result<T, Box<TextFault>>;

#[cold]
pub(super) fn fault(kind: FaultKind, at: usize, names: &[&str]) -> Box<TextFault> {
    let names = names.iter().map(|&name| name.to_owned()).collect();
    Box::new(TextFault { kind, at, names })
}

fault_kinds! {
    Bool = "bool",
    Bracket = "bracket",
    Close = "close",
    Colon = "colon",
    Depth = "depth",
    Duplicate = "duplicate",
    Enum = "enum",
    Escape = "escape",
    Float = "float",
    Integer = "integer",
    List = "list",
    Name = "name",
    NotExtendable = "not_extendable",
    Oneof = "oneof",
    Open = "open",
    String = "string",
    TypeUrl = "type_url",
    UnknownExtension = "unknown_extension",
    UnknownField = "unknown_field",
    UnknownType = "unknown_type",
    Unterminated = "unterminated",
    Utf8 = "utf8",
    Value = "value",
}
