//! Notes the cliffs that the IR shows. It changes no code.
//!
//! It runs inside `tune`: after the last pass that unrolls, and ahead of those that split loops.

pub(super) mod hot_functions;
pub(super) mod local_arrays;
pub(super) mod missed_unrolls;
