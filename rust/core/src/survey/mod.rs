//! Proves quickly that a serialized `FileDescriptorProto` is sound.
//!
//! It never refuses a file. Whatever is wrong or unusual gives `None`, and the pool's checks in
//! Python then decide, and word the error. So a rule here may be stricter than its twin there, but
//! never laxer. The bare numbers are field numbers of descriptor.proto.

mod marks;
mod part;

use crate::wire::{MAX_FIELD_NUMBER, Reader, Value, records, utf8};
use marks::{Mark, Marks, hash};
use part::{Part, each_record, is_identifier, require};

const MAX_DEPTH: usize = 32;
const MAX_NUMBER: i32 = MAX_FIELD_NUMBER as i32;
const EDITIONS: [i32; 4] = [1000, 1001, 1002, 9999];
// Labels and types of fields.
const OPTIONAL: i32 = 1;
const REQUIRED: i32 = 2;
const REPEATED: i32 = 3;
const GROUP: i32 = 10;
const MESSAGE: i32 = 11;
const BYTES: i32 = 12;
const ENUM: i32 = 14;

/// What a type must be, for the field or method that names it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    MessageOrMapEntry,
    Message,
    Enum,
    /// An enum whose first value is 0, since the field may have no presence.
    EnumFromZero,
}

impl Need {
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// A message, enum or service of the file.
pub struct Definition {
    /// With a leading dot.
    full_name: Vec<u8>,
    /// A bit for each `Need` that it meets.
    pub meets: u8,
}

impl Definition {
    pub fn full_name(&self) -> &str {
        utf8(&self.full_name[1..]).expect("identifiers are ASCII")
    }
}

/// A file whose form is sound.
pub struct Survey<'a> {
    pub name: &'a str,
    pub imports: Vec<&'a str>,
    pub definitions: Vec<Definition>,
    pub has_extensions: bool,
    /// The types that its fields and methods need from other files, by full name. With those, all
    /// its links but those of extensions are sound. `None` if that could not be proved.
    pub needs: Option<Vec<(&'a str, Need)>>,
}

#[derive(Default)]
struct Surveyor<'a> {
    is_proto3: bool,
    has_edition: bool,
    /// Whether some field may lack presence.
    has_implicit: bool,
    has_defaults: bool,
    has_extensions: bool,
    doubts_links: bool,
    marks: Marks,
    json_name: Vec<u8>,
    definitions: Vec<Definition>,
    uses: Vec<Use<'a>>,
    /// Each value of an enum of proto2 or an edition, after the index of its definition.
    values: Vec<(usize, &'a [u8])>,
}

/// A mention of a type, with the name of the default value if it is an enum that has one.
type Use<'a> = (&'a [u8], Need, Option<&'a [u8]>);

/// What `data` holds, if its form is certainly sound.
pub fn survey(data: &[u8]) -> Option<Survey<'_>> {
    let file = Part::read(data, part::FILE)?;
    let mut surveyor = Surveyor::default();
    match file.bytes(12).unwrap_or(b"proto2") {
        b"proto2" => {}
        b"proto3" => (surveyor.is_proto3, surveyor.has_implicit) = (true, true),
        b"editions" if EDITIONS.contains(&file.int(14)?) => surveyor.has_edition = true,
        _ => return None,
    }
    let imports: Vec<_> = (file.all(3).map(|name| utf8(name.bytes()))).collect::<Option<_>>()?;
    require((file.all(10).chain(file.all(11))).all(|at| at.number() < imports.len() as u64))?;
    let mut scope = Vec::new();
    if let Some(package) = file.bytes(2).filter(|package| !package.is_empty()) {
        require(package.len() < 512 && package.split(|&byte| byte == b'.').all(is_identifier))?;
        scope = join(&[], package);
    }
    source_info(file.bytes(9).unwrap_or_default())?;
    surveyor.options(file.bytes(8), 50, |number, _| number < 50)?;
    surveyor.scope(&file, [4, 5, 7], &scope, 0)?;
    for service in file.all(6) {
        surveyor.service(service.bytes(), &scope)?;
    }
    surveyor.marks.close(0)?;
    Some(Survey {
        name: utf8(file.bytes(1)?).filter(|name| !name.is_empty())?,
        imports,
        needs: surveyor.needs(),
        definitions: surveyor.definitions,
        has_extensions: surveyor.has_extensions,
    })
}

impl<'a> Surveyor<'a> {
    /// The messages, enums and extensions of a file or message.
    fn scope(
        &mut self,
        owner: &Part<'a>,
        [messages, enums, extensions]: [u32; 3],
        scope: &[u8],
        depth: usize,
    ) -> Option<()> {
        require(depth < MAX_DEPTH && scope.len() < 1024)?;
        for message in owner.all(messages) {
            self.message(message.bytes(), scope, depth)?;
        }
        for each in owner.all(enums) {
            self.enumeration(each.bytes(), scope)?;
        }
        for extension in owner.all(extensions) {
            let extension = self.field(extension.bytes())?;
            require(!extension.bytes(2)?.is_empty() && extension.int(9).is_none())?;
            self.marks.add(Mark::Name(extension.name()?));
            self.has_extensions = true;
        }
        Some(())
    }

    /// Adds a definition to the open scope, and returns its index.
    fn define(&mut self, part: &Part<'a>, scope: &[u8], meets: u8) -> Option<usize> {
        let name = part.name()?;
        self.marks.add(Mark::Name(name));
        let full_name = join(scope, name);
        self.definitions.push(Definition { full_name, meets });
        Some(self.definitions.len() - 1)
    }

    fn message(&mut self, data: &'a [u8], scope: &[u8], depth: usize) -> Option<()> {
        let message = Part::read(data, part::MESSAGE)?;
        self.options(message.bytes(7), 12, |_, _| false)?;
        let options = message.bytes(7).unwrap_or_default();
        let is_on = |option| {
            let last = records(options).filter(|each| each.0 == option).last();
            last.is_some_and(|(_, value)| value.number() != 0)
        };
        let (is_set, is_map_entry) = (is_on(1), is_on(7));

        let meets =
            Need::MessageOrMapEntry.bit() | if is_map_entry { 0 } else { Need::Message.bit() };
        let index = self.define(&message, scope, meets)?;
        let (members, mut count) = (self.marks.open(), 0);
        let mut is_oneof_used = vec![false; message.all(8).count()];
        for field in message.all(2) {
            let field = self.field(field.bytes())?;
            match field.int(9) {
                Some(oneof) => *is_oneof_used.get_mut(usize::try_from(oneof).ok()?)? = true,
                None => require(field.int(17).unwrap_or(0) == 0)?,
            }
            let (name, number) = (field.name()?, field.int(3)?);
            count += 1;
            require(number <= MAX_NUMBER)?;
            require(
                !is_map_entry
                    || number == count && matches!((name, number), (b"key", 1) | (b"value", 2)),
            )?;
            self.marks.add(Mark::Name(name));
            self.marks.add(Mark::Number(number));
            if self.is_proto3 {
                let json_name =
                    (field.bytes(10)).unwrap_or_else(|| json_name(name, &mut self.json_name));
                self.marks.add(Mark::JsonName(json_name));
            }
            self.doubts_links |= self.link(&field, is_map_entry).is_none();
        }
        let has_ranges = message.has(5);
        require(!is_set || (count == 0 && has_ranges))?;
        require(!is_map_entry || (count == 2 && is_oneof_used.is_empty() && !has_ranges))?;
        require(!is_oneof_used.contains(&false))?;

        for oneof in message.all(8) {
            let oneof = Part::read(oneof.bytes(), part::ONEOF)?;
            self.options(oneof.bytes(2), 1, |_, _| false)?;
            self.marks.add(Mark::Name(oneof.name()?));
        }
        for range in message.all(5) {
            let range = Part::read(range.bytes(), part::EXTENSION_RANGE)?;
            self.options(range.bytes(3), 50, |n, data| n == 2 && is_message(data))?;
            let (start, end) = (range.int(1)?, range.int(2)?);
            require(1 <= start && start < end && (is_set || end <= MAX_NUMBER + 1))?;
        }
        reserved_ranges(&message, 9)?;
        let full_name = std::mem::take(&mut self.definitions[index].full_name);
        self.scope(&message, [3, 4, 6], &full_name, depth + 1)?;
        self.definitions[index].full_name = full_name;
        self.marks.close(members)
    }

    /// An enum and its values share a scope.
    fn enumeration(&mut self, data: &'a [u8], scope: &[u8]) -> Option<()> {
        let enumeration = Part::read(data, part::ENUM)?;
        self.options(enumeration.bytes(3), 7, |_, _| false)?;
        reserved_ranges(&enumeration, 4)?;
        let (index, mut first) = (self.define(&enumeration, scope, Need::Enum.bit())?, None);
        for value in enumeration.all(2) {
            let value = Part::read(value.bytes(), part::ENUM_VALUE)?;
            self.options(value.bytes(3), 2, |n, data| n == 4 && is_message(data))?;
            first.get_or_insert(value.int(2).unwrap_or(0));
            let name = value.name()?;
            self.marks.add(Mark::Name(name));
            if !self.is_proto3 {
                self.values.push((index, name));
            }
        }
        if first? == 0 {
            self.definitions[index].meets |= Need::EnumFromZero.bit();
        }
        require(first? == 0 || !self.is_proto3)
    }

    fn service(&mut self, data: &'a [u8], scope: &[u8]) -> Option<()> {
        let service = Part::read(data, part::SERVICE)?;
        self.options(service.bytes(3), 34, |_, _| false)?;
        self.define(&service, scope, 0)?;
        let methods = self.marks.open();
        for method in service.all(2) {
            let method = Part::read(method.bytes(), part::METHOD)?;
            self.options(method.bytes(4), 35, |_, _| false)?;
            self.marks.add(Mark::Name(method.name()?));
            for name in [method.bytes(2)?, method.bytes(3)?] {
                self.uses.push((name, Need::MessageOrMapEntry, None));
            }
        }
        self.marks.close(methods)
    }

    /// The rules that fields and extensions share.
    #[inline(always)]
    fn field(&mut self, data: &'a [u8]) -> Option<Part<'a>> {
        let field = Part::read(data, part::FIELD)?;
        let is_known = |number, data: &[u8]| matches!(number, 20 | 22) && is_message(data);
        self.options(field.bytes(8), 21, is_known)?;
        require(match field.int(5) {
            None | Some(GROUP | MESSAGE | ENUM) => !field.bytes(6)?.is_empty(),
            Some(kind) => (1..=18).contains(&kind) && field.bytes(6).is_none(),
        })?;
        let label = field.int(4).unwrap_or(OPTIONAL);
        require((OPTIONAL..=REPEATED).contains(&label) && field.int(3)? >= 1)?;
        require(!self.is_proto3 || (label != REQUIRED && field.bytes(7).is_none()))?;
        Some(field)
    }

    /// Notes the type that a field names, and checks what the field may be and default to.
    fn link(&mut self, field: &Part<'a>, in_map_entry: bool) -> Option<()> {
        let (kind, label) = (field.int(5)?, field.int(4).unwrap_or(OPTIONAL));
        let (default, in_oneof) = (field.bytes(7), field.int(9).is_some());
        require(label == OPTIONAL || !(in_oneof || in_map_entry))?;
        if in_map_entry {
            let can_be_key = !matches!(kind, 1 | 2 | MESSAGE | BYTES | ENUM);
            require(default.is_none() && kind != GROUP && (can_be_key || field.int(3)? == 2))?;
        }
        if let Some(default) = default {
            self.has_defaults = true;
            require(label != REPEATED && is_default(kind, utf8(default)?))?;
        }
        let need = match kind {
            MESSAGE if label == REPEATED => Need::MessageOrMapEntry,
            MESSAGE | GROUP => Need::Message,
            ENUM if label == REPEATED || in_oneof || in_map_entry => Need::Enum,
            ENUM => Need::EnumFromZero,
            _ => return Some(()),
        };
        self.uses.push((field.bytes(6)?, need, default));
        Some(())
    }

    /// `features` is the number of that option. `allows` judges the others that are not numbers.
    #[inline]
    fn options(
        &mut self,
        data: Option<&[u8]>,
        features: u32,
        allows: fn(u32, &[u8]) -> bool,
    ) -> Option<()> {
        let Some(data) = data else { return Some(()) };
        let mut has_features = false;
        each_record(data, |number, value| match value {
            Value::Bytes(data) if number == features => {
                require(self.has_edition && !std::mem::replace(&mut has_features, true))?;
                each_record(data, |feature, choice| self.feature(feature, choice))
            }
            _ if number >= 1000 => Some(()), // a custom option
            Value::Bytes(data) => require(allows(number, data)),
            Value::Varint(_) => require(number != features && number != 998),
            _ => None,
        })
    }

    fn feature(&mut self, feature: u32, choice: Value<'_>) -> Option<()> {
        match (feature, choice) {
            (1, Value::Varint(2)) => self.has_implicit = true,
            (1, Value::Varint(3)) => self.doubts_links = true, // LEGACY_REQUIRED
            (1..=3 | 5, Value::Varint(1 | 2)) | (4, Value::Varint(2 | 3)) => {}
            (6..1000, Value::Varint(1..128)) => {}
            (1000.., Value::Bytes(data)) => require(is_message(data))?,
            _ => return None,
        }
        Some(())
    }

    /// Checks the mentions of the file's own types, and returns the rest.
    fn needs(&mut self) -> Option<Vec<(&'a str, Need)>> {
        require(!(self.doubts_links || self.has_implicit && self.has_defaults))?;
        let own = self.definitions.iter().map(|each| hash(&each.full_name));
        let mut own: Vec<_> = own.zip(0..).collect();
        own.sort_unstable();
        if self.has_defaults {
            self.values.sort_unstable();
        }
        let mut needs = Vec::new();
        for &(name, mut need, default) in &self.uses {
            if need == Need::EnumFromZero && !self.has_implicit {
                need = Need::Enum;
            }
            if let Ok(at) = own.binary_search_by_key(&hash(name), |each| each.0) {
                let index: usize = own[at].1;
                let found = &self.definitions[index];
                require(found.full_name == name && found.meets & need.bit() != 0)?;
                require(default.is_none_or(|it| self.values.binary_search(&(index, it)).is_ok()))?;
            } else {
                require(default.is_none())?;
                needs.push((utf8(name)?.strip_prefix('.')?, need));
            }
        }
        needs.sort_unstable();
        needs.dedup();
        Some(needs)
    }
}

/// Whether `text` is plainly a value of a field of this type. An enum's is looked up later.
fn is_default(kind: i32, text: &str) -> bool {
    let integer = text.parse::<i128>().ok();
    let integer = integer.filter(|number| number.to_string() == text); // "010" is octal
    match kind {
        1 | 2 => text.parse::<f64>().is_ok(),
        3 | 16 | 18 => integer.is_some_and(|number| i64::try_from(number).is_ok()),
        4 | 6 => integer.is_some_and(|number| u64::try_from(number).is_ok()),
        5 | 15 | 17 => integer.is_some_and(|number| i32::try_from(number).is_ok()),
        7 | 13 => integer.is_some_and(|number| u32::try_from(number).is_ok()),
        8 => matches!(text, "true" | "false"),
        9 | ENUM => true,
        BYTES => !text.contains('\\'),
        _ => false,
    }
}

fn reserved_ranges(owner: &Part<'_>, number: u32) -> Option<()> {
    (owner.all(number))
        .try_for_each(|each| Part::read(each.bytes(), part::RESERVED_RANGE).map(drop))
}

/// A `SourceCodeInfo` is a list of locations, in which fields 1 and 2 are packed numbers.
fn source_info(data: &[u8]) -> Option<()> {
    each_record(data, |_, location| {
        each_record(location.bytes(), |number, value| {
            let mut packed = Reader::new(value.bytes());
            while number <= 2 && !packed.is_empty() {
                packed.varint().ok()?;
            }
            Some(())
        })
    })
}

fn is_message(data: &[u8]) -> bool {
    each_record(data, |_, _| Some(())).is_some()
}

fn join(scope: &[u8], name: &[u8]) -> Vec<u8> {
    [scope, b".", name].concat()
}

/// The JSON name of a field that declares none: `fooBar` for `foo_bar`.
fn json_name<'r>(name: &[u8], result: &'r mut Vec<u8>) -> &'r [u8] {
    result.clear();
    result.reserve(name.len().max(64));
    let mut previous = 0;
    for &byte in name {
        match (std::mem::replace(&mut previous, byte), byte) {
            (_, b'_') => {}
            (b'_', _) => result.push(byte.to_ascii_uppercase()),
            _ => result.push(byte),
        }
    }
    result
}
