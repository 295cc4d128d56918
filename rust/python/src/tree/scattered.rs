//! Messages whose lists lie among each other, as those of joined messages do.
//!
//! A lazy field spans its first record to its last. In `a b c a b c a b c` each span is nearly the
//! whole message, so reading the fields one by one would cost their number times its size. Such a
//! message is read once for all of them.

use tfwire_core::decode::Level;
use tfwire_core::schema::MessageType;

use crate::ffi::{Held, InputData, Node, Res, Span};

impl Node {
    /// Reads the part of `input`, which is its own, that holds all of its lazy fields.
    pub(super) fn lazy_level<'a>(&self, of: &'a MessageType, input: &'a InputData) -> Level<'a> {
        let mut level = Level::new(input.valid(), of);
        let spans = self.members().chain(self.extensions());
        let spans = spans.filter_map(|member| match self.peek(member) {
            Held::Lazy(span) => Some(span.range()),
            _ => None,
        });
        if let Some(all) = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
            level.read(&[input.part(Span::from(all))]);
        }
        level
    }

    /// Makes the objects of the fields that are scattered, so that no lazy span holds another.
    #[inline(always)]
    pub fn gather(&self) -> Res {
        match self.is_scattered() {
            true => self.gather_scattered(),
            false => Ok(()),
        }
    }

    #[cold]
    fn gather_scattered(&self) -> Res {
        if let Some(input) = self.input() {
            let class = self.class();
            let level = self.lazy_level(class.table(), &input);
            for found in level.fields().filter(|found| found.is_scattered()) {
                let member = class.member(found.field);
                if matches!(self.peek(member), Held::Lazy(_)) {
                    self.put(member, Self::word_for(member, &input, found)?);
                }
            }
        }
        self.set_scattered(false);
        Ok(())
    }
}
