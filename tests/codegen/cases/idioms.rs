//! Ordinary Rust that LLVM alone would make slow.
// RUN: --arch sm_90
// KERNEL: insertion
// LACKS: .local
// KERNEL: owned_arrays
// COUNT: 5 ld.global.nc.v4
// KERNEL: turns
// COUNT: 1 cvt.rni.s32.f32
// KERNEL: squares
// FFMA: 1
// KERNEL: clamped
// LACKS: ld.global.nc ... trap; ... ld.global.nc
// KERNEL: extremes
// LACKS: 65535
// RUN: --arch sm_90 --disable single_latches --disable late_locals --disable sin_cos --disable merge_checks
// KERNEL: insertion
// HAS: .local
// KERNEL: owned_arrays
// HAS: ld.global.nc.v4
// KERNEL: turns
// HAS: mad.lo.cc.u32 ... cvt.rn.f32.f64 ... mad.lo.cc.u32
// KERNEL: clamped
// HAS: ld.global.nc ... trap; ... ld.global.nc

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::prelude::*;
    use cukiln::vector::{F32x4, U8x16};

    #[kernel]
    pub fn insertion(values: &[f32], mut out: DisjointSlice<[f32; 8]>) {
        let mut least = [f32::MAX; 8];
        for mut value in values.iter().copied() {
            for kept in &mut least {
                if value < *kept {
                    std::mem::swap(kept, &mut value);
                }
            }
        }
        *out.get_mut(thread::index_1d()).unwrap() = least;
    }

    #[kernel]
    pub fn owned_arrays(bytes: &[U8x16], inputs: &[F32x4], mut out: DisjointSlice<f32>) {
        let mut sum = 0.0;
        for (bytes, inputs) in bytes.iter().zip(inputs.chunks_exact(4)).step_by(32) {
            for (byte, input) in bytes.0.into_iter().zip(inputs.iter().flat_map(|it| it.0)) {
                sum += f32::from(byte) * input;
            }
        }
        *out.get_mut(thread::index_1d()).unwrap() = sum;
    }

    #[kernel]
    pub fn turns(angle: f32, mut out: DisjointSlice<[f32; 2]>) {
        *out.get_mut(thread::index_1d()).unwrap() = angle.sin_cos().into();
    }

    #[kernel]
    pub fn squares(x: f32, y: f32, mut out: DisjointSlice<f32>) {
        *out.get_mut(thread::index_1d()).unwrap() = x.powi(2) + y;
    }

    #[kernel]
    pub fn clamped(input: &[u32], at: usize, last: usize, mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        *out = [9, 7, 5].map(|by| input[at.saturating_sub(by).min(last) * last]).iter().sum();
    }

    #[kernel]
    pub fn extremes(input: &[[u16; 4]], mut out: DisjointSlice<u16>) {
        let [a, b, c, d] = input[0];
        *out.get_mut(thread::index_1d()).unwrap() = a.min(b).max(c).min(d);
    }
}
