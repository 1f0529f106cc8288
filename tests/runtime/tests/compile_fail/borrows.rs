use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn map<F: Fn(f32) -> f32 + Copy>(_function: F, _input: &[f32], _output: DisjointSlice<f32>) {}

    #[kernel]
    pub fn keeps(_output: DisjointSlice<'static, f32>) {}

    #[kernel]
    pub unsafe fn trusting() {}

    #[kernel]
    #[launch_bounds(2048)]
    pub fn too_many_threads() {}
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::cpu();
    let module = kernels::load(&device)?;
    let config = LaunchConfig::linear(1, 1);
    let (input, mut output) = (device.zeros::<f32>(1)?, device.zeros::<f32>(1)?);
    let k = 2.0;
    module.map(config, |x| x * k, &input, &mut output)?;
    module.map(config, |x| x, &output, &mut output)?;
    module.trusting(config)
}
