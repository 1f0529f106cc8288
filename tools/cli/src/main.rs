//! Inspects, verifies and checks binaries built with cukiln.

fn main() {}
