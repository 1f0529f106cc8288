//! Runs LLVM's optimiser, and settles what only inlining shows.

pub(super) mod aligned_locals;
pub(super) mod byte_loops;
pub(super) mod convergence;
pub(super) mod debugged_functions;
pub(super) mod inlining_budget;
pub(super) mod kernel_frames;
pub(super) mod kernel_names;
pub(super) mod late_inline_ptx;
pub(super) mod late_locals;
pub(super) mod lazy_statics;
pub(super) mod maths;
pub(super) mod meetings;
pub(super) mod merge_checks;
pub(super) mod o3;
pub(super) mod orderings;
pub(super) mod probe_caches;
pub(super) mod silent_panics;
pub(super) mod simplify;
pub(super) mod sin_cos;
pub(super) mod single_latches;
pub(super) mod widen_copies;
pub(super) mod zip_skips;
