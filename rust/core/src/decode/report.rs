//! What the validator learnt of an input, for those who read it later.

use crate::schema::MessageType;
use crate::wire::Cursor;

/// Oddities are marked to the nearest 8 bytes, so that the marks take 3% of the input's size.
const GRAIN: usize = 8;
const BLOCK: usize = 32 * GRAIN;

#[derive(Debug, Default)]
pub struct Report {
    /// For each block of the input: a bit for each grain with an oddity, and the first such grain
    /// after the block. Empty if there is no oddity.
    marks: Vec<[u32; 2]>,
    /// Where the content of some long groups starts, and where their end tags do.
    pub(super) groups: Vec<[u32; 2]>,
    /// How many extensions were registered. Later ones were not checked, and stay unknown.
    pub extensions: usize,
    pub has_unknown: bool,
    /// Whether deterministic order could move anything among or inside the extensions. It puts them
    /// downwards by number.
    pub has_unsorted_extensions: bool,
    /// Whether a list or a map may hold a *stray*: a number that its closed enum lacks, or an
    /// entry with anything unknown in it. Strays count as unknown fields.
    pub(super) has_strays: bool,
}

impl Report {
    #[inline]
    pub fn new(extensions: usize) -> Self {
        Self {
            extensions,
            ..Self::default()
        }
    }

    /// The report for a copy of a part that has no oddity. Nothing if that may hold long groups,
    /// whose ends must be found again.
    pub fn for_normal_part(&self) -> Option<Self> {
        self.groups.is_empty().then(|| Self {
            has_unknown: self.has_unknown,
            has_unsorted_extensions: self.has_unsorted_extensions,
            ..Self::new(self.extensions)
        })
    }

    /// Whether the whole input is free of oddities.
    #[inline]
    pub fn is_normal(&self) -> bool {
        self.marks.is_empty()
    }

    /// Notes an oddity at position `at` of `len` bytes.
    #[inline(always)]
    pub(super) fn mark(&mut self, at: usize, len: usize) {
        #[cold]
        fn first(report: &mut Report, at: usize, len: usize) {
            report.marks = vec![[0; 2]; len / BLOCK + 1];
            report.marks[at / BLOCK][0] = 1 << (at / GRAIN % 32);
        }
        match self.marks.get_mut(at / BLOCK) {
            Some([bits, _]) => *bits |= 1 << (at / GRAIN % 32),
            None => first(self, at, len),
        }
    }

    #[inline]
    pub(super) fn finish(&mut self) {
        let mut first = u32::MAX;
        for (block, [bits, next]) in self.marks.iter_mut().enumerate().rev() {
            *next = first;
            if *bits != 0 {
                first = block as u32 * 32 + bits.trailing_zeros();
            }
        }
        if self.groups.len() > 1 {
            self.groups.sort_unstable();
        }
    }
}

/// An input with its report. Its readers take and give slices of that same input.
#[derive(Clone, Copy)]
pub struct Valid<'a> {
    pub data: &'a [u8],
    pub report: &'a Report,
}

impl<'a> Valid<'a> {
    /// Reads a part, giving positions in all of the input.
    #[inline(always)]
    pub fn cursor(self, part: &[u8]) -> Cursor<'a> {
        let start = self.offset(part);
        let mut cursor = Cursor::new(&self.data[..start + part.len()]);
        cursor.skip(start);
        cursor
    }

    /// Where a part of the input starts.
    #[inline(always)]
    pub fn offset(self, part: &[u8]) -> usize {
        part.as_ptr().addr() - self.data.as_ptr().addr()
    }

    /// True only if a message, or the records of one field, have no oddity at any depth. An oddity
    /// close to either end makes it false too.
    #[inline(always)]
    pub fn is_normal(self, part: &[u8]) -> bool {
        let start = self.offset(part);
        let Some(&[bits, next]) = self.report.marks.get(start / BLOCK) else {
            return true;
        };
        let first = match bits >> (start / GRAIN % 32) {
            0 => next as usize,
            rest => start / GRAIN + rest.trailing_zeros() as usize,
        };
        first > (start + part.len()) / GRAIN
    }

    /// Whether deterministic order could differ from normal form, in a message of this type.
    #[inline(always)]
    pub fn may_be_unsorted(self, of: &MessageType) -> bool {
        of.reaches_map || self.report.has_unsorted_extensions
    }

    /// Passes the content and the end tag of a group, and gives the content. The cursor is in this input.
    #[inline(always)]
    pub fn group(self, cursor: &mut Cursor<'a>) -> &'a [u8] {
        let (content, ends) = (cursor.rest(), &self.report.groups);
        let (mut open, mut opens) = (0, true);
        loop {
            open += usize::from(opens);
            if opens && !ends.is_empty() {
                let at = self.offset(cursor.rest()) as u32;
                if let Ok(found) = ends.binary_search_by_key(&at, |group| group[0]) {
                    cursor.skip((ends[found][1] - at) as usize);
                }
            }
            let (after, tag) = (cursor.rest().len(), cursor.tag());
            opens = tag & 7 == 3;
            match tag & 7 {
                3 => {}
                4 if open == 1 => return &content[..content.len() - after],
                4 => open -= 1,
                _ => cursor.skip_value(tag),
            }
        }
    }

    /// False only if a message has no unknown field at any depth.
    pub fn may_have_unknown(self) -> bool {
        self.report.has_unknown || self.report.has_strays
    }
}
