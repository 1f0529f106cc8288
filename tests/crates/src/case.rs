//! Makes a kernel of a function.

use cukiln::Error;
use cukiln::prelude::*;

use crate::{Input, Output};

/// Thread `i` reads the bytes between bounds `i` and `i + 1`.
type Launch = fn(
    &Device,
    LaunchConfig,
    &DeviceBuffer<u8>,
    &DeviceBuffer<usize>,
    &mut DeviceBuffer<Output>,
) -> Result<(), Error>;

/// One crate's function and its kernel. [`case!`](crate::case!) defines one.
pub struct Case {
    /// The path of the case's module, which is named after the crate.
    pub module: &'static str,
    /// Makes one thread's input, on the host.
    pub source: fn(&mut fastrand::Rng) -> Vec<u8>,
    /// The function under test.
    pub function: fn(&mut Input<'_>, &mut Output),
    /// Launches the kernel that calls it.
    pub launch: Launch,
}

impl Case {
    pub(crate) fn name(&self) -> &'static str {
        self.module.rsplit_once("::").map_or(self.module, |(_, name)| name)
    }
}

/// Defines `CASE` from a function and the source of its input, which is by default noise.
#[macro_export]
macro_rules! case {
    ($([$($attribute:tt)*])? $function:ident) => {
        $crate::case!($([$($attribute)*])? $function, $crate::sources::noise);
    };
    ($([$($attribute:tt)*])? $function:ident, $source:path) => {
        #[cukiln::prelude::cuda_module]
        mod kernels {
            use cukiln::prelude::*;

            #[kernel]
            $($($attribute)*)?
            pub fn apply(bytes: &[u8], bounds: &[usize], mut outputs: DisjointSlice<$crate::Output>) {
                for (i, output) in outputs.iter_mut() {
                    super::$function(&mut $crate::Input::new(&bytes[bounds[i]..bounds[i + 1]]), output);
                }
            }
        }

        pub const CASE: $crate::Case = $crate::Case {
            module: module_path!(),
            source: $source,
            function: $function,
            launch: |device, config, bytes, bounds, outputs| {
                kernels::load(device)?.apply(config, bytes, bounds, outputs)
            },
        };
    };
}

/// As [`case!`](crate::case!), for a function that allocates.
#[macro_export]
macro_rules! heap_case {
    ($($arguments:tt)*) => {
        $crate::case!([#[heap]] $($arguments)*);
    };
}
