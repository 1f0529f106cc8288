#[cukiln::cuda_module]
mod kernels {
    #[kernel]
    #[cliffs(allow(local_arrays))]
    fn unknown_name() {}

    #[kernel]
    #[cliffs(forbid(loop_spill))]
    fn unknown_level() {}

    #[kernel]
    #[cliffs(allow(loop_spill), deny(loop_spill))]
    fn both_levels() {}

    #[kernel]
    #[cliffs]
    fn no_level() {}

    #[cliffs(deny(loop_spill))]
    fn no_kernel() {}
}

fn main() {}
