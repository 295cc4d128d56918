//! Checkpoint index tables.
