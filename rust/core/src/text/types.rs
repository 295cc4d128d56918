//! What the transcoders need in order to look inside an Any.

use crate::schema::MessageType;

/// The source of the types that an Any may hold.
pub trait Types {
    fn find(&mut self, full_name: &str) -> Option<&'static MessageType>;

    /// Any encoding of a type that `find` gave, in normal form; or the text of its decode error.
    /// The caller has limited its depth.
    fn normalise(&mut self, full_name: &str, data: &[u8]) -> Result<Vec<u8>, String>;
}
