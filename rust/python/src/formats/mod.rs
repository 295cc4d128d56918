//! The submodules for text format, JSON, varints and .proto files.

pub mod json;
pub mod protos;
mod resolver;
pub mod schemas;
pub mod text;
pub mod varint;

pub use resolver::Resolver;
