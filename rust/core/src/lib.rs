//! The Protocol Buffers codec and the TensorFlow file formats behind tfwire. No Python here.

pub mod decode;
pub mod encode;
pub mod json;
pub mod schema;
pub mod stack;
#[cfg(test)]
mod testing;
pub mod text;
pub mod tf;
pub mod wire;
