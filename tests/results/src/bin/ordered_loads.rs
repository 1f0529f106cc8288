//! Atomic and volatile loads from memory that is read-only.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use cukiln::Error;
use cukiln::prelude::*;

static TABLE: [u32; 4] = [10, 20, 30, 40];

fn peek(word: &u32) -> u32 {
    // SAFETY: a relaxed load of at most 8 bytes is allowed on read-only memory.
    unsafe { AtomicU32::from_ptr(std::ptr::from_ref(word).cast_mut()) }.load(Relaxed)
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn read(
        bytes: &[u8],
        words: &[u32],
        longs: &[u64],
        by_value: [u32; 4],
        #[grid_constant] in_place: &[u32; 4],
        mut output: DisjointSlice<[u64; 9]>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        let either = if i < 2 { &words[i] } else { &TABLE[i] };
        // SAFETY: as in `peek`, and the addresses come from references.
        let (byte, long, volatile) = unsafe {
            (
                AtomicU8::from_ptr((&raw const bytes[i]).cast_mut()).load(Relaxed),
                AtomicU64::from_ptr((&raw const longs[i]).cast_mut()).load(Relaxed),
                (&raw const words[i]).read_volatile(),
            )
        };
        let [a, b, c, d, e] =
            [&words[i], &TABLE[i], either, &by_value[i], &in_place[i]].map(|it| peek(it).into());
        if let Some(out) = output.get_mut(index) {
            *out = [byte.into(), long, volatile.into(), words[3 - i].into(), a, b, c, d, e];
        }
    }
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let (bytes, words) = (device.upload(&[1, 2, 3, 4])?, device.upload(&[5, 6, 7, 8])?);
    let (longs, mut output) = (device.upload(&[1 << 40, 0, 0, u64::MAX])?, device.zeros(4)?);
    let (config, by_value, in_place) =
        (LaunchConfig::linear(1, 4), [50, 51, 52, 53], [60, 61, 62, 63]);
    kernels::load(&device)?.read(
        config,
        &bytes,
        &words,
        &longs,
        by_value,
        &in_place,
        &mut output,
    )?;
    let output = output.to_vec()?;
    assert_eq!(output[0], [1, 1 << 40, 5, 8, 5, 10, 5, 50, 60]);
    assert_eq!(output[3], [4, u64::MAX, 8, 5, 8, 40, 40, 53, 63]);
    Ok(())
}
