//! The Protocol Buffers codec behind tfwire. No Python here, and no TensorFlow.
//!
//! Each module uses only those before it: `stack`, `wire`, `schema`, `decode`, `encode`, `transcode`,
//! `columns`, `survey`.

pub mod columns;
pub mod decode;
pub mod encode;
pub mod schema;
pub mod stack;
pub mod survey;
#[cfg(test)]
mod testing;
pub mod transcode;
pub mod wire;
