//! GPU kernels and their host code in one file, on stable Rust.
//!
//! ```
//! use cukiln::prelude::*;
//!
//! #[cuda_module]
//! mod kernels {
//!     use super::*;
//!
//!     #[kernel]
//!     pub fn double(input: &[f32], mut output: DisjointSlice<f32>) {
//!         let index = thread::index_1d();
//!         let i = index.get();
//!         if let Some(out) = output.get_mut(index) {
//!             *out = 2.0 * input[i];
//!         }
//!     }
//! }
//!
//! fn main() -> Result<(), cukiln::Error> {
//!     let device = Device::from_env()?;
//!     let input = device.upload(&[1.0f32, 2.0])?;
//!     let mut output = device.zeros::<f32>(2)?;
//!     kernels::load(&device)?.double(LaunchConfig::for_num_elems(2), &input, &mut output)?;
//!     assert_eq!(output.to_vec()?, [2.0, 4.0]);
//!     Ok(())
//! }
//! ```
//!
//! Built with cukiln's Bazel rules, Nix library or `cargo cukiln`, the program holds its kernels as
//! machine code for each GPU that you name. Built with plain Cargo, it runs them on the CPU.

// The macros name this crate, and the library uses them too.
extern crate self as cukiln;

mod allocation;
mod argument;
mod backend;
mod buffer;
mod config;
mod cpu;
mod device;
mod dynamic;
mod embedded;
mod entry;
mod environment;
mod error;
mod event;
mod gpu;
mod graph;
mod launcher;
mod library;
mod lock;
mod number;
mod occupancy;
pub mod parts;
mod plain;
mod recording;
mod signature;
mod tensor_shape;
pub mod tma;
mod view;

pub use argument::{SliceArg, SliceArgMut};
pub use buffer::{BufferSlice, BufferSliceMut, DeviceBuffer, PinnedBuffer, Tensor, TensorMut};
pub use config::LaunchConfig;
pub use cukiln_formats::signature::{ArgumentKind, Carrier, Scalar, ValueType};
pub use cukiln_macros::{
    View, constant, cuda_module, device, gpu_printf, kernel, launchers, ptx_asm,
};
pub use device::Device;
pub use dynamic::{Arg, Kernel, Module};
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use graph::Graph;
pub use library::disjoint::DisjointSlice;
pub use library::globals::{ConstantMemory, DeviceGlobal, Global};
pub use library::parts::chunks::DisjointChunks;
pub use library::parts::tiles::DisjointTiles;
pub use library::phases::SharedMemory;
pub use library::shared::{DynamicSharedArray, SharedArray, SharedRef};
pub use library::{
    arch, async_copy, atomic, barrier, bf16x2, block, cluster, f16x2, fence, float, fp8, grid,
    hint, mbarrier, pipeline, thread, tile, vector, warp, warpgroup, wgmma, wmma,
};
pub use occupancy::{Occupancy, can_launch};
pub use plain::{Atomic, HostValue, Zeroable};
pub use signature::{Argument, Signature};
pub use view::{View, ViewArg};
pub use {cudarc, half};

/// What most files with kernels need.
pub mod prelude {
    pub use crate::{
        ConstantMemory, Device, DeviceBuffer, DeviceGlobal, DisjointChunks, DisjointSlice,
        DisjointTiles, DynamicSharedArray, LaunchConfig, SharedArray, SharedMemory, arch, block,
        constant, cuda_module, device, gpu_printf, kernel, ptx_asm, shared_array, thread, warp,
    };
}

/// For the macros' expansions, for `cukiln-python`, and for cukiln's own tests. Any release may change it.
#[doc(hidden)]
pub mod __private {
    pub use cukiln_formats::descriptor::{KernelHeader, RawKernel};

    pub use crate::device::loaded_images;
    pub use crate::dynamic::load_image;
    pub use crate::entry::{KernelValue, ParameterReader, copy_of};
    pub use crate::gpu::driver_version;
    pub use crate::launcher::{Launch, Launcher, cluster_flags, left_out, reserve_shared};
    pub use crate::library::foreign::{Fits, Immediate, Operand, Slot, extern_call, inline_ptx};
    pub use crate::library::printf::{Printable, c_format, vprintf};
    pub use crate::library::runtime;
    pub use crate::signature::{
        Probe, SignatureParts, Unresolved, entry_prefix, entry_prefix_len, text_bytes,
    };
}
