//! Runs a function of each crate in a kernel and on the host, and compares what it records.
//!
//! A case's own code does no float arithmetic on results, as its products and sums may fuse.

mod case;
mod input;
mod output;
mod runner;
pub mod sources;

pub use case::Case;
pub use input::Input;
pub use output::{Output, Record};
pub use runner::run;
