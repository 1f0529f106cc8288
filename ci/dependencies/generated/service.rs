//! A kernel library whose host code uses a generated crate.

use cukiln::prelude::*;
use runtime::Message;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn sum_doubles(mut out: DisjointSlice<u32>, count: u32) {
        if let Some(value) = out.get_mut(thread::index_1d()) {
            // A generated type's fields need none of its crate's code.
            let request = messages::Request { count };
            for index in 0..request.count as i16 {
                *value += maths::double(index as u32);
            }
        }
    }

    #[kernel]
    pub fn fill<F: Fn(u32) -> u32 + Copy>(mut out: DisjointSlice<u32>, f: F, x: u32) {
        if let Some(value) = out.get_mut(thread::index_1d()) {
            *value = f(x);
        }
    }
}

/// Compiles only if the generated crate and `maths` have the same `wire::Bytes`.
pub fn encoded_total(count: u32) -> u32 {
    maths::total(&messages::Request { count }.encode())
}
