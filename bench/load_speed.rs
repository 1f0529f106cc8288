//! What the first launch of one kernel costs in a program that has 364.

use std::time::Instant;

use cukiln::prelude::*;

macro_rules! kernels {
    ($($name:ident)*) => {
        #[cukiln::cuda_module]
        pub(crate) mod kernels {
            use cukiln::prelude::*;
            $(
                #[kernel]
                pub(crate) fn $name(mut output: DisjointSlice<f32>) {
                    let scale = const { concat!(module_path!(), stringify!($name)).len() as f32 };
                    if let Some(value) = output.get_mut(thread::index_1d()) {
                        *value = (*value * scale).cos();
                    }
                }
            )*
        }
    };
}

macro_rules! modules {
    ($($name:ident)*: $content:tt) => {
        $(pub(crate) mod $name $content)*
    };
}

// 4 × 7 × 13 kernels.
modules!(a b c d: {
    modules!(a b c d e f g: {
        kernels!(a b c d e f g h i j k l m);
    });
});

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::gpu(0)?;
    let mut output = device.zeros::<f32>(32)?;
    let start = Instant::now();
    a::a::kernels::load(&device)?.a(LaunchConfig::linear(1, 32), &mut output)?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    assert_eq!(output.to_vec()?, [1.0; 32]);

    let loaded = cukiln::__private::loaded_images(&device)?;
    let has_linker = std::fs::read_to_string("/proc/self/maps")?.contains("nvJitLink");
    println!("On {device}, `load` and the first launch took {milliseconds:.1} ms.");
    println!("Images loaded: {loaded:?}. nvJitLink loaded: {has_linker}.");
    Ok(())
}
