//! Tests of both transcoders on a small schema.
