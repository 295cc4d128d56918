//! What the transcoders ask of their caller.

use crate::schema::TypeRef;

/// The source of the types that an Any may hold, and of the spellings that lenient JSON allows.
pub trait Types {
    fn find(&mut self, full_name: &str) -> Option<TypeRef>;

    /// The specification's spelling of a JSON scalar that only google's Python runtime reads as a
    /// `kind`: for example, `10` for the integer `"1_0"`. Only a lenient parse asks.
    fn respell(&mut self, _kind: &str, _token: &str) -> Option<String> {
        None
    }
}
