//! The finalizer, on NVIDIA's real libraries. No test needs a GPU.

mod cache;
mod inputs;
mod inventory;
mod routes;
mod support;
