//! Transcoders between wire bytes and text format.

mod escape;
mod fault;
mod lexer;
mod numbers;
mod parser;
mod printer;
mod seen;
#[cfg(test)]
mod tests;

pub use fault::{FaultKind, TextFault};
pub use parser::{ParseOptions, parse};
pub use printer::{PrintOptions, print};
