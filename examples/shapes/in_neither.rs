//! Generic kernels that nothing instantiates: the module loads, and the binary holds no image.

use cukiln::prelude::*;

fn main() -> Result<(), cukiln::Error> {
    generic::kernels::load(&Device::from_env()?).map(drop)
}
