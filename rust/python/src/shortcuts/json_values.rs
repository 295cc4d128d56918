//! The methods that let `google.protobuf.Struct` act as a dict and `ListValue` as a list.

use smallvec::SmallVec;
use tfwire_core::schema::Kind;

use super::{Methods, Outcome, done, positional};
use crate::ffi::{Args, BoundField, Class, ClassInfo, Form, Node, Obj, Res, Role, View, Word};
use crate::tree::copy::copy_from;
use crate::tree::list::List;
use crate::tree::map::Map;

/// Python's methods take values that nest more deeply, and watch the stack.
const MOST_LEVELS: usize = 24;

// The tags of the fields of a Value.
const NULL: u32 = 0x08;
const NUMBER: u32 = 0x11;
const STRING: u32 = 0x1a;
const BOOL: u32 = 0x20;
const OBJECT: u32 = 0x2a;
const ARRAY: u32 = 0x32;

pub static STRUCT: Methods = methods! { c"tfwire.protobuf._well_known.struct":
    [c"Struct", c"__getitem__"], c"__getitem__($self, /, key)\n--\n\n", get_item;
    [c"Struct", c"__setitem__"], c"__setitem__($self, /, key, value)\n--\n\n", set_item;
    [c"Struct", c"__contains__"], c"__contains__($self, key, /)\n--\n\n", contains;
    [c"Struct", c"__len__"], c"__len__($self, /)\n--\n\n", |node, args| len(args, entries(node)?.map(|map| map.len()));
    [c"Struct", c"items"], c"items($self, /)\n--\n\n", |node, args| each(node, args, Obj::pair);
    [c"Struct", c"values"], c"values($self, /)\n--\n\n", |node, args| each(node, args, |_, value| Ok(value));
    [c"Struct", c"update"], c"update($self, /, dictionary)\n--\n\nSets each key to None, a bool, a number, a str, or a list or dict of these.", update;
};

pub static LIST_VALUE: Methods = methods! { c"tfwire.protobuf._well_known.struct":
    [c"ListValue", c"__getitem__"], c"__getitem__($self, /, index)\n--\n\n", element;
    [c"ListValue", c"__len__"], c"__len__($self, /)\n--\n\n", |node, args| len(args, elements(node)?.map(|list| list.len()));
    [c"ListValue", c"append"], c"append($self, /, value)\n--\n\n", append;
    [c"ListValue", c"extend"], c"extend($self, /, elem_seq)\n--\n\nAppends each of None, a bool, a number, a str, or a list or dict of these.", extend;
};

/// The one field of a type that has this form.
#[inline(always)]
fn only_field(node: &Node, form: Form, role: Role) -> Option<&BoundField> {
    let class = node.class();
    class
        .members()
        .first()
        .filter(|member| class.form == form && member.role == role)
}

fn entries(node: &Node) -> Res<Option<Map>> {
    let member = only_field(node, Form::Struct, Role::Map);
    let member = member.filter(|member| member.entry().0.kind == Kind::String);
    member.map(|member| node.child(member)).transpose()
}

fn elements(node: &Node) -> Res<Option<List>> {
    let member = only_field(node, Form::ListValue, Role::List);
    member.map(|member| node.child(member)).transpose()
}

/// What a Value holds.
fn read(value: &Obj) -> Outcome {
    let value = Node::require(value)?;
    match or_defer!(value.which(0)) {
        member if member.tag == NULL => done(value),
        member => value.read(member).map(Some),
    }
}

/// `item` as a new Value.
fn make(class: &Class, item: &Obj, depth: usize) -> Res<Option<Node>> {
    let (gil, value) = (item.gil(), Node::new(class)?);
    let member = |tag| ClassInfo::by_tag(class, tag).filter(|_| depth < MOST_LEVELS);
    let (tag, scalar) = if item.exact_text().is_some() {
        (STRING, item.clone())
    } else if item.as_float().is_some() {
        (NUMBER, item.clone())
    } else if let Some(Ok(whole)) = item.as_int().map(i64::try_from) {
        (NUMBER, Obj::float(gil, whole as f64)?)
    } else if item.as_bool().is_some() {
        (BOOL, item.clone())
    } else if item.is_none() {
        (NULL, Obj::int(gil, 0)?)
    } else {
        let tag = if item.is_exact_dict() { OBJECT } else { ARRAY };
        let child = value.child::<Node>(or_defer!(member(tag)))?;
        child.touch();
        let filled = match tag {
            OBJECT => put_all(&child, item.dict_items(), depth + 1)?,
            _ => push_all(&child, or_defer!(item.sequence_items()), depth + 1)?,
        };
        return Ok(filled.map(|_| value));
    };
    value.store(or_defer!(member(tag)), scalar, false);
    Ok(Some(value))
}

/// Sets all of these keys of a Struct, or none.
fn put_all(node: &Node, items: impl Iterator<Item = (Obj, Obj)>, depth: usize) -> Outcome {
    let map = or_defer!(entries(node)?);
    let mut made = SmallVec::<[_; 8]>::new();
    for (key, item) in items {
        or_defer!(key.exact_text());
        made.push((
            key,
            or_defer!(make(map.member.entry().1.child(), &item, depth)?),
        ));
    }
    for (key, value) in made {
        match map.find(&key) {
            Some(at) => overwrite(Node::require(&map.value(at)?)?, &value)?,
            None => map.push(key, Word::child(&value)),
        }
    }
    done(node)
}

/// As in google's runtime, a Struct or ListValue that was read earlier shows the new content.
fn overwrite(old: &Node, new: &Node) -> Res {
    match new.which(0).filter(|member| member.role == Role::Message) {
        Some(member) => copy_from(&old.child(member)?, &new.child(member)?),
        None => copy_from(old, new),
    }
}

/// Appends all of these to a ListValue, or none.
fn push_all(node: &Node, items: impl Iterator<Item = Obj>, depth: usize) -> Outcome {
    let list = or_defer!(elements(node)?);
    let mut made = SmallVec::<[_; 8]>::new();
    for item in items {
        made.push(or_defer!(make(list.member.child(), &item, depth)?));
    }
    for value in &made {
        list.touch();
        list.push_message(value);
    }
    done(node)
}

fn len(args: Args<'_>, len: Option<usize>) -> Outcome {
    let ([], len) = or_defer!(positional(args).zip(len));
    Obj::uint(args.gil, len as u64).map(Some)
}

fn get_item(node: &Node, args: Args<'_>) -> Outcome {
    let ([key], map) = or_defer!(positional(args).zip(entries(node)?));
    read(&map.value(or_defer!(key.exact_text().and_then(|_| map.find(key))))?)
}

fn contains(node: &Node, args: Args<'_>) -> Outcome {
    let ([key], map) = or_defer!(positional(args).zip(entries(node)?));
    Ok(key
        .exact_text()
        .map(|_| Obj::bool(args.gil, map.find(key).is_some())))
}

fn set_item(node: &Node, args: Args<'_>) -> Outcome {
    let [key, item] = or_defer!(positional(args));
    put_all(node, [(key.clone(), item.clone())].into_iter(), 0)
}

fn update(node: &Node, args: Args<'_>) -> Outcome {
    let [dict] = or_defer!(positional(args).filter(|[dict]| dict.is_exact_dict()));
    put_all(node, dict.dict_items(), 0)
}

/// A list of what `join` makes of each key and value.
fn each(node: &Node, args: Args<'_>, join: fn(Obj, Obj) -> Res<Obj>) -> Outcome {
    let ([], map) = or_defer!(positional(args).zip(entries(node)?));
    // All values first: making a tuple can start the collector, and so run Python code.
    let mut pairs = Vec::with_capacity(map.len());
    for at in 0..map.len() {
        pairs.push((map.key(at), or_defer!(read(&map.value(at)?)?)));
    }
    let joined = pairs.into_iter().map(|(key, value)| join(key, value));
    Obj::list(args.gil, joined.collect::<Res<Vec<_>>>()?.into_iter()).map(Some)
}

fn element(node: &Node, args: Args<'_>) -> Outcome {
    let ([index], list) = or_defer!(positional(args).zip(elements(node)?));
    let at = or_defer!(index.as_int());
    let at = or_defer!(usize::try_from(if at < 0 { at + list.len() as i128 } else { at }).ok());
    read(&or_defer!(list.get(at)?))
}

fn append(node: &Node, args: Args<'_>) -> Outcome {
    let [item] = or_defer!(positional(args));
    push_all(node, [item.clone()].into_iter(), 0)
}

fn extend(node: &Node, args: Args<'_>) -> Outcome {
    let [items] = or_defer!(positional(args));
    push_all(node, or_defer!(items.sequence_items()), 0)
}
