//! What the parser reads from: JSON text, or a tree of values that stands for it.

use std::borrow::Cow;
use std::hash::Hash;
use std::ops::Deref;

use super::FaultKind;
use super::fault::Outcome;

/// A finite number.
#[derive(Clone, Copy)]
pub enum Numeral<'a> {
    Text(&'a [u8]),
    Whole(i128),
    /// An infinity stands for a whole number that is too large for a double.
    Real(f64),
}

/// A cursor on a value or a key. A method that takes a `FaultKind` fails with it, and stays where it
/// is, if something else is there.
pub trait Source {
    /// UTF-8.
    type Text: Deref<Target = [u8]> + Clone + Eq + Hash;

    /// The place of the cursor, which a fault gives as its offset.
    fn at(&self) -> usize;
    /// Goes between the current member's key and its value.
    fn seek(&mut self, at: usize);
    /// The first byte of the value's JSON if it is an object, a list, a string or null.
    fn peek(&self) -> Option<u8>;

    fn null(&mut self) -> bool;
    fn bool(&mut self) -> Option<bool>;
    fn number(&mut self, kind: FaultKind) -> Outcome<Numeral<'_>>;
    fn not_finite(&mut self) -> Option<f64>;
    fn string(&mut self, kind: FaultKind) -> Outcome<Self::Text>;

    /// Opens an object, and tells whether it has a member.
    fn open_object(&mut self) -> Outcome<bool>;
    /// Reads a member's key, and goes to its value.
    fn key(&mut self) -> Outcome<Self::Text>;
    /// Goes to the next member if there is one, or else closes the object.
    fn next_member(&mut self) -> Outcome<bool>;
    fn open_list(&mut self) -> Outcome<bool>;
    fn next_element(&mut self) -> Outcome<bool>;

    /// Passes any value. A source that has to look inside it takes at most `levels` of brackets.
    fn pass(&mut self, levels: usize, lenient: bool) -> Outcome;
    /// Passes the scalar or the key at `start`, and gives its JSON.
    fn scalar_at(&mut self, start: usize) -> Option<Cow<'_, str>>;
    /// Passes an object if it is empty, and tells whether it was.
    fn empty_object(&mut self) -> Outcome<bool>;
    /// Looks ahead for this object's "@type", and gives its place too. The limits are as for `pass`.
    fn type_url(&mut self, levels: usize, lenient: bool) -> Outcome<(usize, Self::Text)>;
    /// Whether the key at `start` is the first with its spelling in the object that opens at `object`.
    fn is_new_key(&mut self, object: usize, start: usize, key: &[u8]) -> Outcome<bool>;
    /// Checks that nothing follows the root.
    fn end(&self) -> Outcome;
}
