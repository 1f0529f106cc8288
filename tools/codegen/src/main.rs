//! The codegen stage of cukiln.

fn main() {}
