//! Serializing, in upb's order: fields by number, then extensions, then unknown fields.
//!
//! The dirty part of the tree is walked twice, to size it and then to write it straight into the
//! final `bytes`. No Python code runs in between, so the two walks see the same tree.

use tfwire_core::decode::ITEM_TAG;
use tfwire_core::decode::MAX_INPUT;
use tfwire_core::encode::{compare_keys, sort_maps, sort_maps_in_field};
use tfwire_core::schema::{Kind, MessageType};
use tfwire_core::stack::descend_at;
use tfwire_core::wire::{MAX_LENGTH, Value, WireType, tag};

use super::sink::{Sink, Sizer, Writer};
use crate::container::{Items, List, Map, look_ahead};
use crate::convert;
use crate::errors::encode_error;
use crate::ffi::{Bytes, Held, Node, Obj, Res, Span, State, View, Word};
use crate::model::{Member, Role};

/// The order of map entries and extensions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    Deterministic,
}

#[inline]
pub fn encode(node: &Node, order: Order) -> Res<Bytes> {
    unchanged_input(node, order).map_or_else(|| write(node, order, &measure(node, order)?), Ok)
}

/// Nothing if a required field is not set, at any depth.
#[inline]
pub fn encode_if_complete(node: &Node, order: Order) -> Res<Option<Bytes>> {
    if let Some(input) = unchanged_input(node, order) {
        return Ok(Some(input));
    }
    let sizer = measure(node, order)?;
    sizer
        .complete
        .then(|| write(node, order, &sizer))
        .transpose()
}

#[inline(always)]
fn unchanged_input(node: &Node, order: Order) -> Option<Bytes> {
    let (input, span) = node.plain()?;
    let in_order = order == Order::Any || !node.class().table.reaches_map;
    (span.len() == input.len() && in_order).then_some(input)
}

fn write(node: &Node, order: Order, sizer: &Sizer) -> Res<Bytes> {
    if sizer.size > MAX_INPUT {
        let name = &node.class().table.full_name;
        return encode_error(&format!(
            "Failed to serialize {name}: it is 4 GiB or more, and could not be read back"
        ));
    }
    Bytes::build(sizer.size, |out| {
        Encoder {
            sink: Writer::new(out, sizer),
            order,
            depth: 0,
        }
        .message(node)
    })
}

pub fn size(node: &Node) -> Res<usize> {
    Ok(measure(node, Order::Any)?.size)
}

/// Whether every required field is set, at every depth. A plain span has them all.
pub fn is_complete(node: &Node) -> bool {
    !node.class().table.reaches_required || survey(node, Order::Any).complete
}

#[inline]
fn survey(node: &Node, order: Order) -> Sizer {
    let mut encoder = Encoder {
        sink: Sizer::new(),
        order,
        depth: 0,
    };
    encoder.message(node);
    encoder.sink
}

#[inline]
fn measure(node: &Node, order: Order) -> Res<Sizer> {
    let sizer = survey(node, order);
    if sizer.longest > MAX_LENGTH {
        let name = &node.class().table.full_name;
        return encode_error(&format!(
            "Failed to serialize {name}: a field is 2 GiB or more, which the format cannot hold"
        ));
    }
    Ok(sizer)
}

struct Encoder<S> {
    sink: S,
    order: Order,
    depth: usize,
}

fn part(input: &Option<Bytes>, span: Span) -> &[u8] {
    &input.as_ref().expect("a span has an input")[span.range()]
}

fn cast<T: View>(object: &Obj) -> &T {
    T::cast(object).expect("a field holds the kind of object that its role says")
}

impl<S: Sink> Encoder<S> {
    fn message(&mut self, node: &Node) {
        if let Some((input, span)) = node.plain() {
            return self.plain(node.class().table, &input[span.range()]);
        }
        self.sink
            .require(|| node.class().required.iter().all(|member| node.has(member)));
        if node.state().get() == State::Dirty {
            self.depth += 1;
            descend_at(self.depth, || self.fields(node));
            self.depth -= 1;
        }
    }

    #[inline(always)]
    fn plain(&mut self, of: &MessageType, bytes: &[u8]) {
        if let (Some(copy), Order::Deterministic) = (self.sink.bytes(bytes), self.order) {
            sort_maps(of, bytes, copy);
        }
    }

    #[inline(always)]
    fn fields(&mut self, node: &Node) {
        let input = node.input();
        for member in node.members() {
            match node.peek(member) {
                Held::Object(object) => self.field(member, &object),
                Held::Lazy(span) => {
                    let records = part(&input, span);
                    if let (Some(copy), Order::Deterministic) =
                        (self.sink.bytes(records), self.order)
                    {
                        sort_maps_in_field(member.field, records, copy);
                    }
                }
                Held::Empty => {}
            }
        }
        if node.extra().is_some() {
            self.extras(node);
        }
    }

    #[cold]
    fn extras(&mut self, node: &Node) {
        let mut extensions = node.extensions();
        if self.order == Order::Deterministic {
            extensions.sort_by_key(|member| std::cmp::Reverse(member.field.number));
        }
        for member in extensions.into_iter().filter(|member| node.has(member)) {
            let Held::Object(object) = node.peek(member) else {
                continue;
            };
            if node.class().table.message_set {
                self.sink.varint(ITEM_TAG.into());
                self.scalar(
                    tag(2, WireType::Varint),
                    Value::Varint(member.field.number.into()),
                );
                self.delimited(tag(3, WireType::LengthDelimited), |inner| {
                    inner.message(cast(&object))
                });
                self.sink.varint(tag(1, WireType::EndGroup).into());
            } else {
                self.field(member, &object);
            }
        }
        node.with_unknown(|unknown| self.sink.bytes(unknown).is_some());
    }

    #[inline(always)]
    fn field(&mut self, member: &Member, object: &Obj) {
        match member.role {
            Role::Eager | Role::Scalar => {
                self.scalar(member.tag, convert::to_wire(member.kind, object))
            }
            Role::Message => self.child(member, cast(object)),
            Role::List => self.list(member, cast(object)),
            Role::Map => self.map(member, cast(object)),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, tag: u32, value: Value<'_>) {
        self.sink.varint(tag.into());
        match (value, tag & 7) {
            (Value::Bytes(bytes), _) => {
                self.sink.length(bytes.len());
                self.sink.bytes(bytes);
            }
            (_, 0) => self.sink.varint(value.number()),
            (_, 1) => self.sink.fixed(&[value.number()], u64::to_le_bytes),
            _ => self
                .sink
                .fixed(&[value.number()], |bits| (bits as u32).to_le_bytes()),
        }
    }

    #[inline(always)]
    fn delimited(&mut self, tag: u32, payload: impl FnOnce(&mut Self)) {
        self.sink.varint(tag.into());
        let mark = self.sink.open();
        payload(self);
        self.sink.close(mark);
    }

    #[inline(always)]
    fn child(&mut self, member: &Member, child: &Node) {
        let tag = member.tag;
        if child.state().get() == State::Stub {
            return;
        }
        if member.kind == Kind::Group {
            self.sink.varint(tag.into());
            self.message(child);
            self.sink.varint((tag + 1).into());
        } else {
            self.delimited(tag, |inner| inner.message(child));
        }
    }

    /// An item of a list, or a value of a map.
    #[inline(always)]
    fn word(&mut self, member: &Member, word: &Word, input: &Option<Bytes>) {
        match (word.get(), member.class.get()) {
            (Ok(object), Some(_)) => self.child(member, cast(&object)),
            (Ok(object), None) => self.scalar(member.tag, convert::to_wire(member.kind, &object)),
            (Err(span), None) => self.scalar(member.tag, Value::Bytes(part(input, span))),
            (Err(span), Some(class)) => {
                self.sink.varint(member.tag.into());
                self.sink.length(span.len());
                self.plain(class.table, part(input, span));
            }
        }
    }

    fn list(&mut self, member: &Member, list: &List) {
        let (content, tag) = (list.content(), member.tag);
        match &content.items {
            Items::Words(words) => {
                for (at, word) in words.iter().enumerate() {
                    look_ahead(&words[at..]);
                    self.word(member, word, &content.input);
                }
            }
            &Items::Packed(span) => self.scalar(tag, Value::Bytes(content.bytes(span))),
            Items::Numbers(numbers) if member.field.packed && !numbers.is_empty() => {
                self.delimited(tag, |inner| match member.kind.fixed_width() {
                    None => inner.sink.varints(numbers),
                    Some(8) => inner.sink.fixed(numbers, u64::to_le_bytes),
                    Some(_) => inner
                        .sink
                        .fixed(numbers, |bits| (bits as u32).to_le_bytes()),
                });
            }
            Items::Numbers(numbers) => numbers
                .iter()
                .for_each(|&bits| self.scalar(tag, Value::Varint(bits))),
            Items::Stub => {}
        }
    }

    fn map(&mut self, member: &Member, map: &Map) {
        let (content, (key, value)) = (map.content(), member.entry());
        let sorted = (self.order == Order::Deterministic).then(|| {
            let mut entries: Vec<_> = content.entries.iter().collect();
            let wire = |object| convert::to_wire(key.kind, object);
            entries.sort_unstable_by(|a, b| compare_keys(key.kind, wire(&a.key), wire(&b.key)));
            entries
        });
        for (at, entry) in content.entries.iter().enumerate() {
            let entry = sorted.as_ref().map_or(entry, |sorted| sorted[at]);
            self.delimited(member.tag, |inner| {
                inner.scalar(key.tag, convert::to_wire(key.kind, &entry.key));
                inner.word(value, &entry.value, &content.input);
            });
        }
    }
}
