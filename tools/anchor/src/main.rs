//! The anchor emitter stage of cukiln.

fn main() {}
