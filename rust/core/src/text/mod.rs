//! Transcoders between wire bytes and text format.
