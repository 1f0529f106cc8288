//! Reads and writes the files that `cukiln_formats` defines. This API is not stable.

pub mod files;
pub mod modules;
pub mod sidecars;
