//! Examples as columns.
