//! Every rewrite of text, each with the reason why LLVM's C API cannot do it.
//!
//! `line_tables` and `variables` rewrite the IR as the shard is read. The others are passes over the PTX.

pub(super) mod breakpoints;
pub(super) mod declarations;
pub(super) mod inlined_lines;
pub(super) mod line_tables;
mod metadata;
pub(super) mod traps;
pub(super) mod variables;
