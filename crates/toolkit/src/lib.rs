//! Fetches and verifies the CUDA libraries that cukiln pins, and finds the parts of rustc it uses.
//!
//! This crate is an implementation detail of cukiln's tools; its API is not stable.

mod error;
mod fetch;
mod lock;
mod rust;

use std::path::{Path, PathBuf};

use cukiln_plumbing::report::describe;
pub use error::Error;
pub use lock::{Cuda, Pin, Wheel};
pub use rust::Rust;

/// The root of a pinned toolkit for a test: the folder in `CUKILN_TEST_CUDA_13_0` and the like,
/// where the build system provides one, else a fetched one.
///
/// # Panics
/// Where it cannot be had, so that such a test fails.
pub fn for_test(version: &str) -> PathBuf {
    let variable = format!("CUKILN_TEST_CUDA_{}", version.replace('.', "_"));
    std::env::var_os(variable).map(PathBuf::from).unwrap_or_else(|| {
        let root = Cuda::pinned().pin(Some(version)).and_then(Pin::fetch);
        root.unwrap_or_else(|error| panic!("{}", describe(&error)))
    })
}

/// Unpacks the default toolkit's `fatbinary` under `dir`, for a test that needs real fatbins.
///
/// # Panics
/// Where it cannot be had, so that such a test fails.
pub fn fatbinary_for_test(dir: &Path) -> PathBuf {
    let program = Cuda::pinned().pin(None).and_then(|pin| pin.unpack_program("fatbinary", dir));
    program.unwrap_or_else(|error| panic!("{}", describe(&error)))
}
