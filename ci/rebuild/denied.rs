//! A kernel with a cliff that it denies.

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    #[cliffs(deny(missed_unroll))]
    pub fn waits(turns: u32) {
        #[unroll]
        for _ in 0..turns {
            thread::sync_threads();
        }
    }
}
