//! Tests of both transcoders on a small schema. The Python suite compares them with google's.

use super::*;
use crate::decode::validate;
use crate::schema::{EnumType, FieldSpec, Kind, MessageSpec, Schema, Target, TypeRef};
use crate::transcode::Types;

/// ```proto
/// message Node {
///   string name = 1; sint32 count = 2; repeated float weights = 3; Node child = 4;
///   map<string, Color> colors = 5; bytes data = 6;
/// }
/// ```
fn node() -> TypeRef {
    let field = |number, name: &str, kind, target| FieldSpec {
        name: name.into(),
        text_name: name.into(),
        number,
        kind,
        target,
        repeated: matches!(name, "weights" | "colors"),
        packed: name == "weights",
        presence: name == "child",
        ..FieldSpec::default()
    };
    let schema = Schema::default();
    let color = EnumType::new(
        "Color".into(),
        vec![("BLACK".into(), 0), ("RED".into(), 1)],
        false,
    );
    let node = MessageSpec {
        full_name: "Node".into(),
        fields: vec![
            field(1, "name", Kind::String, Target::None),
            field(2, "count", Kind::SInt32, Target::None),
            field(3, "weights", Kind::Float, Target::None),
            field(4, "child", Kind::Message, Target::Sibling(0)),
            field(5, "colors", Kind::Message, Target::Sibling(1)),
            field(6, "data", Kind::Bytes, Target::None),
        ],
        ..MessageSpec::default()
    };
    let entry = MessageSpec {
        full_name: "Node.ColorsEntry".into(),
        fields: vec![
            field(1, "key", Kind::String, Target::None),
            field(2, "value", Kind::Enum, Target::Enum(schema.add_enum(color))),
        ],
        map_entry: true,
        ..MessageSpec::default()
    };
    schema.link(vec![node, entry]).unwrap().remove(0)
}

struct NoTypes;

impl Types for NoTypes {
    fn find(&mut self, _: &str) -> Option<TypeRef> {
        None
    }
}

const STRICT: ParseOptions = ParseOptions {
    merge: false,
    allow_unknown_extension: false,
    allow_field_number: false,
    allow_unknown_field: false,
    lenient: false,
    max_depth: 100,
};

fn read(text: &str, options: ParseOptions) -> Result<Vec<u8>, (&'static str, usize)> {
    parse(&node(), text, &[], options, &mut NoTypes).map_err(|fault| (fault.kind.name(), fault.at))
}

fn write(data: &[u8], options: PrintOptions) -> String {
    String::from_utf8(print(&node(), data, options, None).unwrap()).unwrap()
}

const TEXT: &str = r#"name: "a\n\303\251"
count: -2
weights: 1.0
weights: 0.5
child {
  child {
  }
}
colors {
  key: "k"
  value: RED
}
"#;
const WIRE: &[u8] =
    b"\x0a\x04a\n\xc3\xa9\x10\x03\x1a\x08\0\0\x80\x3f\0\0\0\x3f\x22\x02\x22\0\x2a\x05\x0a\x01k\x10\x01";

#[test]
fn printed_text_parses_to_normal_form() {
    assert_eq!(write(WIRE, PrintOptions::default()), TEXT);
    assert_eq!(read(TEXT, STRICT).unwrap(), WIRE);
    assert_eq!(
        read(&TEXT.replace('\n', " # note\r\n"), STRICT).unwrap(),
        WIRE
    );
    assert!(validate(&node(), WIRE, 100).unwrap().is_normal());
}

#[test]
fn a_zero_is_written_only_over_an_earlier_value() {
    let merge = ParseOptions {
        merge: true,
        ..STRICT
    };
    assert_eq!(read("count: 0 name: '' weights: []", merge).unwrap(), b"");
    assert_eq!(read("count: 1 count: 0", merge).unwrap(), b"\x10\x02\x10\0");
    assert_eq!(
        read("child {} child { count: 0 }", merge).unwrap(),
        b"\x22\0\x22\x02\x10\0"
    );
    assert_eq!(
        parse(&node(), "count: 0", &[2], merge, &mut NoTypes).unwrap(),
        b"\x10\0"
    );
}

#[test]
fn every_byte_survives_at_every_place_in_a_word() {
    for byte in 0..=255 {
        for place in 0..18 {
            let mut data = [b"\x32\x12".as_slice(), &[b'7'; 18]].concat();
            data[2 + place] = byte;
            let text = write(&data, PrintOptions::default());
            assert!(
                text.trim_end()
                    .bytes()
                    .all(|byte| (b' '..=b'~').contains(&byte))
            );
            assert_eq!(read(&text, STRICT).unwrap(), data);
        }
    }
}

#[test]
fn faults_have_a_kind_and_a_place() {
    for (text, fault) in [
        ("name: “x”", ("string", 6)),
        ("name: 'x\n'", ("unterminated", 6)),
        (r"name: 'x\400'", ("escape", 8)),
        (r"name: 'x\400\'", ("unterminated", 6)),
        (r"name: '\377'", ("utf8", 6)),
        ("count: 2147483648", ("integer", 7)),
        ("count: 1 count: 2", ("duplicate", 9)),
        ("weights: [1 2]", ("list", 12)),
        ("child { other: 1 }", ("unknown_field", 8)),
        ("child { >", ("close", 8)),
        ("\0", ("name", 0)),
    ] {
        assert_eq!(read(text, STRICT), Err(fault), "{text}");
    }
}

#[test]
fn damaged_text_is_refused_or_gives_valid_bytes() {
    let lenient = ParseOptions {
        merge: true,
        allow_unknown_field: true,
        ..STRICT
    };
    let of = &*node();
    for at in 0..TEXT.len() {
        for insert in "\"'\\{}<>[]:,#-.0x_ \n\u{a0}é".chars() {
            for rest in [&TEXT[at..], &TEXT[at + 1..], ""] {
                let text = format!("{}{insert}{rest}", &TEXT[..at]);
                match parse(of, &text, &[], lenient, &mut NoTypes) {
                    Ok(data) => assert!(validate(of, &data, 100).is_ok(), "{text}"),
                    Err(fault) => assert!(text.is_char_boundary(fault.at), "{text}"),
                }
            }
        }
    }
}

#[test]
fn depth_is_limited_by_the_caller_and_not_by_the_stack() {
    let nested = |name: &str, depth| format!("{name} {{ ").repeat(depth) + &"} ".repeat(depth);
    let skipping = ParseOptions {
        allow_unknown_field: true,
        ..STRICT
    };
    let unlimited = ParseOptions {
        max_depth: usize::MAX,
        ..skipping
    };
    for name in ["child", "other"] {
        assert!(read(&nested(name, 100), skipping).is_ok());
        assert_eq!(read(&nested(name, 101), skipping), Err(("depth", 806)));
    }
    assert_eq!(read(&nested("other", 50_000), unlimited).unwrap(), b"");
    let data = read(&nested("child", 50_000), unlimited).unwrap();
    let one_line = PrintOptions {
        as_one_line: true,
        ..PrintOptions::default()
    };
    assert!(write(&data, one_line) == nested("child", 50_000));
}

#[test]
fn an_indent_that_no_memory_holds_is_an_error() {
    let options = PrintOptions {
        indent: usize::MAX / 2,
        ..PrintOptions::default()
    };
    assert!(print(&node(), WIRE, options, None).is_err());
}
