//! Tensor-core operations. Fragments are laid out as the PTX manual gives for `ldmatrix` and `mma`.

use half::{bf16, f16};

use super::warp::lane_id;
use crate::cpu;

/// Fills `fragment` with one register from each of its 8 × 8 matrices.
///
/// # Safety
///
/// As for [`ldmatrix_x4`].
unsafe fn load_on_cpu(fragment: &mut [u32], row: *const u32, transposed: bool) {
    let lane = lane_id();
    assert!(
        lane as usize >= 8 * fragment.len() || row.addr().is_multiple_of(16),
        "ldmatrix needs rows that are aligned to 16 bytes"
    );
    // Each lane reads its row before the exchange, because afterwards another lane, which the
    // executor has already resumed, could overwrite it.
    let words = if (lane as usize) < 8 * fragment.len() {
        // SAFETY: the caller vouches for the rows of the lanes that give one.
        unsafe { row.cast::<[u16; 8]>().read() }
    } else {
        [0; 8]
    };
    let lanes = cpu::warp_exchange("wmma::ldmatrix", u32::MAX, &words.map(u64::from));
    for (matrix, register) in (0..).zip(fragment) {
        let element = |index: u32| {
            let (row, col) = if transposed { (index, lane / 4) } else { (lane / 4, index) };
            lanes.of_whole_warp(8 * matrix + row)[col as usize] as u32
        };
        *register = element(lane % 4 * 2) | element(lane % 4 * 2 + 1) << 16;
    }
}

macro_rules! matrix_loads {
    ($($name:ident via $load:ident: $count:literal, $transposed:literal -> $result:ty;)*) => {$(
        #[inline(never)]
        unsafe fn $load(fragment: *mut [u32; $count], row: *const u32) {
            // SAFETY: `fragment` is the caller's local, and it passes on the promise about `row`.
            unsafe { load_on_cpu(&mut *fragment, row, $transposed) }
        }

        #[doc = concat!("Loads ", $count, " of the 8 × 8 matrices of 16-bit elements.")]
        /// Lanes `8 * m` to `8 * m + 7` give the rows of matrix `m`. The `_trans` forms transpose.
        ///
        /// # Safety
        ///
        /// All 32 lanes must make this call together. Each row must be 16 initialised bytes of
        /// shared memory, aligned to 16.
        #[inline(always)]
        pub unsafe fn $name(row: *const u32) -> $result {
            let mut fragment = [0; $count];
            // SAFETY: the same contract; and `[u32; 1]` is laid out as `u32`.
            unsafe {
                $load(&raw mut fragment, row);
                std::mem::transmute_copy(&fragment)
            }
        }
    )*};
}

matrix_loads! {
    ldmatrix_x1 via load_x1: 1, false -> u32;
    ldmatrix_x2 via load_x2: 2, false -> [u32; 2];
    ldmatrix_x4 via load_x4: 4, false -> [u32; 4];
    ldmatrix_x1_trans via load_x1_trans: 1, true -> u32;
    ldmatrix_x2_trans via load_x2_trans: 2, true -> [u32; 2];
    ldmatrix_x4_trans via load_x4_trans: 4, true -> [u32; 4];
}

fn accumulate_on_cpu(c: &mut [f32; 4], a: &[u32], b: &[u32], widen: fn(u16) -> f32) {
    let registers: Vec<u64> = a.iter().chain(b).map(|register| u64::from(*register)).collect();
    let lanes = cpu::warp_exchange("wmma::mma", u32::MAX, &registers);
    // Element `k` of a row of A or a column of B lies in the four lanes of `group`.
    let element = |group: u32, register: usize, k: u32| {
        let pair = lanes.of_whole_warp(4 * group + k % 8 / 2)[register];
        f64::from(widen((pair >> (16 * (k % 2))) as u16))
    };
    let lane = lane_id();
    for (index, sum) in (0..).zip(c) {
        let products = (0..8 * b.len() as u32).map(|k| {
            let left = element(lane / 4, (index / 2 + k / 8 * 2) as usize, k);
            left * element(lane % 4 * 2 + index % 2, a.len() + k as usize / 8, k)
        });
        *sum = (f64::from(*sum) + products.sum::<f64>()) as f32;
    }
}

macro_rules! matrix_products {
    ($($name:ident via $accumulate:ident: $half:ident, $k:literal, $a:literal, $b:literal;)*) => {$(
        #[inline(never)]
        fn $accumulate(c: &mut [f32; 4], a: &[u32; $a], b: &[u32; $b]) {
            accumulate_on_cpu(c, a, b, |bits| $half::from_bits(bits).to_f32());
        }

        #[doc = concat!("`A × B + C` for a 16 × ", $k, " `A` by rows and a ", $k, " × 8 `B` by ")]
        #[doc = concat!("columns, both of `", stringify!($half), "`.")]
        ///
        /// # Safety
        ///
        /// All 32 lanes must make this call together.
        #[inline(always)]
        pub unsafe fn $name(mut c: [f32; 4], a: [u32; $a], b: [u32; $b]) -> [f32; 4] {
            $accumulate(&mut c, &a, &b);
            c
        }
    )*};
}

matrix_products! {
    mma_m16n8k8_f32_f16 via accumulate_m16n8k8_f16: f16, 8, 2, 1;
    mma_m16n8k16_f32_f16 via accumulate_m16n8k16_f16: f16, 16, 4, 2;
    mma_m16n8k16_f32_bf16 via accumulate_m16n8k16_bf16: bf16, 16, 4, 2;
}
