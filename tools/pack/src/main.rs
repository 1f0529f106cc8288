//! The bundle packer stage of cukiln.

fn main() {}
