//! The formats, through their public API.

mod pack;
mod ptx;
mod sidecars;
mod stored;
