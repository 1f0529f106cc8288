//! The kernel's side of [`crate::parts`].

pub(crate) mod chunks;
pub(crate) mod owner;
pub(crate) mod tiles;
