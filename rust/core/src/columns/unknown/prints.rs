//! Fingerprints of a list's items, which tell an edit inside the items from a change of their order.
//!
//! The note of an item finds it by its index, so the items must stay where they were. A print is a
//! 32-bit hash: one for the known content of each item, and one for each field over all the items.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::decode::{Level, Valid};
use crate::encode::{Normaliser, Order};
use crate::schema::MessageType;

/// The type of the items, their input, and their payloads.
pub type Items<'i, 'a> = (&'a MessageType, Valid<'a>, &'i [&'a [u8]]);

/// FNV-1a of a number's eight bytes, least first, and then of `bytes`; its halves are then mixed.
pub fn hash(number: u64, bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = (number.to_le_bytes().iter().chain(bytes)).fold(0xcbf2_9ce4_8422_2325, step);
    (hash ^ hash >> 32)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(32)
}

pub struct Prints {
    /// For each item, the number and the hash of each of its fields.
    items: Vec<Vec<(u32, u32)>>,
    fields: BTreeMap<u32, u32>,
}

impl Prints {
    pub fn of((of, valid, payloads): Items<'_, '_>) -> Self {
        let (mut items, mut fields, mut bytes) = (Vec::new(), BTreeMap::new(), Vec::new());
        let mut known = Normaliser::new(Order::Deterministic, 0);
        known.keeps_unknown = false;
        for (index, &payload) in (0..).zip(payloads) {
            let (mut level, mut item) = (Level::new(valid, of), Vec::new());
            level.read(&[payload]);
            for found in level.fields().filter(|found| found.is_set()) {
                // A zero counts as absent, since `defaults` turns one into the other.
                if found.field.repeated || found.field.kind.is_message() || !found.value().is_zero()
                {
                    bytes.clear();
                    known.field(of, found);
                    known.out.drain(|piece| bytes.extend_from_slice(piece));
                    let (number, print) = (found.field.number, hash(0, &bytes) as u32);
                    let all: &mut u32 = fields.entry(number).or_default();
                    *all = all.wrapping_add(hash(index, &print.to_le_bytes()) as u32);
                    item.push((number, print));
                }
            }
            items.push(item);
        }
        Self { items, fields }
    }

    /// A print for each item, of its fields that are `wanted`.
    fn of_items(&self, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
        let of_item = |item: &Vec<(u32, u32)>| {
            let prints = item.iter().filter(|(number, _)| wanted(*number));
            prints.fold(0u32, |sum, (_, print)| sum.wrapping_add(*print))
        };
        self.items.iter().map(of_item).collect()
    }

    /// The print of each item; and the number and print of each field. All have four bytes, least first.
    pub fn to_bytes(&self) -> (Vec<u8>, Vec<u8>) {
        let fields = self
            .fields
            .iter()
            .flat_map(|(&number, &print)| [number, print]);
        (
            self.of_items(|_| true)
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .collect(),
            fields.flat_map(u32::to_le_bytes).collect(),
        )
    }

    /// Whether the items are those that had these prints, each at its old index, though perhaps edited.
    pub fn are_in_place(&self, item_prints: &[u8], field_prints: &[u8]) -> bool {
        let words = |bytes: &[u8]| -> Vec<u32> {
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word))
                .collect()
        };
        let (old, new) = (words(item_prints), self.of_items(|_| true));
        if old == new {
            return true;
        }
        let old_fields: HashMap<_, _> = words(field_prints)
            .as_chunks()
            .0
            .iter()
            .map(|&[number, print]| (number, print))
            .collect();
        let is_untouched = |number| self.fields.get(&number) == old_fields.get(&number);
        // A field such as an id proves it, if it was not touched and differs from item to item.
        if HashSet::<u32>::from_iter(self.of_items(is_untouched)).len() == new.len() {
            return true;
        }
        // With no such proof, one edited field is believed, unless an item turns up in another's place.
        let numbers: HashSet<_> = self.fields.keys().chain(old_fields.keys()).collect();
        let changed = || old.iter().zip(&new).filter(|(old, new)| old != new);
        let gone: HashSet<_> = changed().map(|(old, _)| old).collect();
        numbers
            .iter()
            .filter(|&&&number| !is_untouched(number))
            .count()
            == 1
            && !changed().any(|(_, new)| gone.contains(new))
    }
}
