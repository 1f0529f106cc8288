use cukiln::parts::PerThread;
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    macro_rules! element {
        () => { [u64; 8] };
    }

    #[kernel]
    pub fn has_another_type_later(_chunks: DisjointChunks<element!(), PerThread>) {}

    macro_rules! element {
        () => { u8 };
    }

    #[kernel]
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn needs_a_feature() {}
}

fn main() {}
