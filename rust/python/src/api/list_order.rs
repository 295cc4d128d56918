//! Searching, comparing and sorting lists. `==` and a sort's key may run Python code, which may
//! change the list, so each step looks at it afresh.

use hashbrown::HashMap;
use tfwire_core::schema::Kind;

use super::accept;
use super::list_methods::{slice, to_word};
use crate::ffi::{Args, Exc, Item, Obj, Res, View, Word, fail};
use crate::tree::list::{Items, List, Target};
use crate::tree::scalars::widen;

/// `list[at] == value` for the usual exact types, with no object made for the item.
#[inline(always)]
fn quickly_equal(list: &List, at: usize, value: &Obj) -> Option<bool> {
    let kind = list.member.kind;
    if kind.is_number() {
        let bits = list.number(at)?;
        return Some(match kind {
            Kind::Double => f64::from_bits(bits) == value.as_float()?,
            Kind::Float => widen(bits as u32) == value.as_float()?,
            Kind::Bool => (bits != 0) == value.as_bool()?,
            Kind::UInt64 | Kind::Fixed64 => i128::from(bits) == value.as_int()?,
            _ => i128::from(kind.signed(bits)) == value.as_int()?,
        });
    }
    let wanted = match kind {
        Kind::String => value.exact_text()?,
        Kind::Bytes => value.as_exact_bytes()?,
        _ => return None,
    };
    let content = list.content();
    let Items::Words(words) = &content.items else {
        return None;
    };
    Some(match words.get(at)?.get(&content.input) {
        Item::Lazy(input, span) => input.part(span) == wanted,
        Item::Object(item) => item.is(value) || item.exact_text().or(item.as_bytes())? == wanted,
    })
}

/// `list[at] == value`, or nothing past the end.
#[inline(always)]
fn item_equals(list: &List, at: usize, value: &Obj) -> Res<Option<bool>> {
    match quickly_equal(list, at, value) {
        Some(equal) => Ok(Some(equal)),
        None => list.get(at)?.map(|item| item.equals(value)).transpose(),
    }
}

/// The position of the first item that equals `value`.
pub fn find(list: &List, value: &Obj) -> Res<Option<usize>> {
    let mut at = 0;
    while let Some(equal) = item_equals(list, at, value)? {
        if equal {
            return Ok(Some(at));
        }
        at += 1;
    }
    Ok(None)
}

/// Nothing unless `other` is a `list` or a repeated field. As in upb, a NaN equals nothing.
pub fn equals(list: &List, other: &Obj) -> Res<Option<bool>> {
    if !other.is_list() && List::cast(other).is_none() {
        return Ok(None);
    }
    if other.length()? != list.len() {
        return Ok(Some(false));
    }
    let other = match other.sequence_items() {
        Some(_) => other.clone(),
        None => other.to_list()?,
    };
    for (at, value) in other.sequence_items().into_iter().flatten().enumerate() {
        if item_equals(list, at, &value)? != Some(true) {
            return Ok(Some(false));
        }
    }
    Ok(Some(true))
}

/// Has `list.sort` sort the items, so that its rules hold, and then takes over their order.
pub fn sort(list: &List, args: Args<'_>) -> Res<Obj> {
    let [key, reverse] = args.bind(["key", "reverse"], 0, 0)?;
    let (none, len) = (Obj::none(list.gil()), list.len());
    if len == 0 {
        return Ok(none);
    }
    let items = slice(list, 0..len)?;
    match key.or(reverse) {
        Some(_) => drop(args.pass_to(&items.attr(c"sort")?)?),
        None => items.sort()?,
    }
    let sorted = items.sequence_items().into_iter().flatten();
    let field = list.member.field();
    let outcome = if field.kind.is_message() {
        let mut places = HashMap::with_capacity(len);
        for at in 0..list.len() {
            places.extend(list.get(at)?.map(|item| (item.address(), at)));
        }
        let order: Option<Vec<_>> = sorted.map(|item| places.remove(&item.address())).collect();
        (order.filter(|_| places.is_empty())).map(|order| list.reorder(&order))
    } else if field.kind.is_number() {
        let new: Res<_> = sorted.map(|item| accept::number(field, &item)).collect();
        list.replace_numbers(Target::All, new?)
    } else {
        // A string that is not UTF-8 was read as `bytes`, which an assignment would refuse.
        let new = sorted.map(|item| match item.as_exact_bytes() {
            Some(_) => Ok(Word::scalar(item)),
            None => to_word(list, &item),
        });
        list.replace_words(Target::All, new.collect::<Res<_>>()?)
    };
    match outcome {
        Some(()) => Ok(none),
        None => fail(list.gil(), Exc::Value, "list modified during sort"),
    }
}
