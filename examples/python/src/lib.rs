//! RMSNorm and SwiGLU, forward and backward, in `f32` and `bf16`, for Python.
#![forbid(unsafe_code)]

mod pack;
mod rms_norm;
mod swiglu;
