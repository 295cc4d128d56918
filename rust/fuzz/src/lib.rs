//! What the targets share: the schemas, and the form of an input. `fuzz/schemas.py` states both.

pub mod columns;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use tfwire_core::decode::{Valid, validate};
use tfwire_core::encode::{Normaliser, Order};
use tfwire_core::schema::{
    self, EnumType, Field, FieldSpec, Kind, MessageSpec, MessageType, Target, TypeRef,
};
use tfwire_core::transcode::Types;

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::load(|_| {}));

pub struct Schema {
    types: Vec<TypeRef>,
    roots: usize,
    /// The number of every extension, of any type.
    extensions: BTreeSet<u32>,
}

/// An input: a byte that chooses the type, a byte of options, and the content.
pub struct Input<'a> {
    pub of: &'a MessageType,
    pub options: u8,
    pub content: &'a [u8],
}

impl Input<'_> {
    pub fn option(&self, bit: u8) -> bool {
        self.options >> bit & 1 != 0
    }

    /// Usually the default, and sometimes low enough for a short input to pass it.
    pub fn max_depth(&self) -> usize {
        [100, 100, 3, 1][usize::from(self.options >> 6)]
    }
}

impl Schema {
    /// Reads the file that `TFWIRE_FUZZ_SCHEMA` names. `edit` may change each message type.
    pub fn load(edit: impl Fn(&mut MessageSpec)) -> Self {
        let path = std::env::var("TFWIRE_FUZZ_SCHEMA").expect("`python -m fuzz` sets it");
        let schema = schema::Schema::default();
        let (mut specs, mut extensions, mut roots) = (Vec::new(), Vec::new(), 0);
        for line in std::fs::read_to_string(path).unwrap().lines() {
            match &line.split('\t').collect::<Vec<_>>()[..] {
                ["roots", count] => roots = count.parse().unwrap(),
                ["message", name, flags, oneofs @ ..] => specs.push(MessageSpec {
                    full_name: name.to_string(),
                    oneofs: oneofs.iter().map(|name| name.to_string()).collect(),
                    map_entry: flags.contains("map_entry"),
                    extendable: flags.contains("extendable"),
                    message_set: flags.contains("message_set"),
                    ..MessageSpec::default()
                }),
                ["field", cells @ ..] => {
                    specs.last_mut().unwrap().fields.push(field(&schema, cells))
                }
                ["extension", cells @ ..] => {
                    extensions.push((specs.len() - 1, field(&schema, cells)))
                }
                _ => panic!("a strange line: {line}"),
            }
        }
        specs.iter_mut().for_each(edit);
        let types = schema.link(specs).unwrap();
        let numbers = extensions.iter().map(|(_, spec)| spec.number).collect();
        for (extended, mut spec) in extensions {
            if let Target::Sibling(sibling) = spec.target {
                spec.target = Target::Message(types[sibling].id);
            }
            types[extended].add_extension(spec).unwrap();
        }
        Self {
            types,
            roots,
            extensions: numbers,
        }
    }

    pub fn extensions_of<'a>(&'a self, of: &'a MessageType) -> impl Iterator<Item = &'a Field> {
        self.extensions
            .iter()
            .filter_map(|&number| of.extension(number))
    }

    pub fn input<'a>(&'a self, data: &'a [u8]) -> Option<Input<'a>> {
        let (&[root, options], content) = data.split_first_chunk()?;
        Some(Input {
            of: &self.types[usize::from(root) % self.roots],
            options,
            content,
        })
    }
}

fn field(schema: &schema::Schema, cells: &[&str]) -> FieldSpec {
    let [name, text, json, number, kind, flags, oneof, target @ ..] = cells else {
        panic!("a strange field: {cells:?}");
    };
    let target = match target {
        [] => Target::None,
        [index] => Target::Sibling(index.parse().unwrap()),
        [name, values @ ..] => {
            let value = |pair: &[&str]| (pair[0].to_owned(), pair[1].parse().unwrap());
            let values = values.chunks(2).map(value).collect();
            let closed = flags.contains("closed");
            Target::Enum(schema.add_enum(EnumType::new(name.to_string(), values, closed)))
        }
    };
    FieldSpec {
        name: name.to_string(),
        text_name: text.to_string(),
        json_name: json.to_string(),
        number: number.parse().unwrap(),
        kind: Kind::from_number(kind.parse().unwrap()).unwrap(),
        repeated: flags.contains("repeated"),
        packed: flags.contains("packed"),
        presence: flags.contains("presence"),
        required: flags.contains("required"),
        check_utf8: flags.contains("check_utf8"),
        oneof: oneof.parse().ok(),
        target,
    }
}

/// The types of `SCHEMA`.
pub struct AnyTypes;

impl Types for AnyTypes {
    fn find(&mut self, full_name: &str) -> Option<TypeRef> {
        let mut types = SCHEMA.types.iter();
        types.find(|of| of.full_name == full_name).cloned()
    }
}

pub fn normalise(of: &MessageType, data: &[u8], order: Order) -> (Vec<u8>, bool) {
    let report = &validate(of, data, usize::MAX).unwrap();
    let mut normaliser = Normaliser::new(order, 0);
    normaliser.message(Valid { data, report }, of, &[data]);
    (normaliser.out.finish(), normaliser.complete)
}
