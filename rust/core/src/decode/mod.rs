//! Validating bytes against a type, and reading them afterwards.
//!
//! A message is in *normal form* when writing it again would give the same bytes: fields in number
//! order, each singular field and each map key once, packed as declared, nothing padded, no
//! implicit default written, unknown fields last. A *plain* message is in normal form at every
//! depth and also has its required fields and no known group or extension. Nearly all real data is
//! plain, and a plain span can be expanded lazily and copied whole.

mod error;
mod expand;
mod message_set;
mod plain;
mod runs;
mod steps;
#[cfg(test)]
mod tests;
mod validate;

pub use error::{Cause, DecodeError};
pub use expand::{Cursor, each_field, split_entry};
pub use message_set::{ITEM_TAG, Item, read_item};
pub use runs::{Run, Runs, Values, runs};
pub(crate) use steps::Steps;
pub use validate::{DEFAULT_MAX_DEPTH, MAX_INPUT, Report, validate};
