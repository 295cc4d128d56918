//! The submodules for text format, JSON, varints and .proto files.

pub mod json;
mod json_values;
pub mod prefixed;
pub mod protos;
mod resolver;
pub mod schemas;
pub mod text;
pub mod varint;

pub use resolver::Resolver;
