use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn owns_heap(_values: Vec<f32>) {}

    #[kernel]
    pub fn unbounded<T>(_value: T) {}

    #[kernel]
    pub fn copy(_input: &[f32], _output: DisjointSlice<f32>) {}

    #[kernel]
    fn private() {}
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::cpu();
    let module = kernels::load(&device)?;
    let config = LaunchConfig::linear(1, 1);
    let mut floats = device.zeros::<f32>(1)?;
    module.copy(config, &[1.0f32][..], &mut floats)?;
    module.private(config)?;
    let _ = kernels::private_CUDA_SIGNATURE;
    Ok(())
}
