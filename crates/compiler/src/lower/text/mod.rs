//! Every rewrite of text, each with the reason why LLVM's C API cannot do it.
//!
//! `line_tables` and `debug_info` rewrite the IR as the shard is read. The others are passes over the PTX.

pub(super) mod breakpoints;
pub(super) mod debug_info;
pub(super) mod declarations;
pub(super) mod inlined_lines;
pub(super) mod line_tables;
pub(super) mod traps;
