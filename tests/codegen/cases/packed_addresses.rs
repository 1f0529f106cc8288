//! An address in a static that is not all whole words is written byte by byte, which needs PTX 7.1.
// RUN: --arch sm_75
// HAS: .version 7.1 ... .target sm_75

#[repr(C, packed)]
struct Packed(&'static u32, u8);

static TABLE: [Packed; 3] = [Packed(&1, 2), Packed(&3, 4), Packed(&5, 6)];

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::prelude::*;

    #[kernel]
    pub fn follow(row: usize, mut output: DisjointSlice<u32>) {
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = *super::TABLE[row].0 + u32::from(super::TABLE[row].1);
        }
    }
}
