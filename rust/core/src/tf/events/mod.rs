//! Scalars from event files.
