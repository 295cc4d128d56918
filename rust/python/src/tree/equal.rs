//! Equality of messages, lists and maps. Where both sides are still bytes, the core decides.

use tfwire_core::encode::{self, Order, at_a_glance, field_equal, unknown_equal};
use tfwire_core::schema::Kind;
use tfwire_core::stack::descend_at;

use super::list::{Items, List};
use super::map::Map;
use super::scalars;
use crate::ffi::{BoundField, Class, Held, Input, Item, Node, Obj, Res, Role, Span, State, View};

/// The core reads a whole level before it compares any of it. Past this many bytes it is better to
/// use the fields that a message has already found, and to stop at the first that differs.
const LONG: usize = 1024;

/// Both messages are of one class.
pub fn equal(a: &Node, b: &Node, depth: usize) -> Res<bool> {
    if a.is(b) {
        return Ok(true);
    }
    match (a.unchanged_bytes(), b.unchanged_bytes()) {
        (Some(left), Some(right)) => {
            unchanged([a, b], (&left.0, left.1), (&right.0, right.1), depth)
        }
        _ => descend_at(depth, || fields(a, b, depth + 1)),
    }
}

/// Two messages that took a whole walk to prove equal are next compared by their deterministic bytes,
/// which they then keep.
fn unchanged(both: [&Node; 2], a: (&Input, Span), b: (&Input, Span), depth: usize) -> Res<bool> {
    let (left, right) = ((a.0.valid(), a.0.part(a.1)), (b.0.valid(), b.0.part(b.1)));
    if let Some(verdict) = at_a_glance(left, right, depth) {
        return Ok(verdict);
    }
    let longer = a.1.len().max(b.1.len());
    let remembers = depth == 0 && longer <= 1 << 30;
    let bytes = |node| Ok(super::encode::encode(node, Order::Deterministic)?.0);
    let was_before = |node: &&Node| node.has_extra() && node.rewritten().was_before;
    if remembers && both.iter().all(was_before) && *bytes(both[0])? == *bytes(both[1])? {
        return Ok(true);
    }
    let are_equal = match longer {
        ..=LONG => spans(both[0].class(), a, b, depth),
        _ => descend_at(depth, || fields(both[0], both[1], depth + 1))?,
    };
    if remembers && are_equal {
        both.iter()
            .for_each(|node| node.rewritten().was_before = true);
    }
    Ok(are_equal)
}

fn fields(a: &Node, b: &Node, depth: usize) -> Res<bool> {
    if !a.holds_same_fields(b) && !have_same_fields(a, b) {
        return Ok(false);
    }
    a.gather()?;
    b.gather()?;
    for member in a.members() {
        if !field(a, b, member, depth)? {
            return Ok(false);
        }
    }
    let has_more = |node: &Node| node.has_extra() || node.unknown_in_span().get();
    match has_more(a) || has_more(b) {
        true => extensions_and_unknown(a, b, depth),
        false => Ok(true),
    }
}

#[inline(never)]
fn have_same_fields(a: &Node, b: &Node) -> bool {
    a.present().all(|member| b.has(member)) && b.present().all(|member| a.has(member))
}

#[inline(never)]
fn extensions_and_unknown(a: &Node, b: &Node, depth: usize) -> Res<bool> {
    for member in a.extensions() {
        if !field(a, b, member, depth)? {
            return Ok(false);
        }
    }
    Ok(a.with_unknown(|left| b.with_unknown(|right| unknown_equal(left, right))))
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

/// Either message may hold a stub or an empty list for the field, or nothing.
#[inline(always)]
fn field(a: &Node, b: &Node, member: &BoundField, depth: usize) -> Res<bool> {
    match (a.peek(member), b.peek(member)) {
        (Held::Object(left), Held::Object(right)) => objects(member, &left, &right, depth),
        (left, right) => unread_field((a, left), (b, right), member, depth),
    }
}

#[inline(never)]
fn unread_field(
    (a, left): (&Node, Held),
    (b, right): (&Node, Held),
    member: &BoundField,
    depth: usize,
) -> Res<bool> {
    let verdict = match (left, right) {
        (Held::Lazy(left), Held::Lazy(right)) => lazy_fields((a, left), (b, right), member, depth),
        _ => match (a.has(member), b.has(member)) {
            (true, true) => None,
            (left, right) => Some(left == right),
        },
    };
    verdict.map_or_else(
        || objects(member, &a.read(member)?, &b.read(member)?, depth),
        Ok,
    )
}

#[inline(always)]
fn objects(member: &BoundField, a: &Obj, b: &Obj, depth: usize) -> Res<bool> {
    match member.role {
        Role::SlotScalar | Role::LazyScalar => Ok(a.is(b) || scalars_equal(member.kind, a, b)),
        Role::List => lists(List::require(a)?, List::require(b)?, depth),
        Role::Map => maps(Map::require(a)?, Map::require(b)?, depth),
        Role::Message => {
            let (a, b) = (Node::require(a)?, Node::require(b)?);
            match [a, b].map(|node| node.state().get() == State::Stub) {
                [false, false] => equal(a, b, depth),
                [left, right] => Ok(left == right),
            }
        }
    }
}

/// Nothing if one is long and the other much shorter. Then they had better be read, so that the
/// next comparison finds the lengths of lists at once.
#[inline(never)]
fn lazy_fields(
    a: (&Node, Span),
    b: (&Node, Span),
    member: &BoundField,
    depth: usize,
) -> Option<bool> {
    let (x, y) = (a.0.input()?, b.0.input()?);
    let (left, right) = ((x.valid(), x.part(a.1)), (y.valid(), y.part(b.1)));
    let (shorter, longer) = (a.1.len().min(b.1.len()), a.1.len().max(b.1.len()));
    at_a_glance(left, right, depth).or_else(|| {
        (longer <= LONG || longer / 4 <= shorter)
            .then(|| field_equal(a.0.class().table(), member.field(), left, right, depth))
    })
}

#[inline(always)]
fn values(member: &BoundField, a: &Obj, b: &Obj, depth: usize) -> Res<bool> {
    if a.is(b) {
        return Ok(true);
    }
    if member.kind.is_message() {
        return equal(Node::require(a)?, Node::require(b)?, depth);
    }
    Ok(scalars_equal(member.kind, a, b))
}

#[inline(always)]
fn scalars_equal(kind: Kind, a: &Obj, b: &Obj) -> bool {
    match kind {
        Kind::String | Kind::Bytes => {
            scalars::to_wire(Kind::String, a).bytes() == scalars::to_wire(Kind::String, b).bytes()
        }
        _ => scalars::to_wire(kind, a).number() == scalars::to_wire(kind, b).number(),
    }
}

/// Two items of lists or values of maps, if their bytes can decide. It makes and changes nothing,
/// so it may be called while their holders are borrowed.
#[inline(always)]
fn items(member: &BoundField, a: Item<'_>, b: Item<'_>, depth: usize) -> Option<bool> {
    match (a, b, member.class()) {
        (Item::Object(_), Item::Object(_), Some(_)) => None,
        (Item::Object(a), Item::Object(b), None) => {
            Some(a.is(&b) || scalars_equal(member.kind, &a, &b))
        }
        (Item::Lazy(x, in_x), Item::Lazy(y, in_y), class) => Some(match class {
            Some(class) => spans(class, (x, in_x), (y, in_y), depth),
            None => x.part(in_x) == y.part(in_y),
        }),
        (Item::Lazy(x, in_x), Item::Object(other), class)
        | (Item::Object(other), Item::Lazy(x, in_x), class) => match class {
            Some(class) => (Node::cast(&other)?.unchanged_bytes())
                .map(|(y, in_y)| spans(class, (x, in_x), (&y, in_y), depth)),
            None => Some(scalars::to_wire(member.kind, &other).bytes() == x.part(in_x)),
        },
    }
}

#[inline(never)]
fn lists(a: &List, b: &List, depth: usize) -> Res<bool> {
    if a.is_empty() || b.is_empty() {
        return Ok(a.is_empty() == b.is_empty());
    }
    if a.member.kind.is_number() {
        return Ok(numbers(a, b));
    }
    if a.len() != b.len() {
        return Ok(false);
    }
    if !a.member.kind.is_message() {
        return Ok(strings(a, b));
    }
    for at in 0..a.len() {
        let (left, right) = (a.content(), b.content());
        let (Items::Words(first), Items::Words(second)) = (&left.items, &right.items) else {
            unreachable!("the lists hold words")
        };
        let (first, second) = (first[at].get(&left.input), second[at].get(&right.input));
        let verdict = items(&a.member, first, second, depth);
        drop((left, right));
        let made = |list: &List| Ok(list.get(at)?.expect("the position exists"));
        if !verdict.map_or_else(|| values(&a.member, &made(a)?, &made(b)?, depth), Ok)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The lists hold as many strings or bytes as each other, and at least one.
fn strings(a: &List, b: &List) -> bool {
    #[inline(always)]
    fn payload<'a>(item: &'a Item<'_>) -> &'a [u8] {
        match item {
            Item::Lazy(input, span) => input.part(*span),
            Item::Object(object) => scalars::to_wire(Kind::String, object).bytes(),
        }
    }
    let (left, right) = (a.content(), b.content());
    let (Items::Words(first), Items::Words(second)) = (&left.items, &right.items) else {
        unreachable!("the lists hold words")
    };
    (first.iter().zip(second))
        .all(|(x, y)| payload(&x.get(&left.input)) == payload(&y.get(&right.input)))
}

fn numbers(a: &List, b: &List) -> bool {
    let (left, right) = (a.content(), b.content());
    let (mut rest, packed) = match (&left.items, &right.items) {
        (Items::Numbers(first), Items::Numbers(second)) => return first == second,
        // A list stays packed only if it is in normal form.
        (&Items::Packed(x), &Items::Packed(y)) => return left.bytes(x) == right.bytes(y),
        (Items::Numbers(numbers), _) => (&numbers[..], b),
        (_, Items::Numbers(numbers)) => (&numbers[..], a),
        _ => unreachable!("the lists hold numbers"),
    };
    let mut is_equal = rest.len() == packed.count_numbers();
    if is_equal {
        packed.each_batch(|batch| is_equal &= rest.split_off(..batch.len()) == Some(batch));
    }
    is_equal
}

#[inline(never)]
fn maps(a: &Map, b: &Map, depth: usize) -> Res<bool> {
    if a.len() != b.len() {
        return Ok(false);
    }
    let (key, value) = a.member.entry();
    for at in 0..a.len() {
        // Most maps that are equal were filled in the same order.
        let (ours, theirs) = (a.key(at), b.key(at));
        let is_in_place = ours.is(&theirs) || scalars_equal(key.kind, &ours, &theirs);
        let Some(other) = is_in_place.then_some(at).or_else(|| b.find(&ours)) else {
            return Ok(false);
        };
        let (left, right) = (a.content(), b.content());
        let first = left.entries[at].value.get(&left.input);
        let second = right.entries[other].value.get(&right.input);
        let verdict = items(value, first, second, depth);
        drop((left, right));
        if !verdict.map_or_else(|| values(value, &a.value(at)?, &b.value(other)?, depth), Ok)? {
            return Ok(false);
        }
    }
    Ok(true)
}
