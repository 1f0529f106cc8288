//! The finalizer stage of cukiln.

fn main() {}
