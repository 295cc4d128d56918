//! Example and SequenceExample to flat columns and back; `tfwire._tf.pure.examples` states the rules.

mod decode;
mod encode;
mod grammar;
mod scan;

pub use decode::{Decoded, decode};
pub use encode::{EncodeError, encode};
pub use scan::{Scan, Tally, scan};

/// Which list a Feature holds. The first three are the numbers of its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    None = 0,
    Bytes = 1,
    Float = 2,
    Int64 = 3,
    /// A feature list whose steps disagree.
    Mixed = 4,
}

impl Kind {
    pub const ALL: [Self; 5] = [
        Self::None,
        Self::Bytes,
        Self::Float,
        Self::Int64,
        Self::Mixed,
    ];
}

/// A feature of a given kind.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    pub name: &'a [u8],
    /// Whether it is one of a SequenceExample's feature lists.
    pub sequence: bool,
    pub kind: Kind,
}

/// One feature over many rows. All but `values` are i32s.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Column<B> {
    /// Each row's number of values, or of steps; negative if it has none to give.
    pub lengths: B,
    /// Each step's number of values.
    pub steps: B,
    /// The length of each byte string.
    pub sizes: B,
    pub values: B,
}
