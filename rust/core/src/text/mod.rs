//! Transcoders between wire bytes and text format.

pub mod float;
pub mod nested;
mod types;

pub use types::Types;
