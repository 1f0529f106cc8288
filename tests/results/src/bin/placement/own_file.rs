//! A module of kernels in a file of its own.

use cukiln::prelude::*;

cukiln::launchers!();

#[kernel]
#[launch_bounds(8)]
pub fn fill<T: Copy>(value: T, mut data: DisjointSlice<T>) {
    data.iter_mut().for_each(|(_, out)| *out = value);
}
