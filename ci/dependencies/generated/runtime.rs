//! Stands for the prost crate.

pub use wire::Bytes;

/// What generated types implement.
pub trait Message {
    /// The message on the wire.
    fn encode(&self) -> Bytes;
}
