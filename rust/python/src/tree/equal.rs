//! Equality of messages, lists and maps. Where both sides are still bytes, the core decides.

use tfwire_core::encode::{self, Order, field_equal, unknown_equal};
use tfwire_core::stack::descend_at;

use super::list::{Items, List};
use super::map::Map;
use super::scalars;
use crate::ffi::{BoundField, Class, Held, Input, Item, Node, Obj, Res, Role, Span, View};

/// Both messages are of one class.
pub fn equal(a: &Node, b: &Node, depth: usize) -> Res<bool> {
    if a.is(b) {
        return Ok(true);
    }
    if let (Some(left), Some(right)) = (a.unchanged_bytes(), b.unchanged_bytes()) {
        return unchanged([a, b], (&left.0, left.1), (&right.0, right.1), depth);
    }
    if a.present().count() != b.present().count() {
        return Ok(false);
    }
    a.gather()?;
    b.gather()?;
    for member in a.present() {
        if !b.has(member) || !descend_at(depth, || field(a, b, member, depth + 1))? {
            return Ok(false);
        }
    }
    Ok(a.with_unknown(|left| b.with_unknown(|right| unknown_equal(left, right))))
}

/// Two messages that took a whole walk to prove equal are next compared by their deterministic bytes,
/// which they then keep.
fn unchanged(both: [&Node; 2], a: (&Input, Span), b: (&Input, Span), depth: usize) -> Res<bool> {
    if depth > 0 || a.1.len().max(b.1.len()) > 1 << 30 {
        return Ok(spans(both[0].class(), a, b, depth));
    }
    if a.0.part(a.1) == b.0.part(b.1) {
        return Ok(true);
    }
    let bytes = |node| Ok(super::encode::encode(node, Order::Deterministic)?.0);
    let was_before = |node: &&Node| node.has_extra() && node.rewritten().was_before;
    if both.iter().all(was_before) && *bytes(both[0])? == *bytes(both[1])? {
        return Ok(true);
    }
    let are_equal = spans(both[0].class(), a, b, depth);
    if are_equal {
        both.iter()
            .for_each(|node| node.rewritten().was_before = true);
    }
    Ok(are_equal)
}

fn spans(class: &Class, a: (&Input, Span), b: (&Input, Span), depth: usize) -> bool {
    let (left, right) = ([a.0.part(a.1)], [b.0.part(b.1)]);
    encode::equal(
        class.table(),
        (a.0.valid(), &left),
        (b.0.valid(), &right),
        depth,
    )
}

fn field(a: &Node, b: &Node, member: &BoundField, depth: usize) -> Res<bool> {
    if let (Held::Lazy(in_left), Held::Lazy(in_right)) = (a.peek(member), b.peek(member))
        && let (Some(left), Some(right)) = (a.input(), b.input())
    {
        let (left, right) = (
            (left.valid(), left.part(in_left)),
            (right.valid(), right.part(in_right)),
        );
        return Ok(field_equal(
            a.class().table(),
            member.field(),
            left,
            right,
            depth,
        ));
    }
    match member.role {
        Role::List => lists(&a.child(member)?, &b.child(member)?, depth),
        Role::Map => maps(&a.child(member)?, &b.child(member)?, depth),
        _ => values(member, &a.read(member)?, &b.read(member)?, depth),
    }
}

fn values(member: &BoundField, a: &Obj, b: &Obj, depth: usize) -> Res<bool> {
    if member.kind.is_message() {
        return equal(Node::require(a)?, Node::require(b)?, depth);
    }
    Ok(scalars::to_wire(member.kind, a) == scalars::to_wire(member.kind, b))
}

fn lists(a: &List, b: &List, depth: usize) -> Res<bool> {
    if a.len() != b.len() {
        return Ok(false);
    }
    for at in 0..a.len() {
        let (left, right) = (a.content(), b.content());
        match (&left.items, &right.items) {
            (Items::Numbers(left), Items::Numbers(right)) => return Ok(left == right),
            (Items::Words(first), Items::Words(second)) => {
                if let (Item::Lazy(x, in_x), Item::Lazy(y, in_y)) =
                    (first[at].get(&left.input), second[at].get(&right.input))
                {
                    let (x, y) = ((x, in_x), (y, in_y));
                    match a.member.class() {
                        Some(class) if spans(class, x, y, depth) => continue,
                        None if x.0.part(x.1) == y.0.part(y.1) => continue,
                        _ => return Ok(false),
                    }
                }
            }
            _ => {}
        }
        drop((left, right));
        if let (Some(left), Some(right)) = (a.get(at)?, b.get(at)?)
            && !values(&a.member, &left, &right, depth)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn maps(a: &Map, b: &Map, depth: usize) -> Res<bool> {
    if a.len() != b.len() {
        return Ok(false);
    }
    for at in 0..a.len() {
        let Some(other) = b.find(&a.key(at)) else {
            return Ok(false);
        };
        if !values(a.member.entry().1, &a.value(at)?, &b.value(other)?, depth)? {
            return Ok(false);
        }
    }
    Ok(true)
}
