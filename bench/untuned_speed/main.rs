//! Times kernels that nobody tuned against their twins in CUDA C++, which it builds with the `nvcc` on
//! the `PATH`. Both run on the same buffers, and their results are compared. Arguments choose kernels by name.

mod cases;
mod contest;
mod kernels;
#[path = "../kernel_speed/nvcc.rs"]
mod nvcc;
mod scenes;
#[path = "../kernel_speed/timing.rs"]
mod timing;

use cukiln::cudarc::driver::CudaContext;
use cukiln::{Device, Module};

use crate::contest::Bench;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const TWINS: &str = concat!(
    include_str!("twins/common.cu"),
    include_str!("twins/rays.cu"),
    include_str!("twins/graphs.cu"),
    include_str!("twins/sorting.cu"),
    include_str!("twins/signals.cu"),
    include_str!("twins/physics.cu"),
    include_str!("twins/images.cu"),
    include_str!("twins/text.cu"),
    include_str!("twins/numbers.cu"),
    include_str!("twins/models.cu"),
    include_str!("twins/later.cu"),
    include_str!("twins/unseen.cu"),
);

fn main() -> Result {
    Device::gpu(0)?;
    let context = CudaContext::new(0)?;
    // SAFETY: all work is on one stream.
    unsafe { context.disable_event_tracking() };
    let device = Device::from_stream(context.new_stream()?)?;
    let folder = tempfile::tempdir()?;
    let twins = Module::from_files(&device, &[nvcc::build(folder.path(), TWINS)?])?;
    println!("{device}");
    let mut bench =
        Bench { device, twins, chosen: std::env::args().skip(1).collect(), ratios: Vec::new() };
    let sets = [cases::run_frozen, cases::run_later, cases::run_unseen];
    if sets.into_iter().map(|set| table(&mut bench, set)).sum::<Result<usize>>()? == 0 {
        return Err(format!("there is no kernel named {}", bench.chosen.join(" or ")).into());
    }
    Ok(())
}

/// Prints the table of one set of kernels, and gives the number of its rows.
fn table(bench: &mut Bench, run: fn(&mut Bench) -> Result) -> Result<usize> {
    println!("\n| Kernel | cukiln, ms | nvcc, ms | Ratio |\n|---|---|---|---|");
    run(bench)?;
    let ratios = std::mem::take(&mut bench.ratios);
    if let Some(worst) = ratios.iter().copied().reduce(f64::max) {
        let logarithms: f64 = ratios.iter().map(|ratio| ratio.ln()).sum();
        let mean = (logarithms / ratios.len() as f64).exp();
        println!("\nGeometric mean {mean:.3}; worst {worst:.3}.");
    }
    Ok(ratios.len())
}
