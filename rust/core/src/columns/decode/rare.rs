//! Rows that the loops could not read: learning their writer's order, or having the core rewrite them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Work;
use super::buffer::Span;
use super::record::Record;
use crate::columns::{Fault, Outcome};
use crate::decode::{Level, Valid, validate};
use crate::encode::{Normaliser, Order};
use crate::wire::Reader;

impl Record<'_> {
    /// For each column, its place in `order`.
    fn turns(&self) -> Vec<usize> {
        let mut turns = vec![0; self.order.len()];
        (self.order.iter().enumerate()).for_each(|(turn, &place)| turns[place] = turn);
        turns
    }

    /// Looks for an order of the columns that suits all of these rows, and for the places where
    /// other records come between them. Tells whether anything changed.
    pub fn learn(&mut self, work: &Work<'_>, rows: &[Span]) -> bool {
        if self.patience == 0 {
            return false;
        }
        let (mut later, mut is_changed) = (vec![Vec::new(); self.columns.len()], false);
        for row in rows {
            let mut reader = Reader::new(&work.buffer.bytes()[row.range()]);
            let (mut previous, mut follows_others) = (None, false);
            while let Ok(tag) = reader.tag()
                && reader.value(tag).is_ok()
            {
                let place =
                    (self.of.field_for(tag, usize::MAX)).and_then(|field| self.place(field));
                if let Some(place) = place {
                    let known = &mut self.columns[place].follows_others;
                    is_changed |= follows_others && !std::mem::replace(known, true);
                    if let Some(previous) = previous
                        .replace(place)
                        .filter(|&previous| previous != place)
                    {
                        later[previous].push(place);
                    }
                }
                follows_others = place.is_none();
            }
        }
        if let Some(order) = self.sorted(&later).filter(|order| *order != self.order) {
            (self.order, is_changed) = (order, true);
        }
        self.patience -= u8::from(!is_changed);
        is_changed
    }

    /// An order in which each column comes before those that are `later` than it, and otherwise keeps
    /// its turn. Nothing if the rows contradict each other.
    fn sorted(&self, later: &[Vec<usize>]) -> Option<Vec<usize>> {
        let (turns, mut earlier) = (self.turns(), vec![0; later.len()]);
        later
            .iter()
            .flatten()
            .for_each(|&place| earlier[place] += 1);
        let free = (0..later.len()).filter(|&place| earlier[place] == 0);
        let mut free: BinaryHeap<_> = free.map(|place| Reverse(turns[place])).collect();
        let mut order = Vec::new();
        while let Some(Reverse(turn)) = free.pop() {
            order.push(self.order[turn]);
            for &place in &later[self.order[turn]] {
                earlier[place] -= 1;
                if earlier[place] == 0 {
                    free.push(Reverse(turns[place]));
                }
            }
        }
        (order.len() == later.len()).then_some(order)
    }

    /// Replaces each row whose cursor stopped by one that the loops can read: the fields that have
    /// columns, in normal form and in the order of the loops.
    pub fn normalise(
        &self,
        work: &mut Work<'_>,
        rows: &mut [Span],
        cursors: &[Span],
        depth: usize,
    ) -> Outcome {
        let (of, turns, mut added) = (self.of, self.turns(), Vec::new());
        for (row, _) in rows
            .iter_mut()
            .zip(cursors)
            .filter(|(_, cursor)| !cursor.is_done())
        {
            let data = &work.buffer.bytes()[row.range()];
            let report = &validate(of, data, depth).map_err(|_| Fault::invalid())?;
            let valid = Valid { data, report };
            let mut level = Level::new(valid, of);
            level.read(&[data]);
            let with_turn = level
                .fields()
                .map(|found| (self.place(found.field).map(|place| turns[place]), found));
            let mut fields: Vec<_> = with_turn.collect();
            fields.sort_unstable_by_key(|(turn, _)| *turn);
            let mut saw_others = !level.unknown().is_empty();
            let mut normaliser = Normaliser::new(Order::Any, data.len());
            for (turn, found) in fields {
                match (turn, found.field.message()) {
                    (None, _) => saw_others = true,
                    // As an ordinary record, and not as an item.
                    (_, Some(child)) if of.message_set => {
                        let mark = normaliser.out.open_record(found.field.tag);
                        found.with_parts(|parts| normaliser.message(valid, child, parts));
                        normaliser.out.close(mark);
                    }
                    _ => normaliser.field(of, found),
                }
            }
            let normal = normaliser.out.finish();
            drop(level);
            work.saw_others |= saw_others;
            work.buffer.extend([&normal[..]], &mut added)?;
            *row = added.pop().expect("one was added");
        }
        Ok(())
    }
}
