//! The Protocol Buffers codec and the TensorFlow file formats behind tfwire. No Python here.

pub mod json;
pub mod text;
pub mod tf;
