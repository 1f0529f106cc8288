//! Turns the host's IR into IR for NVPTX, in which each call is lowered or marked as refused.

pub(super) mod atomic_orderings;
pub(super) mod byval;
pub(super) mod contraction;
pub(super) mod entries;
pub(super) mod foreign_calls;
pub(super) mod formatting;
pub(super) mod fusion_twins;
pub(super) mod intrinsics;
pub(super) mod once;
pub(super) mod panic_messages;
pub(super) mod probes;
pub(super) mod prune;
pub(super) mod refusal_markers;
pub(super) mod retarget;
pub(super) mod static_addresses;
pub(super) mod unroll_hints;
pub(super) mod x86_assembly;
pub(super) mod x86_intrinsics;
