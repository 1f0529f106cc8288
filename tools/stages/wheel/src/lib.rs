//! Packs a linked library and a project's Python files into a wheel. This API is not stable.

mod archive;
mod pack;
mod pieces;
mod platform;
mod project;
mod sources;

pub use self::pack::pack;
pub use self::project::package_name;
pub use self::sources::{FOLDER, Sources, sources_in};

/// The name of the file that describes a Python project.
pub const PROJECT_FILE: &str = "pyproject.toml";

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
