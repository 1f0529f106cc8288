use cukiln::prelude::*;

fn main() -> Result<(), cukiln::Error> {
    println!("has a GPU: {}", links_cuda::has_gpu());
    let device = Device::from_env()?;
    let mut values = device.zeros::<u32>(2)?;
    let config = LaunchConfig::for_num_elems(2);
    mixed::kernels::load(&device)?.scaled(config, |x| x + 1, &mut values)?;
    println!("values: {:?}", values.to_vec()?);
    Ok(())
}
