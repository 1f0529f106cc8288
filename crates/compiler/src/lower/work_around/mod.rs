//! Keeps the code away from forms that NVPTX or NVIDIA's assemblers get wrong.
//!
//! Each workaround applies to every build, as the driver may assemble the PTX with a copy of any
//! age. They run late, because LLVM's optimiser would undo them. docs/correctness.md lists the
//! assemblers' faults with their releases, and `tests/codegen/cases/workarounds.rs` and
//! `tests/results` have a test of each.

pub(super) mod absolute_values;
pub(super) mod boolean_floats;
pub(super) mod constant_pointers;
pub(super) mod float_bits;
pub(super) mod inline_helpers;
pub(super) mod inline_snippets;
pub(super) mod large_factors;
pub(super) mod local_atomics;
pub(super) mod nan_selects;
pub(super) mod narrow_integers;
pub(super) mod narrow_selects;
pub(super) mod negated_extremes;
pub(super) mod ordered_loads;
pub(super) mod recursion;
pub(super) mod scalarise;
pub(super) mod sign_bits;
pub(super) mod signed_indices;
pub(super) mod signed_parameters;
pub(super) mod undefined_values;
pub(super) mod unsigned_floats;
pub(super) mod wide_shift_counts;
