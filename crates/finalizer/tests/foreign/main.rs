//! Files that other tools wrote. Only Cargo runs these: under Bazel each would need every header of
//! every toolkit as an input.

mod cuda;
mod fatbins;
mod ir;
#[path = "../finalizer/support.rs"]
#[allow(dead_code, reason = "the other suite uses the rest")]
mod support;
