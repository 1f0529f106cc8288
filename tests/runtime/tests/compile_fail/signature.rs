#[cukiln::cuda_module]
mod kernels {
    #[kernel]
    fn returns() -> u32 {
        0
    }

    #[kernel]
    async fn asynchronous() {}

    #[kernel]
    extern "C" fn with_convention() {}

    #[kernel]
    fn load() {}

    #[kernel]
    fn mutable_slice(_: &mut [f32]) {}

    #[kernel]
    fn host_reference(_: &f32) {}

    #[kernel]
    fn kept(_: &'static [f32]) {}

    #[kernel]
    fn nested_reference(_: &[(u32, &'static str)]) {}

    #[kernel]
    fn function_pointer(_: fn(f32) -> f32) {}

    #[kernel]
    fn anonymous(_: impl Copy) {}

    #[kernel]
    fn grid_constant_value(#[grid_constant] _: [u32; 64]) {}

    #[kernel]
    fn grid_constant_slice(#[grid_constant] _: &[u32]) {}

    #[kernel]
    fn conditional(#[cfg(unix)] _: u32) {}

    #[kernel]
    #[needs_cc(80)]
    fn bad_floor() {}

    #[kernel]
    #[launch_bounds]
    fn no_bounds() {}
}

fn main() {}
