//! The sidecar stage of cukiln.

fn main() {}
