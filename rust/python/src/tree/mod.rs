//! Messages, lists and maps as trees of lazy spans and objects. Only `errors` runs Python code.
//!
//! A message starts as a span of its input. Making its object *expands* it by one level: small
//! scalars become objects, and every other field becomes a lazy span that is made into an object
//! when it is first read. A write marks the path to the root dirty, and serializing copies or
//! normalises every span off that path.

pub mod copy;
pub mod encode;
pub mod equal;
pub mod errors;
pub mod list;
pub mod map;
pub mod merge;
mod node;
mod parse;
pub mod scalars;
mod scattered;
pub mod unknown;
