//! An ordinary library that kernels call, and whose host code uses a dependency of the generated crate.

/// For kernels.
#[inline(never)]
pub fn double(x: u32) -> u32 {
    2 * x
}

/// For the host.
pub fn total(bytes: &wire::Bytes) -> u32 {
    bytes.0.iter().copied().map(u32::from).sum()
}
