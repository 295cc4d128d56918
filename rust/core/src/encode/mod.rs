//! From valid bytes to their normal form, and equality of valid bytes.

mod equal;
mod normalise;

pub use equal::{at_a_glance, equal, field_equal, unknown_equal};
pub use normalise::{Normaliser, Order, normal_form, normalised};
