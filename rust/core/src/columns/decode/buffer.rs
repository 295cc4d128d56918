//! The bytes of the rows in hand, in one piece and with zeros after them.
//!
//! The loops load a fixed number of bytes at each cursor, wherever its row ends, and the zeros keep
//! those loads in bounds. Copying also brings the rows into the cache in the order of memory.

use std::ops::Range;

use crate::columns::{Fault, Outcome};

pub const LONGEST_LOAD: usize = 256;
/// A cursor passes the end of its row by at most one record of a number.
const PADDING: usize = LONGEST_LOAD + 32;

/// Some bytes of the buffer. As a row's cursor, `start` moves towards `end`.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether the loops read all of the row, and no more.
    #[inline(always)]
    pub fn is_done(self) -> bool {
        self.start == self.end
    }

    /// Stops a cursor for good, so that its row is normalised and read again.
    #[inline(always)]
    pub fn give_up(&mut self) {
        self.start = self.end + 1;
    }
}

impl From<Range<usize>> for Span {
    #[inline(always)]
    fn from(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }
}

#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds rows, and their spans to `spans`.
    pub fn extend<'r>(
        &mut self,
        rows: impl IntoIterator<Item = &'r [u8]>,
        spans: &mut Vec<Span>,
    ) -> Outcome {
        self.0.truncate(self.0.len().saturating_sub(PADDING));
        for row in rows {
            let start = self.0.len();
            // The margin lets a loop add a length of two bytes to a cursor without overflow.
            if start + row.len() > u32::MAX as usize - (1 << 16) {
                return Err(Fault::full());
            }
            self.0.extend_from_slice(row);
            spans.push((start..self.0.len()).into());
        }
        self.0.extend_from_slice(&[0; PADDING]);
        Ok(())
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// The `N` bytes at `at`.
#[inline(always)]
pub fn window<const N: usize>(data: &[u8], at: u32) -> &[u8; N] {
    let bytes = &data[at as usize..at as usize + N];
    bytes.first_chunk().expect("the slice is that long")
}
