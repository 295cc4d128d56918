//! The storage of a list. Nothing here runs Python code.
//!
//! A word that enters a list never leaves it, but to be dropped: only this module can move one.
#![allow(unsafe_code)]

mod edit;

use std::cell::{Ref, RefCell, RefMut};

use smallvec::SmallVec;
use tfwire_core::decode::Found;
use tfwire_core::wire::packed;

pub use self::edit::Target;
use super::scalars;
use crate::ffi::{
    BoundField, Input, Instance, Item, Kinds, Linked, Node, Obj, OwnedField, Payload, Res, Span,
    Word,
};

pub type List = Instance<ListData>;
pub type Words = SmallVec<[Word; 4]>;
pub type Numbers = SmallVec<[u64; 4]>;

pub struct ListData {
    pub member: OwnedField,
    content: RefCell<Content>,
}

pub struct Content {
    /// The bytes that lazy words and packed numbers refer to.
    pub input: Option<Input>,
    pub items: Items,
}

pub enum Items {
    /// Made by reading a field that is not set, and never written since.
    Stub,
    /// Strings, bytes or messages. A lazy word is the span of a payload.
    Words(Words),
    /// Numbers in their wire form.
    Numbers(Numbers),
    /// The payload of a packed field.
    Packed(Span),
}

impl Payload for ListData {
    #[inline(always)]
    fn kinds() -> &'static Kinds<Self> {
        static KINDS: Kinds<ListData> = Kinds::new();
        &KINDS
    }
}

impl Content {
    #[inline(always)]
    pub fn bytes(&self, span: Span) -> &[u8] {
        self.input.as_ref().expect("a span has an input").part(span)
    }
}

impl List {
    #[inline(always)]
    pub fn holding(member: &BoundField, input: Option<Input>, items: Items) -> Res<Self> {
        let content = RefCell::new(Content { input, items });
        Self::new(
            member.gil(),
            member.kind.is_message().into(),
            ListData {
                member: member.into(),
                content,
            },
        )
    }

    /// The list for what the walker found in `input`.
    #[inline(always)]
    pub fn expand(member: &BoundField, input: Input, found: Found<'_, '_>) -> Res<Self> {
        if member.kind.is_number() {
            let items = match found.packed() {
                Some(payload) => Items::Packed(input.span_of(payload)),
                None => {
                    let mut numbers = Numbers::new();
                    found.append_numbers(&mut numbers);
                    Items::Numbers(numbers)
                }
            };
            return Self::holding(member, Some(input), items);
        }
        let list = Self::holding(member, None, Items::Words(Words::new()))?;
        let (mut words, valid) = (list.words(), found.valid);
        found.each_payload(
            #[inline(always)]
            |item| {
                let start = valid.offset(item);
                words.push(Word::item((start..start + item.len()).into()));
            },
        );
        drop(words);
        list.content.borrow_mut().input = Some(input);
        Ok(list)
    }

    /// For a word that is about to be stored here.
    #[inline(always)]
    fn own(&self, word: Word) -> Word {
        // SAFETY: each caller stores it in this list, and no method hands one out.
        unsafe { self.attach(word) }
    }

    #[inline(always)]
    pub fn content(&self) -> Ref<'_, Content> {
        self.content.borrow()
    }

    /// Marks the message that holds it as changed. Every write begins here.
    #[inline(always)]
    pub fn touch(&self) {
        let was_stub = self.is_stub();
        self.with_owner(|owner| {
            owner.touch();
            if was_stub {
                owner.note_set(self);
            }
        });
        if was_stub {
            self.content.borrow_mut().items = self.no_items();
        }
    }

    #[inline(always)]
    fn no_items(&self) -> Items {
        match self.member.kind.is_number() {
            true => Items::Numbers(Numbers::new()),
            false => Items::Words(Words::new()),
        }
    }

    pub fn is_stub(&self) -> bool {
        matches!(self.content().items, Items::Stub)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        match &self.content().items {
            Items::Stub => true,
            Items::Words(words) => words.is_empty(),
            Items::Numbers(numbers) => numbers.is_empty(),
            Items::Packed(_) => false,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        match (&self.content().items, self.member.kind.fixed_width()) {
            (Items::Stub, _) => return 0,
            (Items::Words(words), _) => return words.len(),
            (Items::Numbers(numbers), _) => return numbers.len(),
            (Items::Packed(span), Some(width)) => return span.len() / width,
            (Items::Packed(_), None) => {}
        }
        self.unpacked().len()
    }

    /// Hands over the wire forms of all its numbers, in batches.
    pub fn each_batch(&self, mut sink: impl FnMut(&[u64])) {
        let content = self.content();
        match (&content.items, self.member.kind.fixed_width()) {
            (Items::Numbers(numbers), _) => sink(numbers),
            (&Items::Packed(span), None) => {
                packed::decode(content.bytes(span), sink).expect("it was validated")
            }
            (&Items::Packed(span), Some(4)) => fixed_batches(
                content.bytes(span),
                |bytes| u32::from_le_bytes(bytes).into(),
                sink,
            ),
            (&Items::Packed(span), Some(_)) => {
                fixed_batches(content.bytes(span), u64::from_le_bytes, sink)
            }
            (Items::Stub | Items::Words(_), _) => {}
        }
    }

    /// How many numbers it has, without unpacking them.
    pub fn count_numbers(&self) -> usize {
        let content = self.content();
        match content.items {
            Items::Packed(span) if self.member.kind.fixed_width().is_none() => {
                packed::count(content.bytes(span))
            }
            _ => self.len(),
        }
    }

    /// The numbers of a list that is no stub.
    #[inline(always)]
    fn unpacked(&self) -> RefMut<'_, Numbers> {
        if matches!(self.content().items, Items::Packed(_)) {
            self.unpack();
        }
        RefMut::map(self.content.borrow_mut(), |content| {
            match &mut content.items {
                Items::Numbers(numbers) => numbers,
                _ => unreachable!("the list holds numbers"),
            }
        })
    }

    fn unpack(&self) {
        let mut numbers = Numbers::with_capacity(self.count_numbers());
        self.each_batch(|batch| numbers.extend_from_slice(batch));
        self.content.replace(Content {
            input: None,
            items: Items::Numbers(numbers),
        });
    }

    /// The numbers, for a change.
    #[inline(always)]
    pub fn edit_numbers(&self) -> RefMut<'_, Numbers> {
        self.touch();
        self.unpacked()
    }

    /// The strings, bytes or messages, for a change.
    #[inline(always)]
    fn edit_words(&self) -> RefMut<'_, Words> {
        self.touch();
        self.words()
    }

    #[inline(always)]
    fn words(&self) -> RefMut<'_, Words> {
        RefMut::map(self.content.borrow_mut(), |content| {
            match &mut content.items {
                Items::Words(words) => words,
                _ => unreachable!("the list holds words"),
            }
        })
    }

    #[inline(always)]
    pub fn push_message(&self, message: &Node) {
        self.push_word(Word::child(message));
    }

    #[inline(always)]
    pub fn push_word(&self, word: Word) {
        self.edit_words().push(self.own(word));
    }

    pub fn reserve_words(&self, more: usize) {
        self.edit_words().reserve(more);
    }

    pub fn extend_words(&self, new: Words) {
        (self.edit_words()).extend(new.into_iter().map(|word| self.own(word)));
    }

    pub fn insert_word(&self, at: usize, word: Word) {
        self.edit_words().insert(at, self.own(word));
    }

    /// Appends what the walker found in `input`.
    pub fn merge(&self, input: &Input, found: Found<'_, '_>) -> Res {
        if self.member.kind.is_number() {
            found.append_numbers(&mut self.edit_numbers());
            return Ok(());
        }
        self.touch();
        let content = &mut *self.content.borrow_mut();
        let Items::Words(words) = &mut content.items else {
            unreachable!("the list holds words")
        };
        for span in found.values().map(|item| input.span_of(item.bytes())) {
            words.push(Word::item_of(input, span, &mut content.input)?);
        }
        Ok(())
    }

    /// Drops the items and the input.
    pub fn clear(&self) {
        if !self.is_empty() {
            self.content.replace(Content {
                input: None,
                items: self.no_items(),
            });
            self.touch();
        }
    }

    #[inline(always)]
    fn make(&self, input: &Input, span: Span) -> Res<Word> {
        Ok(match self.member.class() {
            Some(class) => Word::child(&Node::from_span(class, input, span)?),
            None => Word::scalar(scalars::from_payload(
                input.gil(),
                self.member.kind,
                input.part(span),
            )?),
        })
    }

    /// The wire form of the number at `at`, or nothing past the end.
    #[inline(always)]
    pub fn number(&self, at: usize) -> Option<u64> {
        let content = self.content();
        match (&content.items, self.member.kind.fixed_width()) {
            (Items::Numbers(numbers), _) => numbers.get(at).copied(),
            (&Items::Packed(span), Some(4)) => {
                Some(u32::from_le_bytes(*content.bytes(span).as_chunks().0.get(at)?).into())
            }
            (&Items::Packed(span), Some(_)) => Some(u64::from_le_bytes(
                *content.bytes(span).as_chunks().0.get(at)?,
            )),
            (Items::Packed(_), None) => {
                drop(content);
                self.unpacked().get(at).copied()
            }
            (Items::Stub | Items::Words(_), _) => None,
        }
    }

    /// The item at `at`, or nothing past the end.
    #[inline(always)]
    pub fn get(&self, at: usize) -> Res<Option<Obj>> {
        let content = self.content();
        let Items::Words(words) = &content.items else {
            drop(content);
            return self.get_number(at);
        };
        let Some(word) = words.get(at) else {
            return Ok(None);
        };
        if let Some(cached) = word.object() {
            look_ahead(&words[at..]);
            return Ok(Some(cached));
        }
        drop(content);
        self.make_item(at)
    }

    #[inline(never)]
    fn get_number(&self, at: usize) -> Res<Option<Obj>> {
        (self.number(at))
            .map(|bits| scalars::from_bits(self.gil(), self.member.kind, bits))
            .transpose()
    }

    /// The string, bytes or message at a position that exists.
    #[inline(never)]
    fn make_item(&self, at: usize) -> Res<Option<Obj>> {
        let Content { items, input } = &mut *self.content.borrow_mut();
        let Items::Words(words) = items else {
            unreachable!("the list holds words")
        };
        if let Item::Lazy(input, span) = words[at].get(input) {
            let word = self.make(input, span)?;
            if input.is_read_afresh(span.len()) && !self.member.kind.is_message() {
                return Ok(word.object());
            }
            words[at] = self.own(word);
        }
        Ok(words[at].object())
    }
}

/// For a walk along a list that is at the first of `rest`: asks early for what a later item holds.
/// A second walk of a graph that outgrows the processor's caches takes 44% longer without it.
#[inline(always)]
pub fn look_ahead(rest: &[Word]) {
    if rest.len() > 6 {
        rest[2].prefetch_fields();
    }
}

fn fixed_batches<const N: usize>(
    data: &[u8],
    read: impl Fn([u8; N]) -> u64,
    mut sink: impl FnMut(&[u64]),
) {
    let mut batch = [0; 256];
    for items in data.as_chunks().0.chunks(batch.len()) {
        batch
            .iter_mut()
            .zip(items)
            .for_each(|(bits, &item)| *bits = read(item));
        sink(&batch[..items.len()]);
    }
}
