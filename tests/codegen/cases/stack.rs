//! Only functions that may recurse check the stack, and only their kernels mark its top.
// RUN: --arch sm_80
// One for each of `depth` and `visit`, and one for each of their kernels.
// COUNT: 4 .local .b32 cukiln_stack_probe

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cukiln::prelude::*;

fn depth(n: u32) -> u32 {
    if n < 2 { n } else { depth(n - 1) ^ (3 * depth(n - 2)) }
}

/// It names no function, so only a pointer can lead back to it.
struct Visitor(fn(&Visitor, u32) -> u32);

fn visit(visitor: &Visitor, n: u32) -> u32 {
    if n == 0 { 1 } else { (visitor.0)(visitor, n - 1).rotate_left(n) ^ n }
}

static LEAVES: [fn(u32) -> u32; 2] = [|n| n + 1, |n| n * 3];
static VISITORS: [Visitor; 2] = [Visitor(visit), Visitor(|_, n| n)];

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: direct
    // HAS: cukiln_stack_guard
    #[kernel]
    pub fn direct(n: u32, out: &[AtomicU32]) {
        out[0].store(depth(n), Relaxed);
    }

    // KERNEL: cycle_of_pointers
    // HAS: cukiln_stack_guard
    #[kernel]
    pub fn cycle_of_pointers(which: usize, n: u32, out: &[AtomicU32]) {
        out[0].store((VISITORS[which].0)(&VISITORS[which], n), Relaxed);
    }

    // KERNEL: pointer_to_leaf
    // LACKS: cukiln_stack_guard
    #[kernel]
    pub fn pointer_to_leaf(which: usize, n: u32, out: &[AtomicU32]) {
        out[0].store(LEAVES[which](n), Relaxed);
    }
}
