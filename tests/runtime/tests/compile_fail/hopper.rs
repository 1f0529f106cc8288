use cukiln::half::{bf16, f16};
use cukiln::prelude::*;
use cukiln::tile::{RowMajor, SharedTile};
use cukiln::wgmma::InFlight;

unsafe fn misuse(a: &SharedTile<f16, 64, 64>, b: &SharedTile<bf16, 64, 64>, plain: &SharedTile<f16, 64, 64, RowMajor>) {
    let mut sums = InFlight::<f32, 64>::zeros();
    unsafe {
        sums.mma(a.all().k_major(), b.all().k_major());
        sums.mma(a.part::<32>(0).k_major(), a.all().k_major());
        sums.mma(plain.all().k_major(), a.all().k_major());
    }
    sums.for_each(|_, _| {});
}

#[cuda_module]
mod kernels {
    #[kernel]
    #[dependent_launch]
    pub fn early() {}

    #[kernel]
    #[cluster_launch(2)]
    pub fn flat() {}

    #[kernel]
    #[cluster_launch(4, 4, 1)]
    pub fn large() {}

    #[kernel]
    #[needs_cc(9.0b)]
    pub fn unheard_of() {}
}

fn main() {}
