//! Parsing: validating an input, and then merging it into a message.
//!
//! A plain span is adopted whole by a blank message. Anything else is applied a record at a time,
//! as an eager parser would, until plain spans are reached again.

use std::ops::Range;

use tfwire_core::decode::{ITEM_TAG, Report, read_item, validate};
use tfwire_core::schema::Kind;
use tfwire_core::stack::descend;
use tfwire_core::wire::{Reader, Value, WireType, put_bytes, put_tag, put_varint};

use super::encode::{Order, encode};
use crate::container::{List, Map};
use crate::convert;
use crate::errors::parse_error;
use crate::ffi::{Bytes, Class, Node, Res, Word, without_gil};
use crate::model::{Member, Role};

/// Getting the GIL back can take 5 ms if another thread is busy, so small inputs keep it.
const RELEASE_GIL_FROM: usize = 512 << 10;

const VALIDATED: &str = "the input was validated";

/// A valid input.
pub struct Source {
    input: Bytes,
    report: Report,
}

impl Source {
    /// Other threads may run meanwhile.
    #[inline]
    pub fn validate(class: &Class, input: Bytes, max_depth: usize) -> Res<Self> {
        let (table, data) = (class.table, &*input);
        let check = || validate(table, data, max_depth);
        match if data.len() < RELEASE_GIL_FROM {
            check()
        } else {
            without_gil(check)
        } {
            Ok(report) => Ok(Self { input, report }),
            Err(error) => {
                let message = format!(
                    "Error parsing message with type '{}': {error}",
                    table.full_name
                );
                parse_error(&message, error.offset, &error.path(), &input)
            }
        }
    }

    /// An input of which only plain spans will be merged.
    pub fn plain(input: Bytes) -> Self {
        Self {
            input,
            report: Report::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.input.len()
    }

    #[inline]
    pub fn merge_into(&self, node: &Node) -> Res {
        self.message(node, 0..self.len())
    }

    /// A new message of the class that the input was validated for.
    #[inline]
    pub fn parse(&self, class: &'static Class) -> Res<Node> {
        if self.report.is_plain(0) {
            return Node::from_plain(class, &self.input, (0..self.len()).into());
        }
        let node = Node::new(class)?;
        self.merge_into(&node).map(|()| node)
    }

    pub fn message(&self, node: &Node, span: Range<usize>) -> Res {
        node.touch();
        if self.report.is_plain(span.start) && node.is_blank() {
            return node.adopt(&self.input, span.into());
        }
        self.records(node, &mut Reader::within(&self.input, span))
    }

    /// Applies records up to the reader's end, or to the end of the group that it is in.
    fn records(&self, node: &Node, reader: &mut Reader<'_>) -> Res {
        node.touch();
        let class = node.class();
        descend(|| {
            while !reader.is_empty() {
                let start = reader.pos();
                let tag = reader.tag().expect(VALIDATED);
                if tag & 7 == WireType::EndGroup as u32 {
                    break;
                }
                let known = match class.table.field_for(tag, self.report.extensions) {
                    Some(field) => self.field(node, class.member(field), tag, reader)?,
                    None if class.table.message_set && tag == ITEM_TAG => {
                        self.item(node, reader).map(|()| true)?
                    }
                    None => reader.value(tag).map(|_| false).expect(VALIDATED),
                };
                if !known {
                    node.keep_unknown(reader.since(start));
                }
            }
            Ok(())
        })
    }

    /// Applies one record, unless it holds a number that its closed enum lacks.
    fn field(
        &self,
        node: &Node,
        member: &'static Member,
        tag: u32,
        reader: &mut Reader<'_>,
    ) -> Res<bool> {
        let kind = member.kind;
        if kind == Kind::Group {
            return self
                .records(&writable_child(node, member)?, reader)
                .map(|()| true);
        }
        let value = reader.value(tag).expect(VALIDATED);
        let span = reader.pos() - value.bytes().len()..reader.pos();
        let value = match value {
            Value::Varint(bits) if !member.field.accepts(bits) => return Ok(false),
            Value::Varint(bits) => Value::Varint(kind.domain().fit(bits)),
            other => other,
        };
        match (member.role, value) {
            (Role::Eager | Role::Scalar, _) => node.store(
                member,
                convert::from_wire(kind, value)?,
                convert::is_zero(value),
            ),
            (Role::Map, _) => self.entry(node, member, span)?,
            (Role::List, Value::Bytes(payload)) if kind.is_number() => {
                packed(node, member, payload)?
            }
            (Role::List, _) if kind.is_number() => node
                .child::<List>(member)?
                .edit_numbers()
                .push(value.number()),
            (Role::List, _) if self.report.is_plain(span.start) => node
                .child::<List>(member)?
                .push_span(&self.input, span.into())?,
            (Role::List | Role::Message, _) => {
                self.message(&writable_child(node, member)?, span)?
            }
        }
        Ok(true)
    }

    /// As in upb, an entry that holds anything unknown is written again and kept as unknown.
    fn entry(&self, node: &Node, member: &'static Member, span: Range<usize>) -> Res {
        let entry = Node::new(member.child())?;
        self.records(&entry, &mut Reader::within(&self.input, span))?;
        if entry.with_unknown(|unknown| !unknown.is_empty()) {
            let mut record = Vec::new();
            put_bytes(
                &mut record,
                member.field.number,
                &encode(&entry, Order::Any)?,
            );
            node.keep_unknown(&record);
            return Ok(());
        }
        let (key, value) = member.entry();
        if value.role == Role::Message {
            writable_child(&entry, value)?;
        }
        let (key, value) = (entry.read(key)?, entry.read(value)?);
        drop(entry);
        let map = node.child::<Map>(member)?;
        map.insert(key, map.word(value));
        Ok(())
    }

    /// As in upb, an item of a MessageSet replaces an earlier one.
    fn item(&self, node: &Node, reader: &mut Reader<'_>) -> Res {
        let Some(item) = read_item(reader, usize::MAX).expect(VALIDATED) else {
            return Ok(());
        };
        let class = node.class();
        if let Some(field) = class
            .table
            .extension(item.number)
            .filter(|field| field.index < self.report.extensions)
        {
            let member = class.member(field);
            if node.has(member) {
                node.put(member, Word::child(node, &Node::new(member.child())?));
            }
            return self.message(&node.child(member)?, item.payload);
        }
        let mut record = vec![ITEM_TAG as u8];
        put_tag(&mut record, 2, WireType::Varint);
        put_varint(&mut record, item.number.into());
        put_bytes(&mut record, 3, &self.input[item.payload]);
        put_tag(&mut record, 1, WireType::EndGroup);
        node.keep_unknown(&record);
        Ok(())
    }
}

/// The singular child, or a new item of the list.
fn writable_child(node: &Node, member: &'static Member) -> Res<Node> {
    if member.role == Role::Message {
        return node.child(member).inspect(Node::touch);
    }
    let child = Node::new(member.child())?;
    node.child::<List>(member)?.push_message(&child);
    Ok(child)
}

fn packed(node: &Node, member: &'static Member, payload: &[u8]) -> Res {
    let list = node.child::<List>(member)?;
    let (mut numbers, mut unknown) = (list.edit_numbers(), Vec::new());
    let mut reader = Reader::new(payload);
    while !reader.is_empty() {
        let bits = reader
            .value(member.kind.wire_type() as u32)
            .expect(VALIDATED)
            .number();
        if member.field.accepts(bits) {
            numbers.push(member.kind.domain().fit(bits));
        } else {
            put_tag(&mut unknown, member.field.number, WireType::Varint);
            put_varint(&mut unknown, bits);
        }
    }
    if !unknown.is_empty() {
        node.keep_unknown(&unknown);
    }
    Ok(())
}
