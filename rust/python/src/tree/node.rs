//! Expanding, reading and changing one message. Nothing here runs Python code.

use tfwire_core::decode::{Found, Known, Level, Sketch, Valid, is_wide, runs};
use tfwire_core::wire::{Cursor, Value};

use super::list::{Items, List};
use super::map::Map;
use super::scalars;
use crate::ffi::{BoundField, Class, Held, Input, Node, Obj, Res, Role, Span, State, View, Word};

/// A class, and an input in whose parts with no oddity a tag says all about its record.
#[derive(Clone, Copy)]
struct Plain<'a>(&'a Class, Valid<'a>);

impl<'a> Known<'a> for Plain<'a> {
    type Field = &'a BoundField;

    #[inline(always)]
    fn by_tag(self, tag: u32) -> Option<(&'a BoundField, bool)> {
        let member = self.0.by_tag(tag)?;
        Some((member, matches!(member.role, Role::List | Role::Map)))
    }

    #[inline(always)]
    fn value(self, _: &BoundField, tag: u32, cursor: &mut Cursor<'a>) -> Option<Value<'a>> {
        #[inline(never)]
        fn group<'a>(valid: Valid<'a>, mut cursor: Cursor<'a>) -> (&'a [u8], usize) {
            (valid.group(&mut cursor), cursor.pos())
        }
        if tag & 7 != 3 {
            return Some(cursor.value(tag));
        }
        let (content, end) = group(self.1, *cursor);
        cursor.skip(end - cursor.pos());
        Some(Value::Group(content))
    }

    #[inline(always)]
    fn read_extension(
        self,
        cursor: &mut Cursor<'a>,
    ) -> Option<((&'a BoundField, bool), Value<'a>)> {
        let (Self(class, valid), tag) = (self, cursor.tag());
        let field = class
            .table()
            .extendable
            .then(|| class.table().field_for(tag, valid.report.extensions))??;
        let member = class.member(field);
        Some(((member, field.repeated), self.value(member, tag, cursor)?))
    }
}

impl Node {
    /// The message for a span.
    #[inline(never)]
    pub fn from_span(class: &Class, input: &Input, span: Span) -> Res<Self> {
        let node = Self::new(class)?;
        node.expand(class, input, span)?;
        Ok(node)
    }

    /// The message whose field was given once or several times. Several parts are normalised into
    /// one, so that all below them is again a single span.
    #[inline(always)]
    pub fn from_parts(class: &Class, input: &Input, parts: &[&[u8]]) -> Res<Self> {
        if let [part] = parts {
            return Self::from_span(class, input, input.span_of(part));
        }
        let merged = input.rewrite(class.table(), parts, true)?;
        Self::from_span(class, &merged, merged.whole())
    }

    /// Makes a blank message stand for a span. If it has a parent, that is dirty already.
    #[inline(never)]
    pub fn adopt(&self, input: &Input, span: Span) -> Res {
        self.state().set(State::Clean);
        self.expand(self.class(), input, span)
    }

    #[inline(always)]
    fn expand(&self, class: &Class, input: &Input, span: Span) -> Res {
        self.span().set(span);
        if span.len() == 0 {
            return Ok(());
        }
        self.set_input(Some(input.clone()));
        let part = input.part(span);
        if !input.valid().is_normal(part) {
            return self.expand_odd(class, input, part);
        }
        // With no oddity there is nothing for the walker to decide.
        let mut fields = runs(Plain(class, input.valid()), part);
        #[expect(
            clippy::while_let_on_iterator,
            reason = "the call through `&mut` is not inlined"
        )]
        while let Some(run) = fields.next() {
            let member = run.field;
            let word = match member.role {
                Role::SlotScalar => {
                    Word::scalar(scalars::from_wire(class.gil(), member.kind, run.first)?)
                }
                _ => self.lazy(member, input.span_of(run.records))?,
            };
            self.put_first(class, member, word);
        }
        self.unknown_in_span().set(!fields.unknown().is_empty());
        Ok(())
    }

    #[inline(always)]
    fn expand_odd(&self, class: &Class, input: &Input, part: &[u8]) -> Res {
        match is_wide(class.table()) {
            false => self.expand_by_sketch::<1>(class, input, part),
            true => self.expand_by_sketch::<4>(class, input, part),
        }
    }

    #[inline(never)]
    fn expand_by_sketch<const WORDS: usize>(
        &self,
        class: &Class,
        input: &Input,
        part: &[u8],
    ) -> Res {
        let mut sketch = Sketch::<WORDS>::new(part);
        if !sketch.read(input.valid(), class.table()) {
            return self.expand_by_walker(class, input, part);
        }
        self.unknown_in_span()
            .set(sketch.unknown().next().is_some());
        for (records, _) in sketch.fields() {
            let mut cursor = Cursor::new(records);
            let tag = cursor.tag();
            let member = class.by_tag(tag).expect("a sketch knows its fields");
            let word = match member.role {
                Role::SlotScalar => Word::scalar(scalars::from_wire(
                    class.gil(),
                    member.kind,
                    cursor.value(tag),
                )?),
                _ => self.lazy(member, input.span_of(records))?,
            };
            self.put_first(class, member, word);
        }
        Ok(())
    }

    #[inline(never)]
    fn expand_by_walker(&self, class: &Class, input: &Input, part: &[u8]) -> Res {
        let mut level = Level::new(input.valid(), class.table());
        level.read(&[part]);
        self.set_scattered(level.is_scattered());
        level.unsort_extensions();
        self.unknown_in_span().set(!level.unknown().is_empty());
        for found in level.fields() {
            let member = class.member(found.field);
            let word = match member.role {
                // As in upb, even an empty list takes its place in the order of extensions.
                Role::List if member.slot().is_none() && !found.is_set() => {
                    Word::child(&List::expand(member, input.clone(), found)?)
                }
                _ if !found.is_set() => continue,
                Role::SlotScalar => {
                    Word::scalar(scalars::from_wire(class.gil(), member.kind, found.value())?)
                }
                _ => self.lazy(member, input.span_of(found.records()))?,
            };
            self.put_first(class, member, word);
        }
        Ok(())
    }

    #[inline(always)]
    fn lazy(&self, member: &BoundField, span: Span) -> Res<Word> {
        #[cold]
        fn at_once(node: &Node, member: &BoundField, span: Span) -> Res<Word> {
            node.make(member, span)
        }
        Word::lazy(span).map_or_else(|| at_once(self, member, span), Ok)
    }

    /// The object for a field whose records lie in `span` of the input.
    #[inline(always)]
    fn make(&self, member: &BoundField, span: Span) -> Res<Word> {
        let input = self.input().expect("a span has an input");
        let (valid, of) = (input.valid(), self.class().table());
        valid.with_field(
            of,
            member.field(),
            input.part(span),
            #[inline(always)]
            |found| Self::word_for(member, &input, found),
        )
    }

    #[inline(always)]
    pub(super) fn word_for(member: &BoundField, input: &Input, found: Found<'_, '_>) -> Res<Word> {
        Ok(match member.role {
            Role::List => Word::child(&List::expand(member, input.clone(), found)?),
            Role::Map => Word::child(&Map::expand(member, input, found)?),
            Role::Message => Word::child(
                &found.with_parts(|parts| Self::from_parts(member.child(), input, parts))?,
            ),
            _ => Word::scalar(scalars::from_wire(
                member.gil(),
                member.kind,
                found.value(),
            )?),
        })
    }

    /// The value of a field: its object, its default, or a stub.
    #[inline(always)]
    pub fn read(&self, member: &BoundField) -> Res<Obj> {
        match self.peek(member) {
            Held::Object(object) => Ok(object),
            Held::Lazy(span) => self.fill(member, Some(span)),
            Held::Empty if matches!(member.role, Role::SlotScalar | Role::LazyScalar) => {
                Ok(member.default.clone())
            }
            Held::Empty => self.fill(member, None),
        }
    }

    /// As `read`, for a message, list or map.
    pub fn child<T: View + Clone>(&self, member: &BoundField) -> Res<T> {
        T::require(&self.read(member)?).cloned()
    }

    #[inline(never)]
    fn fill(&self, member: &BoundField, span: Option<Span>) -> Res<Obj> {
        let word = match (span, member.role) {
            (Some(_), _) if self.is_scattered() => {
                self.gather()?;
                return self.read(member);
            }
            (Some(span), _) => self.make(member, span)?,
            (None, Role::List) => Word::child(&List::holding(member, None, Items::Stub)?),
            (None, Role::Map) => Word::child(&Map::stub(member)?),
            (None, _) => {
                let stub = Self::new(member.child())?;
                stub.state().set(State::Stub);
                stub.oneof()
                    .set(member.field().oneof.map_or(0, |oneof| oneof + 1));
                Word::child(&stub)
            }
        };
        let object = word.object().expect("the word is an object");
        let is_read_afresh = |span: Span| {
            self.input()
                .is_some_and(|input| input.is_read_afresh(span.len()))
        };
        if member.role != Role::LazyScalar || !span.is_some_and(is_read_afresh) {
            self.put(member, word);
        }
        Ok(object)
    }

    /// Whether the field is set. A stub is not, nor is an empty list or map.
    #[inline(always)]
    pub fn has(&self, member: &BoundField) -> bool {
        if matches!(member.role, Role::SlotScalar | Role::LazyScalar) {
            return self.holds(member);
        }
        match self.peek(member) {
            Held::Empty => false,
            Held::Lazy(_) => true,
            Held::Object(object) => match member.role {
                Role::List => List::cast(&object).is_some_and(|list| !list.is_empty()),
                Role::Map => Map::cast(&object).is_some_and(|map| !map.is_empty()),
                _ => Self::cast(&object).is_some_and(|child| child.state().get() != State::Stub),
            },
        }
    }

    /// The fields that are set, and then the extensions.
    #[inline(always)]
    pub fn present(&self) -> impl Iterator<Item = &BoundField> {
        let (mut members, mut extensions) = (self.members(), 0..);
        std::iter::from_fn(
            #[inline(always)]
            move || loop {
                let member = (members.next()).or_else(|| self.extension_at(extensions.next()?))?;
                if self.has(member) {
                    return Some(member);
                }
            },
        )
    }

    /// Whether it holds nothing at all, not even a stub.
    pub fn is_blank(&self) -> bool {
        self.members().next().is_none()
            && self.extension_at(0).is_none()
            && !self.unknown_in_span().get()
            && self.with_unknown(<[u8]>::is_empty)
    }

    /// Marks it and its ancestors as changed, and makes the stubs among them present. Every write
    /// begins here.
    ///
    /// ```python
    /// shape = attr.shape    # a stub; attr still holds, say, `i`
    /// shape.dim.add()       # shape is set in attr, which clears `i` from their oneof
    /// ```
    #[inline(always)]
    pub fn touch(&self) {
        if self.state().get() != State::Dirty {
            self.touch_path();
        }
    }

    fn touch_path(&self) {
        self.climb(|node, owner| {
            if let (Some(owner), State::Stub) = (owner, node.state().get()) {
                if let oneof @ 1.. = node.oneof().take() {
                    owner.clear_oneof(usize::from(oneof) - 1);
                }
                owner.note_set(node);
            }
            node.state().set(State::Dirty);
            owner.is_some_and(|owner| owner.state().get() != State::Dirty)
        });
    }

    /// The member of a oneof that is set.
    #[inline]
    pub fn which(&self, oneof: usize) -> Option<&BoundField> {
        let in_oneof = |member: &&BoundField| member.field().oneof == Some(oneof as u16);
        self.members()
            .filter(in_oneof)
            .find(|member| self.has(member))
    }

    #[inline]
    pub fn clear_oneof(&self, oneof: usize) {
        if let Some(member) = self.which(oneof) {
            self.remove(member);
        }
    }

    /// Stores a scalar. Without presence, to store zero is to clear.
    #[inline(always)]
    pub fn store(&self, member: &BoundField, value: Obj, is_zero: bool) {
        self.touch();
        if let Some(oneof) = member.field().oneof {
            self.clear_oneof(oneof.into());
        }
        if is_zero && !member.field().presence {
            self.remove(member);
        } else {
            self.put(member, Word::scalar(value));
        }
    }

    /// Empties it. Whoever holds its old children keeps them, detached.
    pub fn clear(&self) {
        self.clear_but(|_| false);
    }

    /// Empties it, but for the messages, lists and maps for which `keep` holds.
    #[inline]
    pub fn clear_but(&self, keep: impl Fn(&Obj) -> bool) {
        self.touch();
        let clear = |member: &BoundField| {
            let is_scalar = matches!(member.role, Role::SlotScalar | Role::LazyScalar);
            if is_scalar || !matches!(self.peek(member), Held::Object(object) if keep(&object)) {
                self.remove(member);
            }
        };
        self.members().for_each(clear);
        if self.has_extra() {
            self.extensions().into_iter().for_each(clear);
        }
        self.discard_unknown();
        self.set_input(None);
        self.span().take();
    }

    /// The span that it still stands for, unless it is dirty or empty.
    #[inline(always)]
    pub fn unchanged_bytes(&self) -> Option<(Input, Span)> {
        let span = self.span().get();
        (self.state().get() == State::Clean && span.len() > 0)
            .then(|| (self.input().expect("a span has an input"), span))
    }

    /// As `unchanged_bytes`, if they are in normal form.
    #[inline(always)]
    pub fn normal_bytes(&self) -> Option<(Input, Span)> {
        (self.unchanged_bytes()).filter(|(input, span)| input.valid().is_normal(input.part(*span)))
    }
}
