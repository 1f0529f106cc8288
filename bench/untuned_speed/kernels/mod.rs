//! Kernels as a Rust programmer first writes them. They are frozen: a gain must come from the compiler
//! or the library, so change these only to mend a wrong result.

pub mod graphs;
pub mod images;
pub mod later;
pub mod models;
pub mod numbers;
pub mod physics;
pub mod rays;
pub mod signals;
pub mod sorting;
pub mod text;
pub mod unseen;
pub mod vec3;
