//! Serializing, in upb's order: fields by number, then extensions, then unknown fields.
//!
//! This walks the dirty part of the tree, once, and hands each lazy part to the core's normaliser,
//! which shares its writer. No Python code runs meanwhile.

use tfwire_core::decode::{Level, MAX_INPUT, compare_keys};
use tfwire_core::encode::Normaliser;
pub use tfwire_core::encode::Order;
use tfwire_core::schema::{Kind, MessageType};
use tfwire_core::stack::descend_at;
use tfwire_core::wire::{MAX_LENGTH, SHARED_FROM, Value, varint_len};

use super::errors::encode_error;
use super::list::{Items, List, look_ahead};
use super::map::Map;
use super::scalars;
use crate::ffi::{
    BoundField, Bytes, Class, Held, Input, InputData, Item, Keeper, Node, Obj, Res, Role, Span,
    State, View, Word,
};

/// The bytes, and whether every required field is set, at every depth.
#[inline]
pub fn encode(node: &Node, order: Order) -> Res<(Bytes, bool)> {
    let Some((input, span)) = node.unchanged_bytes() else {
        return encode_anew(node, order);
    };
    let (valid, part) = (input.valid(), input.part(span));
    if !valid.is_normal(part) || order != Order::Any && valid.may_be_unsorted(node.class().table())
    {
        return rewrite(node, order);
    }
    match span == input.whole() {
        true => Ok((input.bytes.to_bytes()?, true)),
        false => Ok((Bytes::new(node.gil(), part)?, true)),
    }
}

/// For a clean message whose span must be normalised. The second time, the result is kept: one that is
/// written only once should not hold a second copy of itself.
#[inline(never)]
fn rewrite(node: &Node, order: Order) -> Res<(Bytes, bool)> {
    if let Some(kept) = &node.rewritten().kept[order as usize] {
        return Ok(kept.clone());
    }
    let written = encode_anew(node, order)?;
    let rewritten = &mut *node.rewritten();
    if std::mem::replace(&mut rewritten.was_before, true) {
        rewritten.kept[order as usize] = Some(written.clone());
    }
    Ok(written)
}

#[inline]
fn encode_anew(node: &Node, order: Order) -> Res<(Bytes, bool)> {
    let keeper = Keeper::default();
    let mut written = write(node, order, &keeper);
    if checked_size(node, &written)? > MAX_INPUT {
        return too_large(node, "it is 4 GiB or more, and could not be read back");
    }
    Ok((
        Bytes::written(node.gil(), &mut written.out)?,
        written.complete,
    ))
}

pub fn size(node: &Node) -> Res<usize> {
    match node.normal_bytes() {
        Some((_, span)) => Ok(span.len()),
        None if node.unchanged_bytes().is_none() => {
            checked_size(node, &write(node, Order::Any, &Keeper::default()))
        }
        None if node.rewritten().was_before => Ok(rewrite(node, Order::Any)?.0.len()),
        None => {
            node.rewritten().was_before = true;
            checked_size(node, &write(node, Order::Any, &Keeper::default()))
        }
    }
}

pub fn is_complete(node: &Node) -> bool {
    !node.class().table().reaches_required || write(node, Order::Any, &Keeper::default()).complete
}

#[inline(always)]
fn write<'k>(node: &'k Node, order: Order, keeper: &'k Keeper) -> Normaliser<'k> {
    // Of a large input, most is usually shared and not copied to the writer.
    let writer = Normaliser::new(order, node.span().get().len().min(1 << 20) + 256);
    let mut encoder = Encoder { writer, keeper };
    encoder.message(node.class(), node);
    encoder.writer
}

#[inline(always)]
fn checked_size(node: &Node, written: &Normaliser<'_>) -> Res<usize> {
    match written.out.longest() {
        ..=MAX_LENGTH => Ok(written.out.size()),
        _ => too_large(
            node,
            "a field is 2 GiB or more, which the format cannot hold",
        ),
    }
}

#[cold]
fn too_large<T>(node: &Node, why: &str) -> Res<T> {
    encode_error(
        node.gil(),
        &format!(
            "Failed to serialize {}: {why}",
            node.class().table().full_name
        ),
    )
}

struct Encoder<'k> {
    writer: Normaliser<'k>,
    keeper: &'k Keeper,
}

fn cast<T: View>(object: &Obj) -> &T {
    T::cast(object).expect("a field holds the kind of object that its role says")
}

impl<'k> Encoder<'k> {
    #[inline(always)]
    fn keep(&self, input: Option<&Input>) -> &'k InputData {
        self.keeper.input(input.expect("a span has an input"))
    }

    fn message(&mut self, class: &'k Class, node: &Node) {
        if let Some((input, span)) = node.unchanged_bytes() {
            let input = self.keep(Some(&input));
            return (self.writer).message(input.valid(), class.table(), &[input.part(span)]);
        }
        self.writer.complete &= class.required().iter().all(|member| node.has(member));
        if node.state().get() == State::Dirty {
            self.writer.depth += 1;
            descend_at(self.writer.depth, || self.fields(node, class));
            self.writer.depth -= 1;
        }
    }

    #[inline(always)]
    fn fields(&mut self, node: &Node, class: &'k Class) {
        if node.has_extra() || node.unknown_in_span().get() {
            return self.fields_and_extras(node, class);
        }
        for member in node.members() {
            self.field(node, class.table(), class.reborrow(member));
        }
    }

    #[inline(never)]
    fn fields_and_extras(&mut self, node: &Node, class: &'k Class) {
        let (of, input) = (class.table(), node.input().filter(|_| node.is_scattered()));
        let level = input.map(|input| node.lazy_level(of, self.keeper.input(&input)));
        let mut extensions = node.extensions();
        if self.writer.order == Order::Deterministic {
            extensions.sort_by_key(|member| std::cmp::Reverse(member.field().number));
        }
        for member in node.members().chain(extensions) {
            let is_lazy = |_: &&Level<'_>| matches!(node.peek(member), Held::Lazy(_));
            match level.as_ref().filter(is_lazy) {
                Some(level) => self.writer.field(of, level.find(member.field())),
                None => self.field(node, of, class.reborrow(member)),
            }
        }
        node.with_unknown(|unknown| self.writer.out.bytes.extend_from_slice(unknown));
    }

    #[inline(always)]
    fn field(&mut self, node: &Node, of: &'k MessageType, member: &'k BoundField) {
        match (node.peek(member), member.role) {
            (Held::Object(object), Role::SlotScalar | Role::LazyScalar) => {
                self.scalar(member, &object)
            }
            (Held::Object(object), Role::Message) => self.child(of, member, cast(&object)),
            (Held::Object(object), Role::List) => self.list(of, member, cast(&object)),
            (Held::Object(object), Role::Map) => self.map(member, cast(&object)),
            (Held::Lazy(span), _) => self.lazy(of, member, self.keep(node.input().as_ref()), span),
            (Held::Empty, _) => {}
        }
    }

    #[inline(always)]
    fn lazy(
        &mut self,
        of: &'k MessageType,
        member: &'k BoundField,
        input: &'k InputData,
        span: Span,
    ) {
        let records = input.part(span);
        match self
            .writer
            .can_copy(input.valid(), member.field().message(), records)
        {
            true => self.writer.out.share(records),
            false => self
                .writer
                .records(input.valid(), of, member.field(), records),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, member: &BoundField, object: &Obj) {
        match scalars::to_wire(member.kind, object) {
            Value::Bytes(payload) if payload.len() >= SHARED_FROM => {
                let payload = self.keeper.payload(object).expect("it was read before");
                self.writer.out.record(member.tag, Value::Bytes(payload));
            }
            value => self.writer.out.copy_record(member.tag, value),
        }
    }

    #[inline(always)]
    fn child(&mut self, of: &MessageType, member: &'k BoundField, child: &Node) {
        if child.state().get() != State::Stub {
            let mark = self.writer.open(of, member.field());
            self.message(member.child(), child);
            self.writer.close(of, member.field(), mark);
        }
    }

    /// An item of a list, or a value of a map.
    #[inline(always)]
    fn word(
        &mut self,
        of: &MessageType,
        member: &'k BoundField,
        word: &Word,
        input: &Option<Input>,
    ) {
        match (word.get(input), member.kind.is_message()) {
            (Item::Object(object), true) => self.child(of, member, cast(&object)),
            (Item::Object(object), false) => self.scalar(member, &object),
            (Item::Lazy(input, span), is_message) => {
                let input = self.keeper.input(input);
                let part = input.part(span);
                match is_message {
                    true => self
                        .writer
                        .child(input.valid(), of, member.field(), &[part]),
                    false => self.writer.out.record(member.tag, Value::Bytes(part)),
                }
            }
        }
    }

    fn list(&mut self, of: &MessageType, member: &'k BoundField, list: &List) {
        let (content, tag) = (list.content(), member.tag);
        let input = content.input.as_ref();
        match &content.items {
            Items::Words(words) => {
                let mut rest = &words[..];
                while let Some(word) = rest.split_off_first() {
                    look_ahead(rest);
                    self.word(of, member, word, &content.input);
                    if let Some(span) = word.span().filter(|_| member.kind != Kind::Group) {
                        rest = self.untouched_items(member, span, rest, self.keep(input));
                    }
                }
            }
            &Items::Packed(span) => {
                let payload = self.keep(input).part(span);
                self.writer.out.record(tag, Value::Bytes(payload));
            }
            Items::Numbers(numbers) if member.field().packed && !numbers.is_empty() => {
                (self.writer.out).packed(tag, member.kind.wire_type() as u32, numbers);
            }
            Items::Numbers(numbers) => {
                (numbers.iter()).for_each(|&bits| self.writer.out.record(tag, Value::Varint(bits)));
            }
            Items::Stub => {}
        }
    }

    /// Copies in one piece the lazy items that follow `previous` both in the list and in the input,
    /// as far as they need no rewriting. Gives the others.
    #[inline(always)]
    fn untouched_items<'w>(
        &mut self,
        member: &BoundField,
        previous: Span,
        words: &'w [Word],
        input: &'k InputData,
    ) -> &'w [Word] {
        let (of, start) = (member.field().message(), previous.range().end);
        let (mut end, tag_len) = (start, varint_len(member.tag.into()));
        let spans = words.iter().map_while(Word::span).map(Span::range);
        let untouched = spans.take_while(|payload| {
            let follows = end + tag_len + varint_len(payload.len() as u64) == payload.start
                && (self.writer).can_copy(input.valid(), of, &input.bytes[payload.clone()]);
            end = if follows { payload.end } else { end };
            follows
        });
        let rest = &words[untouched.count()..];
        self.writer.out.share(&input.bytes[start..end]);
        rest
    }

    fn map(&mut self, member: &'k BoundField, map: &Map) {
        let (content, (key, value)) = (map.content(), member.entry());
        let sorted = (self.writer.order == Order::Deterministic).then(|| {
            let mut entries: Vec<_> = content.entries.iter().collect();
            let wire = |object| scalars::to_wire(key.kind, object);
            entries.sort_unstable_by(|a, b| compare_keys(key.kind, wire(&a.key), wire(&b.key)));
            entries
        });
        for (at, entry) in content.entries.iter().enumerate() {
            let entry = sorted.as_ref().map_or(entry, |sorted| sorted[at]);
            let mark = self.writer.out.open_record(member.tag);
            self.scalar(key, &entry.key);
            self.word(member.child().table(), value, &entry.value, &content.input);
            self.writer.out.close(mark);
        }
    }
}
