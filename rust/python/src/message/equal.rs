//! Equality: presence counts, floats compare by their bits, and so do unknown fields.
//!
//! Equal bytes prove two parts equal without expanding them. Unequal bytes prove nothing of
//! messages, whose maps may be in another order.

use tfwire_core::encode::unknown_equal;
use tfwire_core::stack::descend_at;

use crate::container::{Items, List, Map};
use crate::convert;
use crate::ffi::{Held, Node, Obj, Res, View};
use crate::model::{Member, Role};

/// Both messages are of one class.
pub fn equal(a: &Node, b: &Node, depth: usize) -> Res<bool> {
    if a.is(b) {
        return Ok(true);
    }
    if let (Some((left, in_left)), Some((right, in_right))) = (a.plain(), b.plain())
        && left[in_left.range()] == right[in_right.range()]
    {
        return Ok(true);
    }
    if a.present().count() != b.present().count() {
        return Ok(false);
    }
    for member in a.present() {
        if !b.has(member) || !descend_at(depth, || field(a, b, member, depth + 1))? {
            return Ok(false);
        }
    }
    Ok(a.with_unknown(|left| b.with_unknown(|right| unknown_equal(left, right))))
}

fn field(a: &Node, b: &Node, member: &'static Member, depth: usize) -> Res<bool> {
    if let (Held::Lazy(in_left), Held::Lazy(in_right)) = (a.peek(member), b.peek(member))
        && let (Some(left), Some(right)) = (a.input(), b.input())
    {
        let same = left[in_left.range()] == right[in_right.range()];
        if same || !member.kind.is_message() {
            return Ok(same);
        }
    }
    match member.role {
        Role::List => lists(&a.child(member)?, &b.child(member)?, depth),
        Role::Map => maps(&a.child(member)?, &b.child(member)?, depth),
        _ => values(member, &a.read(member)?, &b.read(member)?, depth),
    }
}

fn values(member: &Member, a: &Obj, b: &Obj, depth: usize) -> Res<bool> {
    if member.kind.is_message() {
        return equal(Node::require(a)?, Node::require(b)?, depth);
    }
    Ok(convert::to_wire(member.kind, a) == convert::to_wire(member.kind, b))
}

fn lists(a: &List, b: &List, depth: usize) -> Res<bool> {
    if a.len() != b.len() {
        return Ok(false);
    }
    for at in 0..a.len() {
        match (&a.content().items, &b.content().items) {
            (Items::Numbers(left), Items::Numbers(right)) => return Ok(left == right),
            (Items::Words(left), Items::Words(right)) => {
                if let (Err(in_left), Err(in_right)) = (left[at].get(), right[at].get())
                    && a.content().bytes(in_left) == b.content().bytes(in_right)
                {
                    continue;
                }
            }
            _ => {}
        }
        if let (Some(left), Some(right)) = (a.get(at)?, b.get(at)?)
            && !values(a.member, &left, &right, depth)?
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
