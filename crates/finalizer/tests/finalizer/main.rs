//! The finalizer, on NVIDIA's real tools. No test needs a GPU.

mod cache;
mod driver_ptx;
mod inputs;
mod inventory;
mod routes;
mod support;
mod whole_program;
