//! What `#[cliffs]` calls each warning of a loss of speed.

/// An array is in local memory although its loops have constant lengths.
pub const LOCAL_ARRAY: &str = "local_array";
/// `#[unroll]` was not honoured.
pub const MISSED_UNROLL: &str = "missed_unroll";
/// A hot loop spills registers.
pub const LOOP_SPILL: &str = "loop_spill";

/// Every name.
pub const ALL: [&str; 3] = [LOCAL_ARRAY, MISSED_UNROLL, LOOP_SPILL];
