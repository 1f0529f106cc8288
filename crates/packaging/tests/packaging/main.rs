//! The three stages, and the stored formats that they write.

mod pack;
mod sidecars;
mod stored;
