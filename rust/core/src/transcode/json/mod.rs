//! Transcoders between wire bytes and protobuf's JSON mapping.

mod base64;
mod collections;
mod fault;
mod lenient;
mod parser;
mod printer;
pub mod rules;
mod scalars;
mod scanner;
mod source;
pub mod strings;
#[cfg(test)]
mod tests;
mod well_known;
mod writer;

pub use fault::{FaultKind, JsonFault, Outcome, Step, fail};
pub use parser::{Change, ParseOptions, Parsed, parse, parse_from};
pub use printer::{PrintOptions, print};
pub use source::{Numeral, Source};

/// The full name at the end of an Any's type URL.
fn type_name(url: &str) -> &str {
    url.rsplit_once('/').map_or(url, |(_, name)| name)
}
