//! upb's deterministic order of map entries.

use std::cmp::Ordering;
use std::ops::Range;

use crate::decode::{each_field, split_entry};
use crate::schema::{Field, Kind, MessageType};
use crate::wire::{Reader, Value};

/// Strings ascend by their bytes, but each comes after those that it is a prefix of. Numbers
/// descend, as if unsigned.
pub fn compare_keys(kind: Kind, a: Value<'_>, b: Value<'_>) -> Ordering {
    match kind {
        Kind::String => {
            let (a, b) = (a.bytes(), b.bytes());
            let shared = a.len().min(b.len());
            a[..shared].cmp(&b[..shared]).then(b.len().cmp(&a.len()))
        }
        _ => (kind.signed(b.number()) as u64).cmp(&(kind.signed(a.number()) as u64)),
    }
}

/// Sorts every map in `out`, a copy of the plain message `plain`. No length changes.
pub fn sort_maps(of: &MessageType, plain: &[u8], out: &mut [u8]) {
    if of.reaches_map {
        each_field(of, plain, |field, span| {
            sort_maps_in_field(field, &plain[span.clone()], &mut out[span]);
        });
    }
}

/// As `sort_maps`, for all records of one field.
pub fn sort_maps_in_field(field: &Field, plain: &[u8], out: &mut [u8]) {
    let Some(of) = field.message().filter(|of| of.reaches_map) else {
        return;
    };
    let mut reader = Reader::new(plain);
    let records = std::iter::from_fn(|| {
        let start = reader.pos();
        let (_, value) = reader.record().ok()?;
        Some((start..reader.pos(), value.bytes()))
    });
    let mut end = 0;
    let mut place = |(record, payload): (Range<usize>, &[u8])| {
        let start = end;
        end += record.len();
        if record.start != start {
            out[start..end].copy_from_slice(&plain[record]);
        }
        sort_maps(of, payload, &mut out[end - payload.len()..end]);
    };
    if let Some((key, _)) = field.entry() {
        let mut entries: Vec<_> = records
            .map(|entry| (split_entry(entry.1).0, entry))
            .collect();
        entries.sort_unstable_by(|a, b| compare_keys(key.kind, a.0, b.0));
        entries.into_iter().for_each(|(_, entry)| place(entry));
    } else {
        records.for_each(place);
    }
}
