//! A warp leaves a recursion in pieces, and must be whole again at the next barrier or shuffle.

use cukiln::Error;
use cukiln::prelude::*;

const THREADS: usize = 128;

/// Threads take different depths, and different ways at each.
fn wander(depth: u32, state: u32) -> u32 {
    if depth == 0 {
        return state;
    }
    let first = wander(depth - 1, state.wrapping_mul(0x9e37_79b9) ^ depth);
    let second = if first & 64 == 0 { wander(depth - 1, first >> 3) } else { first };
    first.rotate_left(7) ^ second.wrapping_mul(3)
}

/// The assembler is wrong about a call that only leads to a recursion, too.
#[inline(never)]
fn start(seed: u32) -> u32 {
    wander(seed % 6, seed) ^ 1
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn exchange(seeds: &[u32], mut output: DisjointSlice<[u32; 2]>) {
        // SAFETY: each thread writes its own element, and a barrier comes before the reads.
        let mut tile = unsafe { shared_array!(u32, THREADS) };
        let (index, rank) = (thread::index_1d(), thread::threadIdx_x() as usize % THREADS);
        let (seed, out) = (seeds[index.get()], output.get_mut(index).unwrap());
        // After this the assembler knows the warp to be together, whatever the checks above did.
        thread::sync_threads();
        let neighbour = warp::shuffle_xor_sync(u32::MAX, wander(seed % 5, seed), 1);
        tile[rank] = start(seed);
        thread::sync_threads();
        *out = [neighbour, tile[THREADS - 1 - rank]];
    }
}

fn main() -> Result<(), Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let seeds: Vec<_> = std::iter::repeat_with(|| random.u32(..)).take(16 * THREADS).collect();
    let device = Device::from_env()?;
    let (input, mut output) = (device.upload(&seeds)?, device.zeros(seeds.len())?);
    kernels::load(&device)?.exchange(
        LaunchConfig::linear(16, THREADS as u32),
        &input,
        &mut output,
    )?;
    for (index, found) in output.to_vec()?.into_iter().enumerate() {
        let (neighbour, mirrored) = (seeds[index ^ 1], seeds[index ^ (THREADS - 1)]);
        assert_eq!(found, [wander(neighbour % 5, neighbour), start(mirrored)], "thread {index}");
    }
    Ok(())
}
