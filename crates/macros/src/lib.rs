//! The attribute macros of the cukiln crate.
