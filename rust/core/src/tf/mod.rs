//! TensorFlow's file formats.

pub mod checkpoint;
pub mod crc;
pub mod events;
pub mod examples;
pub mod records;
