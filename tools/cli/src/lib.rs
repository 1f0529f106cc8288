//! The subcommands of `cukiln`, which `cargo cukiln` shares. This API is not stable.

pub mod check;
mod command;
pub mod contents;
pub mod diff;
pub mod doctor;
mod driver;
pub mod expansions;
pub mod explain;
pub mod fetch;
pub mod inspect;
mod output;
pub mod sources;
pub mod tools;
pub mod verify;

pub use command::Command;

/// The outcome of a subcommand.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
