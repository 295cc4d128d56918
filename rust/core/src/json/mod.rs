//! Transcoders between wire bytes and JSON.
