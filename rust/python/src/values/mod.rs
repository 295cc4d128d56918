//! Whole messages to and from Python's values, with no message object for a child.

pub mod read;
mod read_times;
pub mod write;
