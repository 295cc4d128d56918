use super::scanner::plain_run;
use super::*;
use crate::decode::validate;
use crate::schema::{FieldSpec, Kind, MessageSpec, MessageType, Schema, Target, TypeRef};
use crate::transcode::Types;

struct NoTypes;

impl Types for NoTypes {
    fn find(&mut self, _: &str) -> Option<TypeRef> {
        None
    }
}

/// `int32 id = 1; string long_name = 2; repeated sint64 values = 3; Node child = 4; bytes raw = 5;`
fn node(full_name: &str) -> TypeRef {
    let names = ["id", "long_name", "values", "child", "raw"];
    let kinds = [
        Kind::Int32,
        Kind::String,
        Kind::SInt64,
        Kind::Message,
        Kind::Bytes,
    ];
    let field = |((name, kind), number): ((&str, Kind), u32)| FieldSpec {
        name: name.into(),
        json_name: name.replace("_n", "N"),
        number,
        kind,
        repeated: number == 3,
        packed: number == 3,
        presence: number == 4,
        target: if number == 4 {
            Target::Sibling(0)
        } else {
            Target::None
        },
        ..FieldSpec::default()
    };
    let spec = MessageSpec {
        full_name: full_name.into(),
        fields: names.into_iter().zip(kinds).zip(1..).map(field).collect(),
        ..MessageSpec::default()
    };
    Schema::default().link(vec![spec]).unwrap().remove(0)
}

fn read(of: &MessageType, text: &str) -> Result<Parsed, Box<JsonFault>> {
    let options = ParseOptions {
        ignore_unknown: false,
        lenient: false,
        max_depth: 100,
        track: true,
    };
    parse(of, text, &options, &mut NoTypes)
}

fn write(of: &MessageType, data: &[u8], options: PrintOptions<'_>) -> String {
    String::from_utf8(print(of, data, &options, &mut NoTypes).unwrap()).unwrap()
}

const TEXT: &str =
    r#"{"id": 150, "longName": "a\n", "values": ["-1", "2"], "child": {"raw": "/w=="}}"#;
const WIRE: &[u8] = b"\x08\x96\x01\x12\x02a\n\x1a\x02\x01\x04\x22\x03\x2a\x01\xff";

#[test]
fn text_and_wire_bytes_correspond() {
    let of = &*node("Node");
    assert_eq!(read(of, TEXT).unwrap().bytes, WIRE);
    assert_eq!(write(of, WIRE, PrintOptions::default()), TEXT);
}

#[test]
fn keys_are_sorted_at_every_level() {
    let options = PrintOptions {
        indent: Some("\t"),
        sort_keys: true,
        ..PrintOptions::default()
    };
    let expected = "{\n\t\"child\": {\n\t\t\"child\": {},\n\t\t\"id\": 2\n\t},\n\t\"id\": 1\n}";
    assert_eq!(
        write(&node("Node"), b"\x08\x01\x22\x04\x08\x02\x22\x00", options),
        expected
    );
}

#[test]
fn any_order_of_keys_gives_normal_form() {
    let of = &*node("Node");
    for size in [1, 120, 128, 20_000] {
        let name = format!(r#""longName": "{}""#, "x".repeat(size));
        let inner = format!(r#""child": {{"child": {{{name}}}, "id": 1, "raw": ""}}"#);
        let ordered = read(of, &format!(r#"{{"child": {{{name}, {inner}}}}}"#)).unwrap();
        let other = format!(r#"{{"child": {{{inner}, "values": [], {name}}}, "id": 0}}"#);
        assert_eq!(read(of, &other).unwrap().bytes, ordered.bytes);
        assert!(validate(of, &ordered.bytes, 100).unwrap().is_normal());
    }
}

#[test]
fn changes_are_listed() {
    let parsed = read(
        &node("Node"),
        r#"{"id": 0, "child": {"values": [], "child": null}}"#,
    );
    assert_eq!(
        parsed.unwrap().changes,
        [(1, 1, true), (1, 4, false), (2, 3, true), (2, 4, true)]
    );
}

#[test]
fn a_fault_has_its_offset_and_path() {
    let fault = read(&node("Node"), r#"{"child": {"values": [1, 1e30]}}"#).unwrap_err();
    assert_eq!(
        (fault.kind.name(), fault.offset, &*fault.detail),
        ("range", 25, "int64")
    );
    let field = |name: &str| Step::Field(name.into());
    assert_eq!(
        fault.steps,
        [Step::Index(1), field("values"), field("child")]
    );
}

#[test]
fn every_cut_text_is_refused() {
    let of = &*node("Node");
    for end in 0..TEXT.len() {
        assert!(read(of, &TEXT[..end]).unwrap_err().offset <= end);
    }
}

#[test]
fn a_type_that_only_has_a_well_known_name_is_an_object() {
    for name in ["Value", "Any", "Timestamp", "Struct", "Int32Value"] {
        let of = &*node(&format!("google.protobuf.{name}"));
        assert_eq!(read(of, TEXT).unwrap().bytes, WIRE);
    }
}

#[test]
fn scanning_by_words_agrees_with_scanning_by_bytes() {
    for (first, second) in (0..=255).flat_map(|a| (0..=255).map(move |b| (a, b))) {
        let bytes = [b'a', b'a', first, second, b'a', b'a', b'a', b'a', b'a'];
        let plain = |b: &&u8| !matches!(b, ..b' ' | b'"' | b'\\');
        let any = bytes.iter().take_while(plain);
        assert_eq!(plain_run::<false>(&bytes), any.clone().count());
        assert_eq!(
            plain_run::<true>(&bytes),
            any.take_while(|&&b| b <= b'~').count()
        );
    }
}
