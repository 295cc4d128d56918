//! Validating bytes against a type, and reading them afterwards.
//!
//! A message is in *normal form* when writing it again would give the same bytes: fields in number
//! order, each singular field and each map key once, packed as declared, nothing padded, no
//! implicit default written, then extensions by number, and unknown fields last. An *oddity* is a
//! departure from that, or a missing required field. The validator marks where oddities lie. A part
//! with none can be copied as it is, and the walker reads any other.

mod entries;
mod error;
mod fast;
mod fault;
mod found;
mod message_set;
mod report;
mod runs;
mod sketch;
#[cfg(test)]
mod tests;
mod validate;
mod walk;

pub(crate) use entries::hash_key;
pub use entries::{Entries, Entry, compare_keys};
pub use error::{Cause, DecodeError};
pub use found::Found;
pub use message_set::{ITEM_END, ITEM_TAG, Item, open_item, read_item};
pub use report::{Report, Valid};
pub use runs::{Known, Run, Runs, Values, runs, split_entry};
pub use sketch::{Sketch, is_wide};
pub use validate::{DEFAULT_MAX_DEPTH, MAX_INPUT, validate, validate_as_of};
pub use walk::{Level, Unknown};
