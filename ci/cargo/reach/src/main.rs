use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn steps(count: u32, mut values: DisjointSlice<u32>) {
        let Some(value) = values.get_mut(thread::index_1d()) else { return };
        for x in 0..count {
            println!("{}", &&x);
            *value ^= x;
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let (config, mut values) = (LaunchConfig::for_num_elems(1), device.zeros(1)?);
    kernels::load(&device)?.steps(config, host_only::total(outer::mix(0) % 7), &mut values)
}
