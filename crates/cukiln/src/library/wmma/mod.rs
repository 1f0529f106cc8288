//! Tensor-core operations. Fragments are laid out as the PTX manual gives for `ldmatrix`, `stmatrix` and `mma`.

mod products;

use std::panic::Location;

pub use self::products::*;
use super::warp::lane_id;
use crate::cpu::{self, operations::copies};

/// Fills `fragment` with one register from each of its 8 × 8 matrices.
///
/// # Safety
///
/// As for [`ldmatrix_x4`].
#[track_caller]
unsafe fn load_on_cpu(fragment: &mut [u32], row: *const u32, transposed: bool) {
    let lane = lane_id();
    assert!(
        lane as usize >= 8 * fragment.len() || row.addr().is_multiple_of(16),
        "ldmatrix needs rows that are aligned to 16 bytes"
    );
    // Each lane reads its row before the exchange, because afterwards another lane, which the
    // executor has already resumed, could overwrite it.
    let words = if (lane as usize) < 8 * fragment.len() {
        copies::check_unused(row.addr()..row.addr() + 16, Location::caller());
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
        #[track_caller]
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
        #[track_caller]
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

/// # Safety
///
/// As for [`stmatrix_x4`].
#[track_caller]
unsafe fn store_on_cpu(row: *mut u32, fragment: &[u32], transposed: bool) {
    let registers: Vec<_> = fragment.iter().copied().map(u64::from).collect();
    let (lanes, lane) = (cpu::warp_exchange("wmma::stmatrix", u32::MAX, &registers), lane_id());
    if (lane as usize) < 8 * fragment.len() {
        assert!(row.addr().is_multiple_of(16), "stmatrix needs rows that are aligned to 16 bytes");
        let elements: [u16; 8] = std::array::from_fn(|col| {
            let (row, col) =
                if transposed { (col as u32, lane % 8) } else { (lane % 8, col as u32) };
            (lanes.of_whole_warp(4 * row + col / 2)[lane as usize / 8] >> (col % 2 * 16)) as u16
        });
        copies::access(row.expose_provenance(), 16, true, Location::caller());
        // SAFETY: the caller vouches for the rows of the lanes that give one.
        unsafe { row.cast::<[u16; 8]>().write(elements) };
    }
}

macro_rules! matrix_stores {
    ($($name:ident via $store:ident: $count:literal, $transposed:literal <- $fragment:ty;)*) => {$(
        #[inline(never)]
        #[track_caller]
        unsafe fn $store(row: *mut u32, fragment: *const [u32; $count]) {
            // SAFETY: `fragment` is the caller's local, and it passes on the promise about `row`.
            unsafe { store_on_cpu(row, &*fragment, $transposed) }
        }

        #[doc = concat!("Stores ", $count, " of the 8 × 8 matrices of 16-bit elements, as `ldmatrix` loads them.")]
        ///
        /// # Safety
        ///
        /// All 32 lanes must make this call together. Each row must be 16 bytes of shared memory,
        /// aligned to 16, that nothing else is using.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name(row: *mut u32, fragment: $fragment) {
            // SAFETY: the same contract; and `[u32; 1]` is laid out as `u32`.
            unsafe { $store(row, (&raw const fragment).cast()) }
        }
    )*};
}

matrix_stores! {
    stmatrix_x1 via store_x1: 1, false <- u32;
    stmatrix_x2 via store_x2: 2, false <- [u32; 2];
    stmatrix_x4 via store_x4: 4, false <- [u32; 4];
    stmatrix_x1_trans via store_x1_trans: 1, true <- u32;
    stmatrix_x2_trans via store_x2_trans: 2, true <- [u32; 2];
    stmatrix_x4_trans via store_x4_trans: 4, true <- [u32; 4];
}

/// The bits of the nearest tf32, with ties away from zero. The tensor cores themselves only truncate.
#[inline(never)]
pub fn cvt_tf32_f32(value: f32) -> u32 {
    (value.to_bits() + if value.is_finite() { 0x1000 } else { 0 }) & !0x1fff
}
