//! Proves names and numbers distinct by their hashes. A collision only loses the proof.

use super::part::require;

/// What must not occur twice in a scope. Each kind is apart from the others.
#[derive(Clone, Copy)]
pub(super) enum Mark<'a> {
    Name(&'a [u8]),
    JsonName(&'a [u8]),
    Number(i32),
}

/// The marks of the scopes that are open, the innermost last.
pub(super) struct Marks(Vec<u64>);

impl Default for Marks {
    fn default() -> Self {
        Self(Vec::with_capacity(120))
    }
}

impl Marks {
    /// Begins a scope. `close` takes the result.
    pub fn open(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn add(&mut self, mark: Mark<'_>) {
        self.0.push(match mark {
            Mark::Name(name) => hash(name),
            Mark::JsonName(name) => !hash(name),
            Mark::Number(number) => (number as u64).wrapping_mul(ODD),
        });
    }

    /// Ends a scope, if its marks are distinct.
    pub fn close(&mut self, start: usize) -> Option<()> {
        let marks = &mut self.0[start..];
        if marks.len() <= 256 {
            // A mark is compared only if an earlier one has the same first 12 bits.
            let mut seen = [0u64; 64];
            for (at, mark) in marks.iter().enumerate() {
                let (word, bit) = (&mut seen[(mark >> 58) as usize], 1 << (mark >> 52 & 63));
                require(*word & bit == 0 || !marks[..at].contains(mark))?;
                *word |= bit;
            }
        } else {
            marks.sort_unstable();
            require(marks.windows(2).all(|pair| pair[0] != pair[1]))?;
        }
        self.0.truncate(start);
        Some(())
    }
}

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) fn hash(name: &[u8]) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * u128::from(ODD);
        product as u64 ^ (product >> 64) as u64
    };
    let last = match name.last_chunk() {
        Some(last) => u64::from_le_bytes(*last),
        None => (name.iter()).fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let words = name
        .as_chunks()
        .0
        .iter()
        .map(|word| u64::from_le_bytes(*word));
    mix(words.fold(mix(ODD, name.len() as u64), mix), last)
}
