//! A message's extensions, which have no slots and lie in its `Extra`.

use std::ptr;

use smallvec::SmallVec;

use super::{Node, held};
use crate::ffi::pool::lend;
use crate::ffi::word::Linked;
use crate::ffi::{BoundField, Held, Obj, Word};

impl Node {
    #[cold]
    pub(super) fn peek_extension(&self, member: &BoundField) -> Held {
        let Some(extra) = self.extra() else {
            return Held::Empty;
        };
        let found =
            |(known, word): &(&BoundField, Word)| ptr::eq(*known, member).then(|| held(word));
        extra
            .borrow()
            .extensions
            .iter()
            .find_map(found)
            .unwrap_or(Held::Empty)
    }

    #[cold]
    pub(super) fn put_extension(&self, member: &BoundField, word: Option<Word>) {
        // SAFETY: the message keeps its pool alive.
        let member = unsafe { lend(self.class().reborrow(member)) };
        let extensions = &mut self.ensure_extra().borrow_mut().extensions;
        match (
            extensions
                .iter()
                .position(|(known, _)| ptr::eq(*known, member)),
            word,
        ) {
            (Some(at), Some(word)) => extensions[at].1 = word,
            (Some(at), None) => drop(extensions.remove(at)),
            (None, word) => extensions.extend(word.map(|word| (member, word))),
        }
    }

    /// Notes that a stub has been set. If it is an extension's, that is now the latest.
    #[inline(always)]
    pub fn note_set(&self, stub: &impl Linked) {
        #[cold]
        fn move_last(extensions: &mut [(&BoundField, Word)], stub: &Obj) {
            let holds = |(_, word): &(_, Word)| word.object().is_some_and(|held| held.is(stub));
            if let Some(at) = extensions.iter().position(holds) {
                extensions[at..].rotate_left(1);
            }
        }
        if let Some(extra) = self.extra() {
            move_last(&mut extra.borrow_mut().extensions, stub.object());
        }
    }

    /// The extension at a position of `extensions`.
    #[inline(always)]
    pub fn extension_at(&self, at: usize) -> Option<&BoundField> {
        Some(self.extra()?.borrow().extensions.get(at)?.0)
    }

    /// The extensions that hold anything, in the order in which they were set.
    #[inline]
    pub fn extensions(&self) -> SmallVec<[&BoundField; 4]> {
        self.extra().map_or_else(SmallVec::new, |extra| {
            extra
                .borrow()
                .extensions
                .iter()
                .map(|pair| pair.0)
                .collect()
        })
    }
}
