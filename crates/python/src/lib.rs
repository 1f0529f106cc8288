//! Exports functions that launch kernels to Python, where they take the arrays of PyTorch, JAX, CuPy
//! and NumPy.
//!
//! ```
//! use cukiln::{Device, Error, Tensor, TensorMut};
//!
//! /// Copies `source` to `target`.
//! #[cukiln_python::export(T = [f32, i64])]
//! fn copy<T: Copy>(device: &Device, source: Tensor<T>, mut target: TensorMut<T>) -> Result<(), Error> {
//!     target.expect_shape(source.shape())?;
//!     device.copy(&source, &mut target)
//! }
//! ```
//!
//! `cargo cukiln wheel`, Bazel's `cuda_rust_wheel` and Nix's `buildWheel` make a wheel of such a crate.

#[cfg(panic = "abort")]
compile_error!("a panic must become a Python exception, so build with `panic = \"unwind\"`");

mod arrays;
mod call;
mod element;
mod export;
mod failure;
mod module;
mod place;
mod stop;
mod xla;

pub use cukiln_macros::export;

/// For the macro's expansion. Any release may change it.
#[doc(hidden)]
pub mod __private {
    pub use cukiln::__private::text_bytes;
    pub use inventory;

    pub use crate::call::{Call, Kind, Parameter};
    pub use crate::element::Element;
    pub use crate::export::Export;
    pub use crate::failure::Failure;
}
