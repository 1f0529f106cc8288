//! GPU kernels and their host code in one file, on stable Rust.
