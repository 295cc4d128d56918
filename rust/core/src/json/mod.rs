//! Transcoders between wire bytes and protobuf's JSON mapping.

mod base64;
mod fault;
mod layout;
mod parser;
mod printer;
mod scalars;
mod scanner;
mod strings;
#[cfg(test)]
mod tests;
mod well_known;
mod writer;

pub use fault::{Fault, Step};
pub(crate) use layout::Layout;
pub use parser::{ParseOptions, Parsed, parse};
pub use printer::{PrintOptions, print};

use crate::schema::MessageType;

/// The source of the types that an Any may hold.
pub trait Types {
    fn find(&mut self, full_name: &str) -> Option<&'static MessageType>;

    /// Any encoding of a type that `find` gave, in normal form; or the text of its decode error.
    fn normalise(&mut self, full_name: &str, data: &[u8]) -> Result<Vec<u8>, String>;
}

/// The full name at the end of an Any's type URL.
fn type_name(url: &str) -> &str {
    url.rsplit_once('/').map_or(url, |(_, name)| name)
}

/// Runs one level of a recursion. Looking at the stack at every eighth level is enough.
#[inline(always)]
fn descend<R>(depth: usize, level: impl FnOnce() -> R) -> R {
    if depth.is_multiple_of(8) {
        crate::stack::descend(level)
    } else {
        level()
    }
}
