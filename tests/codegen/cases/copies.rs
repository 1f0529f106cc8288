//! Copies and fills go by words. The long number is eight bytes of 7.
// RUN: --arch sm_90
// KERNEL: copies
// HAS: ld.global.nc.b64
// KERNEL: fills
// LACKS: st.local.b8
// KERNEL: long_fills
// HAS: 506381209866536711
// KERNEL: loops
// HAS: 506381209866536711
// RUN: --arch sm_90 --disable byte_loops
// KERNEL: loops
// LACKS: 506381209866536711
// RUN: --arch sm_90 --disable long_copies --disable aligned_locals
// KERNEL: copies
// LACKS: ld.global.nc.b64
// KERNEL: fills
// HAS: st.local.b8
// KERNEL: long_fills
// LACKS: 506381209866536711

#[cukiln::cuda_module]
pub mod kernels {
    use std::mem::MaybeUninit;

    #[cukiln::kernel]
    pub fn copies(input: &[MaybeUninit<u8>]) {
        let mut bytes = [MaybeUninit::uninit(); 200];
        bytes[..input.len()].copy_from_slice(input);
        std::hint::black_box(&bytes);
    }

    #[cukiln::kernel]
    pub fn loops(len: usize) {
        let mut bytes = [MaybeUninit::uninit(); 200];
        for byte in &mut bytes[..len] {
            byte.write(7u8);
        }
        std::hint::black_box(&bytes);
    }

    #[cukiln::kernel]
    pub fn fills() {
        std::hint::black_box(&mut [7u8; 64]);
    }

    #[cukiln::kernel]
    pub fn long_fills() {
        std::hint::black_box(&mut [7u8; 65]);
    }
}
