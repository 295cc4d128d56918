//! Assignments and constructors' arguments. All of this may run Python code.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::accept;
use super::build::{Todo, build, build_json, has_children};
use super::{list_methods, map_methods};
use crate::ffi::{
    Args, BoundField, Class, Exc, Form, Gil, Named, Node, Obj, Res, Role, View, fail, recurse,
};
use crate::tree::copy::{copy, copy_from, merge_from, within_reach};
use crate::tree::list::List;
use crate::tree::map::Map;

/// `value` as a message of this class.
#[inline(always)]
pub fn require_class<'a>(class: &Class, value: &'a Obj) -> Res<Cow<'a, Node>> {
    match Node::cast(value) {
        Some(node) if std::ptr::eq(node.class(), class) => within_reach(node),
        _ => refuse_class(class, value),
    }
}

#[cold]
fn refuse_class<T>(class: &Class, value: &Obj) -> Res<T> {
    let arguments = [
        Obj::str(class.gil(), &class.table().full_name)?,
        value.clone(),
    ];
    let error = Obj::import(
        class.gil(),
        c"tfwire._runtime.shared.misread",
        c"wrong_class",
    )?
    .call(&arguments)?;
    Err(error.raise())
}

/// `node.name = value`, or with no value `del node.name`.
#[inline(always)]
pub fn set_attribute(node: &Node, name: &Obj, value: Option<&Obj>) -> Res {
    match (node.class().find(name)?, value) {
        (Some(Named::Field(member)), Some(value)) => assign(node, member, value),
        (found, _) => refuse_attribute(node, name, matches!(found, Some(Named::Field(_)))),
    }
}

#[cold]
fn refuse_attribute(node: &Node, name: &Obj, is_field: bool) -> Res {
    let (class, name) = (&node.class().table().full_name, name.repr()?);
    match is_field {
        true => fail(
            node.gil(),
            Exc::Attribute,
            format!("a field cannot be deleted; use ClearField({name})"),
        ),
        false => fail(
            node.gil(),
            Exc::Attribute,
            format!("Protocol message {class} has no {name} field."),
        ),
    }
}

/// As in upb, an assignment that fails still makes the message present.
#[inline(always)]
pub fn assign(node: &Node, member: &BoundField, value: &Obj) -> Res {
    if !matches!(member.role, Role::SlotScalar | Role::LazyScalar) {
        return assign_composite(node, member, value);
    }
    let (stored, is_zero) = accept::scalar(member.field(), value).inspect_err(|_| node.touch())?;
    node.store(member, stored, is_zero);
    Ok(())
}

#[cold]
fn assign_composite(node: &Node, member: &BoundField, value: &Obj) -> Res {
    node.touch();
    if member.role == Role::Message
        && let Some(convert) = converter(member.child())?
    {
        return convert.call(&[node.read(member)?, value.clone()]).map(drop);
    }
    let kind = if member.field().repeated {
        "map, or repeated"
    } else {
        "message"
    };
    let error = if member.field().is_extension {
        Exc::Type
    } else {
        Exc::Attribute
    };
    fail(
        node.gil(),
        error,
        format!(
            "Assignment not allowed to {kind} field \"{}\" in protocol message object.",
            member.field().name
        ),
    )
}

/// The method by which a well-known type makes itself from another object, such as a datetime.
fn converter(class: &Class) -> Res<Option<Obj>> {
    class
        .object()
        .attr(c"_internal_assign")
        .map(Some)
        .or_else(|error| error.catch(&[Exc::Attribute]).map(|()| None))
}

#[inline(always)]
pub fn init(node: &Node, args: Args<'_>) -> Res {
    if !args.positional.is_empty() {
        return no_positional(node.gil());
    }
    if args.keywords().next().is_none() {
        return Ok(());
    }
    init_keywords(node, args)
}

fn init_keywords(node: &Node, args: Args<'_>) -> Res {
    let is_nested = |(name, value): (&Obj, &Obj)| {
        (value.is_exact_dict() || value.sequence_item(0).is_some())
            && matches!(node.class().find_known(name), Some(Named::Field(member)) if has_children(member, value))
    };
    let owned = args
        .keywords()
        .map(|(name, value)| (name.clone(), value.clone()));
    let mut done = 0;
    if args.keywords().any(is_nested) {
        let todo;
        (done, todo) = build(node, owned)?;
        finish(node, todo)?;
    }
    (args.keywords().skip(done)).try_for_each(|(name, value)| init_field(node, name, value))
}

/// Does what the builder left.
fn finish(node: &Node, todo: Vec<Todo<'_>>) -> Res {
    todo.into_iter().try_for_each(|todo| match todo {
        Todo::Fields(dict, done) => init_rest(node, &dict, done),
        Todo::Fill(value) => fill(node, &value),
        Todo::Inside(member, at, todo) => {
            let child = match member.role {
                Role::List => node.child::<List>(member)?.get(at)?,
                Role::Map => {
                    let map = node.child::<Map>(member)?;
                    (at < map.len()).then(|| map.value(at)).transpose()?
                }
                _ => node.has(member).then(|| node.read(member)).transpose()?,
            };
            // A later member of its oneof has taken its place, but its mistakes still count.
            let class = if member.role == Role::Map {
                member.entry().1
            } else {
                member
            }
            .child();
            let child =
                child.map_or_else(|| Node::new(class), |child| Node::require(&child).cloned())?;
            recurse(node.gil(), || finish(&child, todo))
        }
    })
}

/// `__init__`, when it is called by name.
pub fn init_from_dict(object: &Obj, positional: &Obj, keywords: Option<&Obj>) -> Res {
    let Some(node) = Node::cast(object) else {
        return Ok(()); // a program's own class that derives from `Message`
    };
    if !positional.tuple_items().is_empty() {
        return no_positional(node.gil());
    }
    keywords.map_or(Ok(()), |keywords| init_fields(node, keywords))
}

#[cold]
fn no_positional(gil: Gil) -> Res {
    fail(
        gil,
        Exc::Type,
        "a message takes its fields as keyword arguments only",
    )
}

fn init_fields(node: &Node, dict: &Obj) -> Res {
    recurse(node.gil(), || {
        let mut done = 0;
        if dict.is_exact_dict() && node.is_blank() {
            let todo;
            (done, todo) = build(node, dict.dict_items())?;
            finish(node, todo)?;
        }
        init_rest(node, dict, done)
    })
}

/// Sets the fields of a dict, past the first `done`.
fn init_rest(node: &Node, dict: &Obj, done: usize) -> Res {
    if done == usize::MAX {
        return Ok(());
    }
    (dict.dict_items().skip(done)).try_for_each(|(name, value)| init_field(node, &name, &value))
}

fn init_field(node: &Node, name: &Obj, value: &Obj) -> Res {
    let Named::Field(member) = node.class().require(name)? else {
        return node.class().no_field(name);
    };
    match member.role {
        _ if value.is_none() => Ok(()),
        Role::SlotScalar | Role::LazyScalar => assign(node, member, value),
        Role::Message => fill(&node.child(member)?, value),
        Role::List => {
            let list = node.child::<List>(member)?;
            let Some(class) = member.class() else {
                return list_methods::extend(&list, value);
            };
            list.touch();
            // All first, since `value` may be this very list.
            let mut children = SmallVec::<[_; 8]>::new();
            value.for_each(|item| {
                children.push(match Node::cast(&item) {
                    Some(_) => copy(&*require_class(class, &item)?)?,
                    None => {
                        Node::new(class).and_then(|child| fill(&child, &item).map(|()| child))?
                    }
                });
                Ok(())
            })?;
            children.iter().for_each(|child| list.push_message(child));
            Ok(())
        }
        Role::Map => {
            let map = node.child::<Map>(member)?;
            map.touch();
            let set = |key: &Obj, item: &Obj| match member.entry().1.role {
                Role::Message => {
                    let child = map_methods::item(&map, key)?;
                    let child = Node::require(&child)?;
                    // As in upb, a dict gives fields, even those of a Struct, and a message
                    // replaces the value of a key that came before, such as "k" before b"k".
                    match Node::cast(item) {
                        Some(_) => copy_from(child, &*require_class(child.class(), item)?),
                        None if item.is_dict() => init_fields(child, item),
                        None => fill(child, item),
                    }
                }
                _ => map_methods::set_item(&map, key, Some(item)),
            };
            if value.is_dict() {
                value
                    .dict_items()
                    .try_for_each(|(key, item)| set(&key, &item))
            } else if member.entry().1.role == Role::Message {
                value.for_each(|key| set(&key, &value.item(&key)?))
            } else {
                Obj::from(map.clone())
                    .attr(c"update")?
                    .call(std::slice::from_ref(value))
                    .map(drop)
            }
        }
    }
}

/// Gives a new child the content that a constructor's argument describes.
fn fill(child: &Node, value: &Obj) -> Res {
    child.touch();
    let class = child.class();
    if value.is_dict() && class.form != Form::Struct {
        return init_fields(child, value);
    }
    if class.form != Form::Fields && child.is_blank() && build_json(child, value)? {
        return Ok(());
    }
    let convert = match Node::cast(value) {
        Some(given) if class.form != Form::ListValue || given.class().form != Form::Struct => None,
        _ => converter(class)?,
    };
    let Some(convert) = convert else {
        return merge_from(child, &*require_class(class, value)?);
    };
    let Err(error) = convert.call(&[child.clone().into(), value.clone()]) else {
        return Ok(());
    };
    // A dict that is not JSON may give the Struct's own field: {"fields": {"a": Value()}}.
    match &value.dict_items().take(2).collect::<Vec<_>>()[..] {
        [(key, _)] if key.is_exact_str() && key.text()? == Some(b"fields") => {
            error.catch(&[Exc::Value])?
        }
        _ => return Err(error),
    }
    child.clear();
    init_fields(child, value)
}
