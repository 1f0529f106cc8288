//! Tests of the arch that the code is being built for, like `__CUDA_ARCH__`.
//!
//! Each is a constant in a GPU build, so the branch that is not taken may use what the arch lacks.

/// The compute capability being built for, as 90 for sm_90, or 0 on the host.
#[inline(never)]
fn number() -> u32 {
    0
}

/// Whether this is GPU code for compute capability `major.minor` or later.
///
/// It is false on the CPU executor, so a kernel takes its fallback there.
#[inline(always)]
pub fn at_least(major: u32, minor: u32) -> bool {
    is_gpu() && number() >= major * 10 + minor
}

/// Whether this is GPU code, as opposed to host code or the CPU executor.
#[inline(always)]
pub fn is_gpu() -> bool {
    number() != 0
}
