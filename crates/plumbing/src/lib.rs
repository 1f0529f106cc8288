//! Helpers that know nothing of GPUs: error reports and a parallel map. This API is not stable.

pub mod parallel;
pub mod report;
