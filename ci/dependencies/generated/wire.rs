//! Stands for a crate such as `bytes`, which both prost and other libraries use.

/// Encoded bytes.
#[derive(Debug, PartialEq)]
pub struct Bytes(pub Vec<u8>);
