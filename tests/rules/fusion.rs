//! Reaches a product and a sum in two crates. Their types tell them apart in the PTX.

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn both(mut narrow: DisjointSlice<f32>, mut wide: DisjointSlice<f64>, a: f32, b: f64) {
        if let Some(value) = narrow.get_mut(thread::index_1d()) {
            *value = plain::multiply_add(a, *value);
        }
        if let Some(value) = wide.get_mut(thread::index_1d()) {
            *value = indirect::multiply_add(b, *value);
        }
    }
}
