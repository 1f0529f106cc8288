//! The result of a step. Errors are only ever printed, so they need no type of their own.

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
