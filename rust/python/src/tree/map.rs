//! The storage of a map. Nothing here runs Python code.
//!
//! A word that enters a map never leaves it, but to be dropped: only this module can move one.
#![allow(unsafe_code)]

use std::cell::{Cell, Ref, RefCell};
use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;
use smallvec::SmallVec;
use tfwire_core::decode::{self, Found};
use tfwire_core::schema::Kind;

use super::scalars;
use crate::ffi::{
    BoundField, Input, Instance, Item, Kinds, Linked, Node, Obj, OwnedField, Payload, Res, View,
    Word,
};

/// Up to this many entries are searched in turn. Most maps are smaller, and are never hashed.
const MOST_UNINDEXED: usize = 8;

pub type Map = Instance<MapData>;

pub struct MapData {
    pub member: OwnedField,
    content: RefCell<Content>,
    /// The position that an iterator gave last. `for key in map: map[key]` then needs no index.
    pub latest: Cell<usize>,
}

#[derive(Default)]
pub struct Content {
    /// The bytes that lazy values refer to.
    pub input: Option<Input>,
    /// In order of insertion, but that a removal moves the last entry into the gap.
    pub entries: SmallVec<[Entry; 3]>,
    index: Option<Box<Index>>,
    /// Changes when a key is added or removed. Zero while the map is a stub: made by reading a
    /// field that is not set, and never written since.
    pub version: u64,
}

pub struct Entry {
    pub key: Obj,
    /// Only a message, or a long value in a mapped file, can be lazy. The span is its payload.
    pub value: Word,
}

/// Positions in `entries`. The hash is keyed, so no input can make its keys collide.
#[derive(Default)]
struct Index {
    positions: HashTable<usize>,
    hasher: RandomState,
}

impl Payload for MapData {
    #[inline(always)]
    fn kinds() -> &'static Kinds<Self> {
        static KINDS: Kinds<MapData> = Kinds::new();
        &KINDS
    }
}

fn hash(hasher: &RandomState, kind: Kind, key: &Obj) -> u64 {
    let key = scalars::to_wire(kind, key);
    if kind == Kind::String {
        hasher.hash_one(key.bytes())
    } else {
        hasher.hash_one(key.number())
    }
}

impl Index {
    fn add(&mut self, kind: Kind, entries: &[Entry], at: usize) {
        let hash = |&at: &usize| hash(&self.hasher, kind, &entries[at].key);
        self.positions.insert_unique(hash(&at), at, hash);
    }

    fn forget(&mut self, kind: Kind, entries: &[Entry], at: usize) {
        let found = self
            .positions
            .find_entry(hash(&self.hasher, kind, &entries[at].key), |&other| {
                other == at
            });
        found.expect("every entry is indexed").remove();
    }
}

impl Map {
    #[inline(always)]
    pub fn stub(member: &BoundField) -> Res<Self> {
        let of_messages = member.entry().1.kind.is_message();
        Self::new(
            member.gil(),
            of_messages.into(),
            MapData {
                member: member.into(),
                content: RefCell::default(),
                latest: Cell::new(0),
            },
        )
    }

    /// The map for what the walker found in `input`.
    #[inline(always)]
    pub fn expand(member: &BoundField, input: &Input, found: Found<'_, '_>) -> Res<Self> {
        let map = Self::stub(member)?;
        let mut content = map.content.borrow_mut();
        found.try_each_entry(
            #[inline(always)]
            |entry| {
                let entry = map.make_entry(input, entry, &mut content.input)?;
                content.entries.push(Entry {
                    value: map.own(entry.value),
                    ..entry
                });
                Ok(())
            },
        )?;
        content.version = 1;
        drop(content);
        Ok(map)
    }

    /// Sets the keys that the walker found in `input`.
    pub fn merge(&self, input: &Input, found: Found<'_, '_>) -> Res {
        found.try_each_entry(|entry| {
            let entry = self.make_entry(input, entry, &mut self.content.borrow_mut().input)?;
            self.insert(entry.key, entry.value);
            Ok(())
        })
    }

    #[inline(always)]
    fn make_entry(
        &self,
        input: &Input,
        entry: &decode::Entry<'_>,
        own: &mut Option<Input>,
    ) -> Res<Entry> {
        let (key, value) = self.member.entry();
        let value = match value.class() {
            None if input.is_read_afresh(entry.value.bytes().len()) => {
                Word::item_of(input, input.span_of(entry.value.bytes()), own)?
            }
            None => Word::scalar(scalars::from_wire(input.gil(), value.kind, entry.value)?),
            Some(class) => entry.with_parts(
                #[inline(always)]
                |parts| match parts {
                    [part] => Word::item_of(input, input.span_of(part), own),
                    _ => Ok(Word::child(&Node::from_parts(class, input, parts)?)),
                },
            )?,
        };
        let key = scalars::from_wire(input.gil(), key.kind, entry.key)?;
        Ok(Entry { key, value })
    }

    /// For a word that is about to be stored here.
    #[inline(always)]
    fn own(&self, word: Word) -> Word {
        // SAFETY: each caller stores it in this map, and no method hands one out.
        unsafe { self.attach(word) }
    }

    #[inline(always)]
    pub fn content(&self) -> Ref<'_, Content> {
        self.content.borrow()
    }

    pub fn set_input(&self, input: Option<Input>) {
        self.content.borrow_mut().input = input;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.content().entries.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_stub(&self) -> bool {
        self.content().version == 0
    }

    /// Marks the message that holds it as changed. Every write begins here.
    #[inline(always)]
    pub fn touch(&self) {
        self.with_owner(Node::touch);
        let version = &mut self.content.borrow_mut().version;
        *version = (*version).max(1);
    }

    /// The position of a key, which is an object as the key field stores it.
    #[inline(always)]
    pub fn find(&self, key: &Obj) -> Option<usize> {
        // Keys from iteration, and most from the string cache, are the very same objects.
        let is_same = |entry: &Entry| entry.key.is(key);
        match &self.content().entries[..] {
            [] => return None,
            few if few.len() <= MOST_UNINDEXED => {
                if let Some(at) = few.iter().position(is_same) {
                    return Some(at);
                }
            }
            many if many.get(self.latest.get()).is_some_and(is_same) => {
                return Some(self.latest.get());
            }
            _ => {}
        }
        self.find_equal(key)
    }

    #[inline(never)]
    fn find_equal(&self, key: &Obj) -> Option<usize> {
        let kind = self.member.entry().0.kind;
        let wanted = scalars::to_wire(kind, key);
        let matches =
            |entry: &Entry| entry.key.is(key) || scalars::to_wire(kind, &entry.key) == wanted;
        let Content { entries, index, .. } = &mut *self.content.borrow_mut();
        if entries.len() <= MOST_UNINDEXED {
            return entries.iter().position(matches);
        }
        let index = index.get_or_insert_with(|| {
            let mut index = Box::new(Index {
                positions: HashTable::with_capacity(entries.len()),
                ..Index::default()
            });
            (0..entries.len()).for_each(|at| index.add(kind, entries, at));
            index
        });
        index
            .positions
            .find(hash(&index.hasher, kind, key), |&at| matches(&entries[at]))
            .copied()
    }

    pub fn key(&self, at: usize) -> Obj {
        self.content().entries[at].key.clone()
    }

    #[inline(always)]
    pub fn value(&self, at: usize) -> Res<Obj> {
        let cached = self.content().entries[at].value.object();
        cached.map_or_else(|| self.make_value(at), Ok)
    }

    #[inline(never)]
    fn make_value(&self, at: usize) -> Res<Obj> {
        let Content { input, entries, .. } = &mut *self.content.borrow_mut();
        let value = self.member.entry().1;
        let child = match (entries[at].value.get(input), value.class()) {
            (Item::Lazy(input, span), Some(class)) => Node::from_span(class, input, span)?,
            (item, _) => return scalars::from_item(value.kind, item),
        };
        entries[at].value = self.own(Word::child(&child));
        Ok(child.into())
    }

    /// The word for a scalar, or for a message that has no parent.
    #[inline(always)]
    pub fn word(value: Obj) -> Word {
        match Node::cast(&value) {
            Some(child) => Word::child(child),
            None => Word::scalar(value),
        }
    }

    /// Adds a key that is not there.
    #[inline(always)]
    pub fn push(&self, key: Obj, value: Word) {
        self.touch();
        let Content {
            entries,
            index,
            version,
            ..
        } = &mut *self.content.borrow_mut();
        entries.push(Entry {
            key,
            value: self.own(value),
        });
        *version += 1;
        if let Some(index) = index {
            index.add(self.member.entry().0.kind, entries, entries.len() - 1);
        }
    }

    pub fn insert(&self, key: Obj, value: Word) {
        let Some(at) = self.find(&key) else {
            return self.push(key, value);
        };
        self.touch();
        self.content.borrow_mut().entries[at].value = self.own(value);
    }

    pub fn remove(&self, at: usize) {
        self.touch();
        let kind = self.member.entry().0.kind;
        let Content {
            entries,
            index,
            version,
            ..
        } = &mut *self.content.borrow_mut();
        let last = entries.len() - 1;
        *version += 1;
        let Some(index) = index else {
            return drop(entries.swap_remove(at));
        };
        index.forget(kind, entries, last);
        if at != last {
            index.forget(kind, entries, at);
        }
        entries.swap_remove(at);
        if at != last {
            index.add(kind, entries, at);
        }
    }

    pub fn clear(&self) {
        self.touch();
        let version = self.content().version + u64::from(!self.is_empty());
        self.content.replace(Content {
            version,
            ..Content::default()
        });
    }
}
