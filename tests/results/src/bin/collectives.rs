//! Collectives and phases of shared memory, in blocks of seeded shapes, against the host's results.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicU32, Ordering};

use cukiln::Error;
use cukiln::half::bf16;
use cukiln::prelude::*;
use fastrand::Rng;

/// The map `x ↦ a·x + b`. Two compose in an order that matters.
type Affine = (u64, u16);

fn compose(first: Affine, then: Affine) -> Affine {
    (first.0.wrapping_mul(then.0), first.1.wrapping_mul(then.0 as u16).wrapping_add(then.1))
}

/// The reduction, the scan's exclusive and inclusive values and total, and the broadcast.
type Results = [Option<Affine>; 5];
/// A key, and what shows that the item moved whole.
type Item = (u8, bf16, bool, f64);

fn own<T>(output: &mut DisjointTiles<T, cukiln::parts::PerThread>, value: T) {
    output.iter_mut().next().expect("it has one").row_mut(0).expect("it has one")[0] = value;
}

#[cuda_module]
mod kernels {
    use cukiln::parts::PerThread;

    use super::*;

    #[kernel]
    pub fn combine(
        input: &[Affine],
        source: u32,
        mut output: DisjointTiles<[Results; 2], PerThread>,
    ) {
        let value = input[block::rank() as usize];
        let results = |sum, scan: warp::Scan<_>, one| {
            [Some(sum), scan.exclusive, Some(scan.inclusive), Some(scan.total), Some(one)]
        };
        let of_block = results(
            block::reduce(value, compose),
            block::scan(value, compose),
            block::broadcast(value, source),
        );
        let of_warp = results(
            warp::reduce(value, compose),
            warp::scan(value, compose),
            warp::broadcast(value, source % warp::size()),
        );
        own(&mut output, [of_block, of_warp]);
    }

    #[kernel]
    pub fn sort<const N: usize>(
        input: &[[Item; N]],
        mut output: DisjointTiles<[[Item; N]; 2], PerThread>,
    ) {
        let (items, by_key) = (input[block::rank() as usize], |a: &Item, b: &Item| a.0.cmp(&b.0));
        own(&mut output, [block::sort_by(items, by_key), warp::sort_by(items, by_key)]);
    }

    /// Each round ends in a loop whose length differs between threads, and that leads straight back
    /// to the next round's first barrier.
    #[kernel]
    pub fn uneven_rounds(
        rounds: u32,
        mut sums: DisjointSlice<u32>,
        mut memory: SharedMemory<[u32; 64]>,
    ) {
        assert_eq!((thread::blockDim_x(), thread::blockDim_y(), thread::blockDim_z()), (64, 1, 1));
        let (mut round, mut sum) = (0, 0);
        loop {
            let view = block::phase(memory.fill(|i| i as u32 + 100 * round));
            round += 1;
            if round == rounds {
                break;
            }
            let mut at = block::rank();
            loop {
                sum += view[63 - at as usize % 64];
                at /= 2;
                if at == 0 {
                    break;
                }
            }
        }
        sums.iter_mut().for_each(|(_, out)| *out = sum);
    }

    /// Adds each element's neighbour to it, `rounds` times, between two memories of different kinds.
    ///
    /// `rounds` comes from an atomic, so the build cannot prove that the threads agree.
    #[kernel]
    pub fn smooth<const PROVED: bool>(
        rounds: &[AtomicU32],
        mut data: DisjointSlice<u64>,
        mut flags: SharedMemory<[u8]>,
        mut next: SharedMemory<[u64; 100]>,
        mut now: SharedMemory<[u64]>,
    ) {
        let len = now.len();
        let (flags, mut now) = block::phase((flags.fill(|i| i as u8), now.fill(|i| i as u64 * 7)));
        for _ in 0..if PROVED { 3 } else { rounds[0].load(Ordering::Relaxed) } {
            let next = block::phase(next.fill(|i| now[(i + 1) % len]));
            thread::sync_threads();
            block::phase(now.update(|i, value| *value += next[i] + u64::from(flags[2])));
        }
        data.iter_mut().for_each(|(i, out)| *out = now[len - 1 - i]);
    }
}

fn expected(values: &[Affine], at: usize, source: usize) -> Results {
    let up_to = |end: usize| values[..end].iter().copied().reduce(compose);
    [up_to(values.len()), up_to(at), up_to(at + 1), up_to(values.len()), Some(values[source])]
}

fn shape(width: usize, height: usize) -> LaunchConfig {
    LaunchConfig { block_dim: (width as u32, height as u32, 1), ..LaunchConfig::linear(1, 1) }
}

fn combines(device: &Device, random: &mut Rng, [height, width]: [usize; 2]) -> Result<(), Error> {
    let values: Vec<Affine> =
        (0..width * height).map(|_| (random.u64(..) | 1, random.u16(..))).collect();
    let (source, mut output) =
        (random.usize(..values.len()), device.filled([[None; 5]; 2], values.len())?);
    let tiles = cukiln::parts::Tiles::new(&mut output, [height, width], [1, 1]);
    kernels::load(device)?.combine(
        shape(width, height),
        &device.upload(&values)?,
        source as u32,
        tiles,
    )?;
    for (rank, found) in output.to_vec()?.into_iter().enumerate() {
        let warp = values.chunks(32).nth(rank / 32).expect("it is in one");
        let wanted =
            [expected(&values, rank, source), expected(warp, rank % 32, source % warp.len())];
        assert_eq!(found, wanted, "thread {rank} of {width} × {height}");
    }
    Ok(())
}

fn sorts<const N: usize>(
    device: &Device,
    random: &mut Rng,
    [height, width]: [usize; 2],
) -> Result<(), Error> {
    let mut item = |_| (random.u8(..50), bf16::from_f32(random.f32()), random.bool(), random.f64());
    let items: Vec<[Item; N]> =
        (0..width * height).map(|_| std::array::from_fn(&mut item)).collect();
    let mut output = device.filled([items[0]; 2], items.len())?;
    let tiles = cukiln::parts::Tiles::new(&mut output, [height, width], [1, 1]);
    kernels::load(device)?.sort::<N>(shape(width, height), &device.upload(&items)?, tiles)?;
    for (which, threads) in [(0, items.len()), (1, 32)] {
        for (given, found) in items.chunks(threads).zip(output.to_vec()?.chunks(threads)) {
            let mut lists = [given.concat(), found.iter().flat_map(|it| it[which]).collect()];
            assert!(lists[1].is_sorted_by_key(|item| item.0), "{N} items in {width} × {height}");
            lists.iter_mut().for_each(|list| list.sort_by(|a, b| a.3.total_cmp(&b.3)));
            assert_eq!(lists[0], lists[1]);
        }
    }
    Ok(())
}

fn smooths<const PROVED: bool>(device: &Device, random: &mut Rng) -> Result<(), Error> {
    let (len, config) = (random.usize(1..=100), LaunchConfig::linear(2, random.u32(1..130)));
    let (config, mut data) =
        (LaunchConfig { shared_mem_bytes: random.u32(..9), ..config }, device.zeros(len)?);
    kernels::load(device)?.smooth::<PROVED>(
        config,
        &mut device.upload(&[3])?,
        &mut data,
        3,
        len,
    )?;
    let mut wanted: Vec<_> = (0..len as u64).map(|i| i * 7).collect();
    for _ in 0..3 {
        wanted = (0..len).map(|i| wanted[i] + wanted[(i + 1) % len] + 2).collect();
    }
    assert!(data.to_vec()?.into_iter().rev().eq(wanted), "{len} elements, {config:?}");
    Ok(())
}

fn uneven_rounds(device: &Device) -> Result<(), Error> {
    let mut sums = device.zeros(64)?;
    kernels::load(device)?.uneven_rounds(LaunchConfig::linear(1, 64), 4, &mut sums)?;
    let halvings =
        |rank: u32| std::iter::successors(Some(rank), |at| Some(at / 2).filter(|at| *at > 0));
    let wanted = (0..64).map(|rank| halvings(rank).map(|at| 3 * (63 - at) + 300).sum());
    assert_eq!(sums.to_vec()?, wanted.collect::<Vec<u32>>());
    Ok(())
}

fn main() -> Result<(), Error> {
    let (device, mut random) = (Device::from_env()?, Rng::with_seed(1));
    let seeded: Vec<_> = (0..5).map(|_| [random.usize(1..5), random.usize(1..40)]).collect();
    for size in [[1, 1], [1, 32], [1, 33], [2, 32]].into_iter().chain(seeded) {
        combines(&device, &mut random, size)?;
        sorts::<1>(&device, &mut random, size)?;
        sorts::<3>(&device, &mut random, size)?;
        smooths::<true>(&device, &mut random)?;
        smooths::<false>(&device, &mut random)?;
    }
    uneven_rounds(&device)?;
    combines(&device, &mut random, [32, 32])?;
    sorts::<1>(&device, &mut random, [1, if device.is_gpu() { 1000 } else { 200 }])?;
    println!("collectives and phases are right on {device}");
    Ok(())
}
