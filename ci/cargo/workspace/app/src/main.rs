use cukiln::prelude::*;

#[cfg(generated)]
include!(concat!(env!("OUT_DIR"), "/step.rs"));

#[cuda_module]
mod kernels {
    use super::*;

    #[cfg(feature = "extra")]
    #[kernel]
    pub fn extra(mut out: DisjointSlice<u32>) {
        if let Some(out) = out.get_mut(thread::index_1d()) {
            *out += STEP;
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let config = LaunchConfig::for_num_elems(2);
    let mut values = device.zeros::<u32>(2)?;
    by_git::kernels::load(&device)?.add_one(config, &mut values)?;
    by_registry::kernels::load(&device)?.double(config, &mut values)?;
    by_path::kernels::load(&device)?.map(config, move |x| x * STEP, &mut values)?;
    #[cfg(feature = "extra")]
    kernels::load(&device)?.extra(config, &mut values)?;
    println!("values: {:?}", values.to_vec()?);
    Ok(())
}
