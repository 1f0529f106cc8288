//! The catalog of cukiln's device intrinsics.
