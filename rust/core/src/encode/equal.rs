//! Equality of valid bytes: presence counts, and floats compare by their bits.
//!
//! Equal bytes prove two parts equal. Unequal bytes prove little.

use smallvec::SmallVec;

use crate::decode::{Entries, Entry, Found, Level, Sketch, Valid, hash_key};
use crate::schema::{Field, MessageType};
use crate::stack::{descend, descend_at};
use crate::wire::{Cursor, Reader, Value};

/// Below this depth, long parts are not compared as bytes first: each level that tries reads again
/// what the level above it read.
const MOST_TRIES: usize = 32;

#[inline(always)]
fn same_bytes(a: &[u8], b: &[u8], depth: usize) -> bool {
    (depth < MOST_TRIES || a.len() < 256) && a == b
}

/// The verdict on two messages of one type, or on the records of one field in each, if it takes no
/// walk. Equal values in normal form differ only in order, so their lengths are equal. That does not
/// hold for unknown fields, which keep their padding.
#[inline(always)]
pub fn at_a_glance(a: (Valid<'_>, &[u8]), b: (Valid<'_>, &[u8]), depth: usize) -> Option<bool> {
    let is_plain =
        |(valid, part): (Valid<'_>, _)| !valid.may_have_unknown() && valid.is_normal(part);
    match a.1.len() == b.1.len() {
        true => same_bytes(a.1, b.1, depth).then_some(true),
        false => (is_plain(a) && is_plain(b)).then_some(false),
    }
}

/// Whether two messages of one type, each given by its input and its parts, are equal.
#[inline(always)]
pub fn equal<'a>(
    of: &'a MessageType,
    a: (Valid<'a>, &[&'a [u8]]),
    b: (Valid<'a>, &[&'a [u8]]),
    depth: usize,
) -> bool {
    match (a.1, b.1) {
        ([left], [right]) if same_bytes(left, right, depth) => true,
        ([left], [right]) => descend_at(depth + 1, || {
            parts_equal(of, (a.0, left), (b.0, right), depth + 1)
        }),
        _ => descend(|| levels_equal(of, a, b, depth + 1)),
    }
}

#[inline(never)]
fn parts_equal<'a>(
    of: &'a MessageType,
    a: (Valid<'a>, &'a [u8]),
    b: (Valid<'a>, &'a [u8]),
    depth: usize,
) -> bool {
    let (mut left, mut right) = (Sketch::<1>::new(a.1), Sketch::new(b.1));
    if !(left.read(a.0, of) && right.read(b.0, of) && left.unknown().eq(right.unknown())) {
        return levels_equal(of, (a.0, &[a.1]), (b.0, &[b.1]), depth);
    }
    left.set == right.set
        && left
            .fields()
            .zip(right.fields())
            .all(|((left, _), (right, _))| {
                same_bytes(left, right, depth)
                    || records_equal(of, (a.0, left), (b.0, right), depth)
            })
}

/// Whether two messages are equal in one field or oneof, each given by its `Found::records`.
#[inline(always)]
fn records_equal<'a>(
    of: &'a MessageType,
    a: (Valid<'a>, &'a [u8]),
    b: (Valid<'a>, &'a [u8]),
    depth: usize,
) -> bool {
    let (mut left, mut right) = (Cursor::new(a.1), Cursor::new(b.1));
    let tag = left.tag();
    let field = of.field(tag >> 3).expect("a sketch knows its fields");
    let Some(child) = field.message().filter(|_| !field.is_map) else {
        return right.tag() == tag && field_equal(of, field, a, b, depth);
    };
    while !right.is_empty() && right.tag() == tag {
        if !equal(
            child,
            (a.0, &[left.bytes()]),
            (b.0, &[right.bytes()]),
            depth,
        ) {
            return false;
        }
        if left.is_empty() {
            return right.is_empty();
        }
        left.tag();
    }
    false
}

/// Whether two messages are equal in one field, each given by its `Found::records`.
#[inline(never)]
pub fn field_equal<'a>(
    of: &'a MessageType,
    field: &'a Field,
    a: (Valid<'a>, &'a [u8]),
    b: (Valid<'a>, &'a [u8]),
    depth: usize,
) -> bool {
    a.0.with_field(of, field, a.1, |left| {
        b.0.with_field(of, field, b.1, |right| fields_equal(left, right, depth))
    })
}

#[inline(never)]
fn levels_equal<'a>(
    of: &'a MessageType,
    a: (Valid<'a>, &[&'a [u8]]),
    b: (Valid<'a>, &[&'a [u8]]),
    depth: usize,
) -> bool {
    let (mut left, mut right) = (Level::new(a.0, of), Level::new(b.0, of));
    left.read(a.1);
    right.read(b.1);
    let mut others = right.fields().filter(|found| found.is_set());
    for found in left.fields().filter(|found| found.is_set()) {
        let other = others
            .next()
            .filter(|other| std::ptr::eq(other.field, found.field));
        if !other.is_some_and(|other| fields_equal(found, other, depth)) {
            return false;
        }
    }
    others.next().is_none()
        && (left.unknown().is_empty() && right.unknown().is_empty()
            || unknown_equal(&left.unknown_bytes(), &right.unknown_bytes()))
}

#[inline]
fn fields_equal<'a>(a: Found<'_, 'a>, b: Found<'_, 'a>, depth: usize) -> bool {
    match (a.field.repeated, a.field.message()) {
        (false, None) => a.value() == b.value(),
        (false, Some(of)) => a.with_parts(|left| {
            b.with_parts(|right| equal(of, (a.valid, left), (b.valid, right), depth))
        }),
        (true, _) => {
            let records = a.only_records().zip(b.only_records());
            records.is_some_and(|(a, b)| same_bytes(a, b, depth))
                || if a.field.is_map {
                    maps_equal(a, b, depth)
                } else {
                    lists_equal(a, b, depth)
                }
        }
    }
}

#[inline(never)]
fn lists_equal<'a>(a: Found<'_, 'a>, b: Found<'_, 'a>, depth: usize) -> bool {
    let Some(of) = a.field.message() else {
        return a.values().eq(b.values());
    };
    let mut others = b.values();
    a.values().all(|left| {
        others.next().is_some_and(|right| {
            equal(
                of,
                (a.valid, &[left.bytes()]),
                (b.valid, &[right.bytes()]),
                depth,
            )
        })
    }) && others.next().is_none()
}

#[inline(never)]
fn maps_equal<'a>(a: Found<'_, 'a>, b: Found<'_, 'a>, depth: usize) -> bool {
    let (_, value) = a.field.entry().expect("it is a map");
    let (mut left, mut right) = (Entries::new(), Entries::new());
    a.entries(&mut left);
    b.entries(&mut right);
    let values_equal = |left: &Entry<'a>, right: &Entry<'a>| match value.message() {
        Some(of) => left.with_parts(|left| {
            right.with_parts(|right| equal(of, (a.valid, left), (b.valid, right), depth))
        }),
        None => left.value == right.value,
    };
    if left.len() != right.len() {
        return false;
    }
    // Searching a few keys is quicker than sorting them.
    if left.len() <= 12 {
        let hashes: SmallVec<[_; 12]> = right.iter().map(|entry| hash_key(entry.key)).collect();
        return left.iter().all(|entry| {
            let hash = hash_key(entry.key);
            let mut same = hashes.iter().zip(&right).filter(|other| *other.0 == hash);
            same.any(|(_, other)| other.key == entry.key && values_equal(entry, other))
        });
    }
    let by_key = |entries: &Entries<'a>| {
        let mut order: SmallVec<[_; 16]> = entries
            .iter()
            .map(|entry| hash_key(entry.key))
            .zip(0..)
            .collect();
        let key = |at: usize| (entries[at].key.number(), entries[at].key.bytes());
        order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| key(a.1).cmp(&key(b.1))));
        order
    };
    (by_key(&left).iter().zip(&by_key(&right)))
        .all(|(&(_, a), &(_, b))| left[a].key == right[b].key && values_equal(&left[a], &right[b]))
}

/// Whether two runs of unknown records are equal. Padding does not count, nor the order of different tags.
pub fn unknown_equal(a: &[u8], b: &[u8]) -> bool {
    if a == b {
        return true;
    }
    let (a, b) = (by_tag(a), by_tag(b));
    a.len() == b.len()
        && a.iter().zip(&b).all(|(a, b)| match (a.1, b.1) {
            (Value::Group(left), Value::Group(right)) => {
                a.0 == b.0 && descend(|| unknown_equal(left, right))
            }
            _ => a == b,
        })
}

fn by_tag(unknown: &[u8]) -> Vec<(u32, Value<'_>)> {
    let mut reader = Reader::new(unknown);
    let next = || {
        reader
            .tag()
            .and_then(|tag| Ok((tag, reader.value(tag)?)))
            .ok()
    };
    let mut records: Vec<_> = std::iter::from_fn(next).collect();
    records.sort_by_key(|record| record.0);
    records
}
