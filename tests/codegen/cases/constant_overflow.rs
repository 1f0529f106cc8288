//! Constants that each fit, but not together, are named with their sizes.
// FAIL:
// COUNT: 1 error:
// HAS: 76000 bytes, of 65536 at most: `constant_overflow::HIGH` (40000 bytes), `constant_overflow::LOW` (36000 bytes)
// HAS: kernels::high` ... constant_overflow.rs:25: ... HIGH[index] ... = help:

use cukiln::prelude::*;

#[constant]
static LOW: ConstantMemory<[f32; 9_000]> = ConstantMemory::new([1.0; 9_000]);
#[constant]
static HIGH: ConstantMemory<[f32; 10_000]> = ConstantMemory::new([2.0; 10_000]);

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn low(mut output: DisjointSlice<f32>) {
        output.iter_mut().for_each(|(index, out)| *out = LOW[index]);
    }

    #[kernel]
    pub fn high(mut output: DisjointSlice<f32>) {
        output.iter_mut().for_each(|(index, out)| *out = HIGH[index]);
    }
}
