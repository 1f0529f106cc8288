//! A kernel that calls a generated crate's code, which must be refused.

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn sign(mut out: DisjointSlice<u32>, count: u32) {
        if let Some(value) = out.get_mut(thread::index_1d()) {
            *value = messages::Request { count }.checksum();
        }
    }
}
