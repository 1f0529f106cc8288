//! A kernel that needs compute capability 8.0, in a target that claims 7.5.

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn warp_total(mut values: DisjointSlice<u32>) {
        let total = warp::redux_sync_add(u32::MAX, 1u32);
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value = total;
        }
    }
}
