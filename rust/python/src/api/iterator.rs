//! Iterators over lists and maps.

use std::cell::Cell;

use super::containers::spec;
use crate::ffi::{Exc, Gil, Instance, Kinds, Method, Obj, Payload, Res, fail};
use crate::tree::list::List;
use crate::tree::map::Map;

/// The position of an iterator that has ended, and stays ended if more is added.
const ENDED: usize = usize::MAX;

pub fn define_types(gil: Gil) -> Res {
    let of_list = spec(gil, "RepeatedIterator").next(next_item);
    let copy = Method::no_args(c"__copy__", |it: &Instance<ListIterator>| {
        from_place(&it.list, it.at.get())
    });
    Instance::<ListIterator>::define(0, of_list.methods([&copy]))?;
    Instance::<MapIterator>::define(0, spec(gil, "MapIterator").next(next_entry)).map(drop)
}

struct ListIterator {
    list: List,
    at: Cell<usize>,
}

impl Payload for ListIterator {
    #[inline(always)]
    fn kinds() -> &'static Kinds<Self> {
        static KINDS: Kinds<ListIterator> = Kinds::new();
        &KINDS
    }
}

pub fn over_list(list: &List) -> Res<Obj> {
    from_place(list, 0)
}

#[inline(always)]
fn from_place(list: &List, at: usize) -> Res<Obj> {
    Instance::new(
        list.gil(),
        0,
        ListIterator {
            list: list.clone(),
            at: Cell::new(at),
        },
    )
    .map(Obj::from)
}

#[inline(always)]
fn next_item(iterator: &Instance<ListIterator>) -> Res<Option<Obj>> {
    let at = iterator.at.get();
    let item = iterator.list.get(at)?;
    iterator.at.set(if item.is_some() { at + 1 } else { ENDED });
    Ok(item)
}

#[derive(Clone, Copy)]
pub enum Part {
    Key,
    Value,
    Item,
}

struct MapIterator {
    map: Map,
    at: Cell<usize>,
    version: u64,
    part: Part,
}

impl Payload for MapIterator {
    #[inline(always)]
    fn kinds() -> &'static Kinds<Self> {
        static KINDS: Kinds<MapIterator> = Kinds::new();
        &KINDS
    }
}

#[inline(always)]
pub fn over_map(map: &Map, part: Part) -> Res<Obj> {
    let version = map.content().version.max(1);
    Instance::new(
        map.gil(),
        0,
        MapIterator {
            map: map.clone(),
            at: Cell::new(0),
            version,
            part,
        },
    )
    .map(Obj::from)
}

#[inline(always)]
fn next_entry(iterator: &Instance<MapIterator>) -> Res<Option<Obj>> {
    let (map, at) = (&iterator.map, iterator.at.get());
    if map.content().version.max(1) != iterator.version && at != ENDED {
        return fail(
            iterator.gil(),
            Exc::Runtime,
            "the map's keys changed during iteration",
        );
    }
    if at >= map.len() {
        iterator.at.set(ENDED);
        return Ok(None);
    }
    iterator.at.set(at + 1);
    map.latest.set(at);
    Ok(Some(match iterator.part {
        Part::Key => map.key(at),
        Part::Value => map.value(at)?,
        Part::Item => Obj::pair(map.key(at), map.value(at)?)?,
    }))
}
