//! Advice to the optimiser.

/// Unrolls the innermost loop around this call: `count` times, or fully if `count` is 0 and the
/// trip count is a constant. `count` must be a constant.
///
/// Inside a `#[cuda_module]`, `#[unroll]` or `#[unroll(4)]` on the loop does the same.
#[inline(never)]
pub fn unroll(count: u32) {
    let _ = count;
}
