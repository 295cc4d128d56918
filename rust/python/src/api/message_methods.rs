//! The Python methods of messages.

use std::sync::LazyLock;

use smallvec::SmallVec;
use std::sync::atomic::{AtomicUsize, Ordering};

use tfwire_core::decode::DEFAULT_MAX_DEPTH;

use super::assign::{init_from_dict, require_class, set_attribute};
use crate::ffi::{
    Args, BoundField, Class, Exc, Family, Gil, Input, Lock, Method, Named, Node, Obj, Res,
    TypeSpec, View, fail,
};
use crate::tree::encode::{Order, encode, size};
use crate::tree::errors::encode_error;
use crate::tree::merge::merge;
use crate::tree::{copy, equal, unknown};

/// Each class gets its own copy of these, since CPython only specialises a call to a C method that
/// the receiver's exact type defines.
pub static HOT_METHODS: LazyLock<[Method; 6]> = LazyLock::new(|| {
    [
        Method::any_args(c"FromString($type, serialized, /, *, max_depth=100)\n--\n\nParses a new message.", from_string).on_class(),
        Method::any_args(c"SerializeToString($self, /, deterministic=None)\n--\n\nThe wire bytes. Required fields must be set.", serialize),
        Method::one_arg(c"CopyFrom($self, other, /)\n--\n\nReplaces the content with a copy of another message's.", |node: &Node, other| {
            copy::copy_from(node, &*require_class(node.class(), other)?).map(|()| Obj::none(node.gil()))
        }),
        Method::one_arg(c"HasField($self, name, /)\n--\n\nWhether a field with presence, or a oneof, is set.", |node: &Node, name| Ok(Obj::bool(node.gil(), has_field(node, name)?))),
        Method::one_arg(c"WhichOneof($self, name, /)\n--\n\nThe name of the oneof's field that is set, or None.", which_oneof),
        Method::no_args(c"ListFields($self, /)\n--\n\nThe descriptor and value of each field that is set, by number.", list_fields),
    ]
});

/// `Message`, and the base of message classes that derives from it.
pub fn base_specs(gil: Gil) -> (TypeSpec, TypeSpec) {
    let others = [
        Method::any_args(c"ParseFromString($self, serialized, /, *, max_depth=100)\n--\n\nReplaces the content, or leaves it alone and raises DecodeError.", |node, args| parse(node, args, Node::clear)),
        Method::any_args(c"MergeFromString($self, serialized, /, *, max_depth=100)\n--\n\nMerges all of the data, or none of it and raises DecodeError.", |node, args| parse(node, args, |_| {})),
        Method::any_args(c"SerializePartialToString($self, /, deterministic=None)\n--\n\nThe wire bytes, even if required fields are missing.", |node, args| Ok(encode(node, order(args)?)?.0.into())),
        Method::no_args(c"ByteSize($self, /)\n--\n\nThe length of the wire bytes.", |node: &Node| Obj::uint(node.gil(), size(node)? as u64)),
        Method::one_arg(c"MergeFrom($self, other, /)\n--\n\nMerges in a copy of another message.", |node: &Node, other| {
            copy::merge_from(node, &*require_class(node.class(), other)?).map(|()| Obj::none(node.gil()))
        }),
        Method::no_args(c"Clear($self, /)\n--\n\nUnsets every field.", |node: &Node| {
            node.clear();
            Ok(Obj::none(node.gil()))
        }),
        Method::one_arg(c"ClearField($self, name, /)\n--\n\nUnsets a field or a oneof.", clear_field),
        Method::no_args(c"SetInParent($self, /)\n--\n\nMakes this message present in its parent.", |node: &Node| {
            node.touch();
            Ok(Obj::none(node.gil()))
        }),
        Method::no_args(c"DiscardUnknownFields($self, /)\n--\n\nDrops unknown fields at every depth.", |node: &Node| unknown::discard_unknown_fields(node).map(|()| Obj::none(node.gil()))),
        Method::any_args(c"__deepcopy__($self, /, memo=None)\n--\n\n", |node, _| deep_copy(node)),
    ];
    let message = TypeSpec::new(gil, "tfwire.protobuf.message.Message")
        .methods(HOT_METHODS.iter().chain(&others))
        .init(init_from_dict)
        .contains(has_field)
        .equality(|node: &Node, other| {
            let other = Node::cast(other).filter(|other| std::ptr::eq(other.class(), node.class()));
            other
                .map(|other| equal::equal(node, &*copy::within_reach(other)?, 0))
                .transpose()
        });
    let concrete = TypeSpec::new(gil, "tfwire.protobuf.message._ConcreteMessage");
    (message, concrete.set_attr(set_attribute))
}

/// The limit where a call gives none. google's `SetAllowOversizeProtos` changes it.
pub static DEFAULT_DEPTH: AtomicUsize = AtomicUsize::new(DEFAULT_MAX_DEPTH);

#[inline(always)]
fn input(class: &Class, args: Args<'_>) -> Res<Input> {
    let [Some(data), max_depth] = args.bind(["serialized", "max_depth"], 1, 1)? else {
        unreachable!()
    };
    let max_depth = match max_depth.map(Obj::index).transpose()? {
        None => DEFAULT_DEPTH.load(Ordering::Relaxed),
        Some(..0) => return fail(class.gil(), Exc::Value, "max_depth must not be negative"),
        Some(depth) => usize::try_from(depth).unwrap_or(usize::MAX),
    };
    match data.frozen_bytes()? {
        Some(bytes) => Input::validate(class.table(), bytes, max_depth),
        None => fail(
            class.gil(),
            Exc::Type,
            format!(
                "expected bytes, bytearray or memoryview, not {}",
                data.type_name()
            ),
        ),
    }
}

fn from_string(class: &Obj, args: Args<'_>) -> Res<Obj> {
    let class = Class::require(class)?;
    if Family::is_patched(class) {
        let made = class.object().call(&[])?;
        let node = Node::require(&made)?;
        return node
            .lock()
            .hold(|| parse(node, args, |_| {}))
            .map(|_| made.clone());
    }
    let input = input(class, args)?;
    Node::from_span(class, &input, input.whole()).map(Obj::from)
}

#[inline(always)]
fn parse(node: &Node, args: Args<'_>, prepare: impl FnOnce(&Node)) -> Res<Obj> {
    let input = input(node.class(), args)?;
    prepare(node);
    merge(node, &input, input.whole())?;
    Obj::uint(node.gil(), input.bytes.len() as u64)
}

/// The copy has a lock of its own, so that threads which copy one template do not share its lock.
fn deep_copy(node: &Node) -> Res<Obj> {
    let copied = copy::copy(node)?;
    Lock::fresh().hold(|| Ok(copy::within_reach(&copied)?.into_owned().into()))
}

#[inline(always)]
fn order(args: Args<'_>) -> Res<Order> {
    let [deterministic] = args.bind(["deterministic"], 0, 1)?;
    Ok(if deterministic.map_or(Ok(false), Obj::is_true)? {
        Order::Deterministic
    } else {
        Order::Any
    })
}

fn serialize(node: &Node, args: Args<'_>) -> Res<Obj> {
    match encode(node, order(args)?)? {
        (bytes, true) => Ok(bytes.into()),
        _ => missing_fields(node),
    }
}

#[cold]
fn missing_fields(node: &Node) -> Res<Obj> {
    let find = Family::get(node.gil())
        .message
        .attr(c"FindInitializationErrors")?;
    let missing = Obj::str(node.gil(), ",")?
        .attr(c"join")?
        .call(&[find.call(&[node.clone().into()])?])?;
    let missing = String::from_utf8_lossy(missing.text()?.unwrap_or_default());
    encode_error(
        node.gil(),
        &format!(
            "Message {} is missing required fields: {missing}",
            node.class().table().full_name
        ),
    )
}

#[inline(always)]
fn has_field(node: &Node, name: &Obj) -> Res<bool> {
    match node.class().require(name)? {
        Named::Oneof(oneof) => Ok(node.which(oneof).is_some()),
        Named::Field(member) if member.field().presence => Ok(node.has(member)),
        Named::Field(member) => {
            let class = &node.class().table().full_name;
            fail(
                node.gil(),
                Exc::Value,
                format!(
                    "Field {class}.{} does not have presence.",
                    member.field().name
                ),
            )
        }
    }
}

fn which_oneof(node: &Node, name: &Obj) -> Res<Obj> {
    let Some(Named::Oneof(oneof)) = node.class().find(name)? else {
        let class = &node.class().table().full_name;
        return fail(
            node.gil(),
            Exc::Value,
            format!("Protocol message {class} has no oneof {}.", name.repr()?),
        );
    };
    Ok(node
        .which(oneof)
        .map_or_else(|| Obj::none(node.gil()), |member| member.name.clone()))
}

fn clear_field(node: &Node, name: &Obj) -> Res<Obj> {
    let named = node.class().require(name);
    node.touch();
    match named? {
        Named::Oneof(oneof) => node.clear_oneof(oneof),
        Named::Field(member) => node.remove(member),
    }
    Ok(Obj::none(node.gil()))
}

fn list_fields(node: &Node) -> Res<Obj> {
    let pair = |member: &BoundField, value| Obj::pair(member.descriptor.clone(), value);
    let mut members = node.members();
    // Most messages have one field or none.
    if let (first, None, false) = (members.next(), members.next(), node.has_extra()) {
        return match first.filter(|member| node.has(member)) {
            Some(member) => Obj::list(node.gil(), [pair(member, node.read(member)?)?].into_iter()),
            None => Obj::list(node.gil(), [].into_iter()),
        };
    }
    // All values first: making a tuple can start the collector, and so run Python code.
    let mut fields = SmallVec::<[_; 16]>::new();
    for member in node.members() {
        if node.has(member) {
            fields.push((member, node.read(member)?));
        }
    }
    if node.has_extra() {
        for member in node.extensions() {
            if node.has(member) {
                fields.push((member, node.read(member)?));
            }
        }
        fields.sort_by_key(|(member, _)| member.field().number);
    }
    for (member, value) in &mut fields {
        *value = pair(member, value.clone())?;
    }
    Obj::list(node.gil(), fields.iter().map(|(_, pair)| pair.clone()))
}
