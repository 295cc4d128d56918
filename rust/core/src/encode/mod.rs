//! Operations on encoded messages: the deterministic order of maps, and equality of unknown fields.

mod map_order;
mod unknown;

pub use map_order::{compare_keys, sort_maps, sort_maps_in_field};
pub use unknown::unknown_equal;
