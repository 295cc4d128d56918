//! Copying and merging messages. A copy shares the scalars of its original, and may share its input.

use std::borrow::Cow;

use tfwire_core::schema::MessageType;
use tfwire_core::stack::descend_at;

use super::encode::{Order, encode};
use super::list::{Items, List, Numbers};
use super::map::{Entry, Map};
use super::merge::merge;
use super::scalars::from_item;
use crate::ffi::{
    BoundField, Class, Held, Input, Item, Lock, Node, Obj, Res, Role, Span, State, View, Word,
};

/// A copy that has no parent yet.
#[inline]
pub fn copy(node: &Node) -> Res<Node> {
    Copier { depth: 0 }.message(node)
}

/// The message or, if its tree has another lock than the one held, a snapshot of it that has this
/// one. Other threads may run meanwhile.
#[inline(always)]
pub fn within_reach(node: &Node) -> Res<Cow<'_, Node>> {
    #[inline(never)]
    fn snapshot(node: &Node) -> Res<Node> {
        let class = node.class();
        let (input, span) = node.lock().hold(|| match node.unchanged_bytes() {
            Some(unchanged) => Ok(unchanged),
            None => Input::validate(class.table(), encode(node, Order::Any)?.0, usize::MAX)
                .map(|input| (input.clone(), input.whole())),
        })?;
        Node::from_span(class, &input, span)
    }
    match node.lock() == Lock::held() {
        true => Ok(Cow::Borrowed(node)),
        false => snapshot(node).map(Cow::Owned),
    }
}

/// `CopyFrom`. As in upb, the target's stubs stay attached, and see the new content.
pub fn copy_from(target: &Node, source: &Node) -> Res {
    if target.is(source) {
        return Ok(());
    }
    let clear = || {
        target.clear_but(|object| {
            Node::cast(object).is_some_and(|child| child.state().get() == State::Stub)
                || List::cast(object).is_some_and(List::is_stub)
                || Map::cast(object).is_some_and(Map::is_stub)
        })
    };
    if let Some((input, span)) = source.normal_bytes() {
        let (input, span) = moved(Some(target.class().table()), &input, span)?;
        clear();
        return merge(target, &input, span);
    }
    let snapshot = copy(source)?;
    clear();
    if target.is_blank() {
        take(target, &snapshot)
    } else {
        merge_from(target, &snapshot)
    }
}

/// `MergeFrom`. The source may be any part of the target's tree.
pub fn merge_from(target: &Node, source: &Node) -> Res {
    let of = target.class().table();
    // Other bytes can say more than the message does: a zero in them would reset a field.
    if let Some((input, span)) = source.normal_bytes() {
        let (input, span) = moved(Some(of), &input, span)?;
        return merge(target, &input, span);
    }
    if target.is_blank() {
        return take(target, &copy(source)?);
    }
    let input = Input::validate(of, encode(source, Order::Any)?.0, usize::MAX)?;
    merge(target, &input, input.whole())
}

/// Moves the content of `spare`, which nobody else holds, into a blank message.
fn take(target: &Node, spare: &Node) -> Res {
    target.touch();
    target.set_input(spare.input());
    target.span().set(spare.span().get());
    target.state().set(spare.state().get());
    target.unknown_in_span().set(spare.unknown_in_span().take());
    target.set_scattered(spare.is_scattered());
    target.take_members(spare);
    while let Some(member) = spare.extension_at(0) {
        let held = spare.peek(member);
        spare.remove(member);
        match held {
            Held::Lazy(span) => target.put(member, Word::lazy(span).expect("it was lazy before")),
            Held::Object(object) => target.put(member, link(object)),
            Held::Empty => {}
        }
    }
    copy_unknown(target, spare);
    Ok(())
}

/// The word that puts any object with no parent in a field.
fn link(object: Obj) -> Word {
    if let Some(child) = Node::cast(&object) {
        Word::child(child)
    } else if let Some(list) = List::cast(&object) {
        Word::child(list)
    } else if let Some(map) = Map::cast(&object) {
        Word::child(map)
    } else {
        Word::scalar(object)
    }
}

#[inline]
fn copy_unknown(target: &Node, source: &Node) {
    source.with_unknown(|unknown| {
        if !unknown.is_empty() {
            target.keep_unknown(unknown);
        }
    });
}

/// Whether a copy that needs `len` bytes of `input` should refer to it. A copy must not keep a much
/// larger input alive, nor depend on a file that may change once the original is gone.
fn shares(input: &Input, len: usize) -> bool {
    input.bytes.len() <= 4096.max(4 * len) && !input.bytes.is_mapped()
}

/// The input to share, if any, for a holder of these lazy spans.
fn shared(input: Option<&Input>, spans: impl Iterator<Item = Span>) -> Option<Input> {
    let input = input?;
    shares(input, spans.map(Span::len).sum()).then(|| input.clone())
}

fn moved(of: Option<&MessageType>, input: &Input, span: Span) -> Res<(Input, Span)> {
    if shares(input, span.len()) {
        return Ok((input.clone(), span));
    }
    Ok((input.copy_part(of, span)?, (0..span.len()).into()))
}

fn unchanged(class: &Class, input: &Input, span: Span) -> Res<Node> {
    let (input, span) = moved(Some(class.table()), input, span)?;
    Node::from_span(class, &input, span)
}

struct Copier {
    depth: usize,
}

impl Copier {
    fn message(&mut self, source: &Node) -> Res<Node> {
        if let Some((input, span)) = source.unchanged_bytes() {
            return unchanged(source.class(), &input, span);
        }
        let target = Node::new(source.class())?;
        if source.state().get() == State::Dirty {
            self.depth += 1;
            descend_at(self.depth, || self.fields(&target, source))?;
            self.depth -= 1;
        }
        Ok(target)
    }

    fn fields(&mut self, target: &Node, source: &Node) -> Res {
        source.gather()?;
        let lazy = |member: &BoundField| match source.peek(member) {
            Held::Lazy(span) => Some(span),
            _ => None,
        };
        let input = shared(source.input().as_ref(), source.members().filter_map(lazy));
        target.state().set(State::Dirty);
        let class = source.class();
        for member in source.present() {
            let kept = input.as_ref().and_then(|_| Word::lazy(lazy(member)?));
            let word = match kept {
                Some(word) => word,
                None => {
                    let value = source.read(member)?;
                    match member.role {
                        Role::SlotScalar | Role::LazyScalar => Word::scalar(value),
                        Role::Message => Word::child(&self.message(Node::require(&value)?)?),
                        Role::List => Word::child(&self.list(List::require(&value)?)?),
                        Role::Map => Word::child(&self.map(Map::require(&value)?)?),
                    }
                }
            };
            target.put_first(class, member, word);
        }
        target.set_input(input);
        copy_unknown(target, source);
        Ok(())
    }

    fn list(&mut self, source: &List) -> Res<List> {
        let (member, content) = (&*source.member, source.content());
        let words = match &content.items {
            Items::Words(words) => words,
            Items::Stub => return List::holding(member, None, Items::Stub),
            Items::Numbers(numbers) => {
                return List::holding(member, None, Items::Numbers(Numbers::from_slice(numbers)));
            }
            &Items::Packed(span) => {
                let (input, span) = moved(
                    None,
                    content.input.as_ref().expect("a span has an input"),
                    span,
                )?;
                return List::holding(member, Some(input), Items::Packed(span));
            }
        };
        let shared = shared(content.input.as_ref(), words.iter().filter_map(Word::span));
        let target = List::holding(member, shared.clone(), Items::Stub)?;
        target.reserve_words(words.len());
        for word in words {
            target.push_word(self.item(member, word, &content.input, shared.is_some())?);
        }
        Ok(target)
    }

    fn map(&mut self, source: &Map) -> Res<Map> {
        let (member, content) = (&*source.member, source.content());
        let spans = content
            .entries
            .iter()
            .filter_map(|entry| entry.value.span());
        let shared = shared(content.input.as_ref(), spans);
        let target = Map::stub(member)?;
        for Entry { key, value } in &content.entries {
            let value = self.item(member.entry().1, value, &content.input, shared.is_some())?;
            target.push(key.clone(), value);
        }
        target.set_input(shared);
        Ok(target)
    }

    /// The copy of an item of a list, or of a value of a map. `input` is its holder's.
    #[inline(always)]
    fn item(
        &mut self,
        member: &BoundField,
        word: &Word,
        input: &Option<Input>,
        is_shared: bool,
    ) -> Res<Word> {
        if let Some(span) = word.span().filter(|_| is_shared) {
            return Ok(Word::item(span));
        }
        Ok(match (word.get(input), member.class()) {
            (Item::Lazy(input, span), Some(class)) => Word::child(&unchanged(class, input, span)?),
            (Item::Object(object), Some(_)) => Word::child(&self.message(Node::require(&object)?)?),
            (item, None) => Word::scalar(from_item(member.kind, item)?),
        })
    }
}
