//! Makes kernels faster, in ways that LLVM's optimiser would undo.
//!
//! Each of these passes can be turned off. `inline_helpers` inlines the functions that they add.

pub(super) mod aligned_shared;
pub(super) mod batches;
pub(super) mod byte_products;
pub(super) mod choices;
pub(super) mod compares;
pub(super) mod counted_walks;
pub(super) mod gathers;
pub(super) mod implied_checks;
pub(super) mod impossible_cases;
pub(super) mod late_extensions;
pub(super) mod loaded_indices;
pub(super) mod long_copies;
pub(super) mod loop_checks;
pub(super) mod narrow_indices;
pub(super) mod read_ahead;
pub(super) mod read_only_loads;
pub(super) mod reciprocals;
pub(super) mod rejoins;
pub(super) mod remainders;
pub(super) mod remaining_lengths;
pub(super) mod repeated_sums;
pub(super) mod roundings;
pub(super) mod saturating_casts;
pub(super) mod small_launches;
pub(super) mod thread_checks;
