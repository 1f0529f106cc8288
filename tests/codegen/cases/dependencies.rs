//! A dependency's log level is off, and its fast path is forgiven. What has no other path is refused.
// RUN: --arch sm_80
// KERNEL: logs
// LACKS: call
// LACKS: ld.
// LACKS: st.
// KERNEL: hashes
// HAS: call ... Hasher
// FAIL: --arch sm_90
// HAS: setting` uses the mutable host static `exact::habits::SCALE`
// HAS: in_a_loop` uses x86 assembly
// LACKS: hashes`
// HAS: random` uses the x86 intrinsic `llvm.x86.rdrand.32` ... -Ctarget-cpu

use cukiln::prelude::*;
use exact::habits;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn logs(x: f32) {
        if habits::level() >= 3 {
            habits::log(format_args!("{x} {}", habits::needs_host()));
        }
    }

    #[kernel]
    #[heap]
    pub fn hashes(x: u32) {
        assert_ne!(habits::Hasher::detect().hash(x), 0);
    }

    #[kernel]
    pub fn setting(x: usize) {
        assert!(!arch::at_least(9, 0) || habits::scaled(x) > 7);
    }

    #[kernel]
    pub fn in_a_loop(mut values: [u32; 9], len: usize) {
        if arch::at_least(9, 0) {
            habits::rotate_all(&mut values[..len]);
        }
    }

    #[kernel]
    pub fn random(x: u32) {
        if arch::at_least(9, 0) && x > 0 {
            // SAFETY: it never runs.
            assert_ne!(unsafe { habits::random() }, 0);
        }
    }
}
