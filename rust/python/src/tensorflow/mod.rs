//! The submodules for TensorFlow's files.

pub mod checkpoint;
pub mod events;
pub mod examples;
pub mod records;
