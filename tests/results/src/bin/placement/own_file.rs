//! A module of kernels in a file of its own.

use cukiln::prelude::*;

cukiln::launchers!();

#[kernel]
#[launch_bounds(8)]
pub fn config<T: Copy>(config: T, mut data: DisjointSlice<T>) {
    data.iter_mut().for_each(|(_, out)| *out = config);
}

#[allow(dead_code)]
unsafe fn in_a_block(_: DisjointSlice<i32>) {
    panic!("this is not the kernel");
}

const _: () = {
    #[kernel]
    pub fn in_a_block(mut data: DisjointSlice<i32>) {
        data.iter_mut().for_each(|(_, value)| *value += 1);
    }
};
