//! Equality of unknown fields.

use crate::stack::descend;
use crate::wire::{Reader, Value};

/// Whether two runs of records are equal. Padding does not count, nor the order of different tags.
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
