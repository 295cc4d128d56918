//! Deleting, replacing and reordering a list's items, with Python's rules for indices and slices.

use smallvec::{Array, SmallVec};

use super::{List, Numbers, Words};
use crate::ffi::Slice;

/// What an assignment or a deletion applies to.
#[derive(Clone, Copy)]
pub enum Target {
    Index(i128),
    Slice(Slice),
    /// Every item, which only as many others can replace.
    All,
}

/// Runs the same edit on either kind of storage.
macro_rules! edit {
    ($list:expr, |$items:ident| $body:expr) => {
        if $list.member.kind.is_number() {
            let $items = &mut *$list.edit_numbers();
            $body
        } else {
            let $items = &mut *$list.edit_words();
            $body
        }
    };
}

impl List {
    /// This and the next two give nothing if the target does not fit.
    pub fn delete(&self, target: Target) -> Option<()> {
        edit!(self, |items| delete(items, target))
    }

    pub fn replace_numbers(&self, target: Target, new: Numbers) -> Option<()> {
        replace(&mut self.edit_numbers(), target, new)
    }

    /// For strings and bytes, which have no parent.
    pub fn replace_words(&self, target: Target, new: Words) -> Option<()> {
        replace(&mut self.edit_words(), target, new)
    }

    pub fn reverse(&self) {
        edit!(self, |items| items.reverse());
    }

    /// Moves the item at `order[i]` to `i`.
    pub fn reorder(&self, order: &[usize]) {
        edit!(self, |items| reorder(items, order));
    }
}

fn within(index: i128, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 {
        index + len as i128
    } else {
        index
    })
    .ok()
    .filter(|&at| at < len)
}

fn delete<A: Array>(items: &mut SmallVec<A>, target: Target) -> Option<()> {
    match target {
        Target::All => items.clear(),
        Target::Index(index) => drop(items.remove(within(index, items.len())?)),
        Target::Slice(slice) => {
            let (start, positions) = slice.positions(items.len());
            if slice.step == 1 {
                items.drain(start..start + positions.len());
            } else {
                let mut doomed = vec![false; items.len()];
                positions.for_each(|at| doomed[at] = true);
                let mut doomed = doomed.into_iter();
                items.retain(|_| doomed.next() == Some(false));
            }
        }
    }
    Some(())
}

fn replace<A: Array>(items: &mut SmallVec<A>, target: Target, mut new: SmallVec<A>) -> Option<()> {
    match target {
        Target::All => *items = (new.len() == items.len()).then_some(new)?,
        Target::Index(index) => {
            let at = within(index, items.len())?;
            items[at] = new.pop()?;
        }
        Target::Slice(slice) => {
            let (start, positions) = slice.positions(items.len());
            if slice.step == 1 && positions.len() == items.len() {
                *items = new;
            } else if positions.len() == new.len() {
                positions.zip(new).for_each(|(at, item)| items[at] = item);
            } else {
                (slice.step == 1).then_some(())?;
                items.drain(start..start + positions.len());
                items.insert_many(start, new);
            }
        }
    }
    Some(())
}

fn reorder<A: Array>(items: &mut SmallVec<A>, order: &[usize]) {
    let mut old: Vec<_> = items.drain(..).map(Some).collect();
    items.extend(order.iter().filter_map(|&at| old[at].take()));
}
