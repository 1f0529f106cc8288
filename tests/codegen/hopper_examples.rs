//! The Hopper examples keep their matrices in registers, and the assembler has nothing to warn of, such as
//! a `wgmma` that it must serialise. A bounds check can make them spill, but for `breakpoints`.
// RUN: --arch sm_90a
// LACKS: .local
// SPILLS: no
// HAS: brkpt
// QUIET:
// RUN: --arch sm_90a --line-info
// LACKS: .local
// SPILLS: no
// HAS: .loc
// QUIET:
// RUN: --arch sm_90a --disable breakpoints
// LACKS: brkpt
#![allow(dead_code)] // Only the kernels matter.

#[path = "../../examples/hopper/attention.rs"]
mod attention;
#[path = "../../examples/hopper/gemm.rs"]
mod gemm;

use cukiln::half::bf16;
use cukiln::{Device, DeviceBuffer, Error};

pub fn instantiate(
    device: &Device,
    input: &DeviceBuffer<bf16>,
    output: &mut DeviceBuffer<bf16>,
) -> Result<(), Error> {
    let (attention, shape) =
        (attention::Attention::load(device)?, attention::Shape { heads: 1, tokens: 1 });
    attention.run::<64>(shape, [input; 3], output)?;
    attention.run::<128>(shape, [input; 3], output)
}
