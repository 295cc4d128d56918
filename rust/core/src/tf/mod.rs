//! TensorFlow's file formats.

pub mod checkpoint;
pub mod crc;
pub mod events;
pub mod examples;
mod names;
pub mod records;
