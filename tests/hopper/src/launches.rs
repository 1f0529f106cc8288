//! Clusters, cooperative and dependent launches, and the choice among kernels for different archs.

use cukiln::cluster::{self, *};
use cukiln::mbarrier::Mbarrier;
use cukiln::prelude::*;
use cukiln::{Error, ErrorKind, Occupancy, can_launch, fence, grid};

fn scramble(value: u32) -> u32 {
    value.rotate_left(5).wrapping_mul(3) ^ 1
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[needs_cc(9.0)]
    #[cluster_launch(2, 1, DEPTH)]
    pub fn places<const DEPTH: u32>(mut output: DisjointSlice<[[u32; 3]; 5]>) {
        let block = thread::blockIdx_x() + 4 * (thread::blockIdx_y() + 3 * thread::blockIdx_z());
        // SAFETY: each block has one thread, and its own element.
        *unsafe { output.get_mut_at(block as usize) }.unwrap() = [
            [clusterRelativeBlockIdx_x(), clusterRelativeBlockIdx_y(), clusterRelativeBlockIdx_z()],
            [clusterDim_x(), clusterDim_y(), clusterDim_z()],
            [clusterIdx_x(), clusterIdx_y(), clusterIdx_z()],
            [clusterGridDim_x(), clusterGridDim_y(), clusterGridDim_z()],
            [block_rank(), cluster::size(), 0],
        ];
    }

    /// Each thread writes to the next block of its cluster, and then reads from the one after that.
    #[kernel]
    #[needs_cc(9.0)]
    #[cluster_launch(4, 1, 1)]
    pub fn neighbours(mut output: DisjointSlice<[u32; 2]>) {
        let (index, rank) = (thread::threadIdx_x() as usize, block_rank());
        // SAFETY: a phase or the cluster's barrier lies between each write and read, and before the end.
        unsafe {
            let (slots, barrier) =
                (shared_array!(u32, 32).as_mut_ptr(), &*DynamicSharedArray::<Mbarrier>::get());
            if index == 0 {
                barrier.init(32);
                fence::mbarrier_init();
            }
            cluster::sync();
            *map_shared(slots.add(index), (rank + 1) % 4) = thread::index_1d().get() as u32;
            fence::threadfence_cluster();
            barrier.arrive_in((rank + 1) % 4);
            barrier.wait(0);
            fence::threadfence_cluster();
            cluster::arrive();
            let given = *slots.add(index);
            cluster::wait();
            *output.get_mut(thread::index_1d()).unwrap() =
                [given, *map_shared(slots.add(index), (rank + 2) % 4)];
        }
        cluster::sync();
    }

    /// Moves each value on by a block and a thread, three times.
    #[kernel]
    #[cooperative_launch]
    #[needs_cc(7.0)]
    pub fn shift(mut values: DisjointSlice<u32>) {
        let (index, len, values) = (thread::index_1d().get(), values.len(), values.as_mut_ptr());
        for _ in 0..3 {
            // SAFETY: the grid's barrier lies between each read and write.
            unsafe {
                let value = *values.add((index + 33) % len);
                grid::sync();
                *values.add(index) = value;
                grid::sync();
            }
        }
    }

    /// It lets the next kernel start at once, and is slow to write.
    ///
    /// # Safety
    ///
    /// Always safe: it waits before it uses a buffer.
    #[kernel]
    #[needs_cc(9.0)]
    #[dependent_launch]
    pub unsafe fn step(before: &[u32], rounds: u32, mut after: DisjointSlice<u32>) {
        grid::launch_dependents();
        grid::wait_for_prerequisites();
        let next = (0..rounds).fold(before[0], |value, _| scramble(value));
        *after.get_mut(thread::index_1d()).unwrap() = next;
    }

    #[kernel]
    #[needs_cc(9.0a)]
    pub fn for_hopper() {}

    #[kernel]
    #[needs_cc(10.0f)]
    pub fn for_blackwell() {}
}

fn clusters(device: &Device) -> Result<(), Error> {
    let (module, mut places) = (kernels::load(device)?, device.zeros(72)?);
    let config = LaunchConfig { grid_dim: (4, 3, 6), ..LaunchConfig::linear(1, 1) };
    module.places::<3>(config, &mut places)?;
    let expected = (0..72).map(|block| {
        let [x, y, z] = [block % 4, block / 4 % 3, block / 12];
        [[x % 2, 0, z % 3], [2, 1, 3], [x / 2, y, z / 3], [2, 3, 2], [x % 2 + z % 3 * 2, 6, 0]]
    });
    assert_eq!(places.to_vec()?, expected.collect::<Vec<_>>());
    let error = module.places::<4>(config, &mut places).unwrap_err().to_string();
    assert!(error.contains("whole clusters of (2, 1, 4)"), "{error}");

    let mut output = device.zeros(256)?;
    module.neighbours(
        LaunchConfig { shared_mem_bytes: 8, ..LaunchConfig::linear(8, 32) },
        &mut output,
    )?;
    let expected =
        (0..256).map(|index| [96, 32].map(|ahead| index / 128 * 128 + (index + ahead) % 128));
    assert_eq!(output.to_vec()?, expected.collect::<Vec<_>>());
    assert_eq!(
        Occupancy::of(|config| module.neighbours(config, &mut output))?.config().grid_dim.0 % 4,
        0
    );
    Ok(())
}

pub fn check(device: &Device) -> Result<(), Error> {
    clusters(device)?;
    let module = kernels::load(device)?;
    let len = 32 * 3 * device.multiprocessors()?.min(132);
    let mut values = device.upload(&Vec::from_iter(0..len))?;
    module.shift(LaunchConfig::linear(len / 32, 32), &mut values)?;
    assert_eq!(values.to_vec()?, Vec::from_iter((0..len).map(|index| (index + 99) % len)));
    let error = module.shift(LaunchConfig::linear(100_000, 32), &mut values).unwrap_err();
    assert!(
        error.kind() == ErrorKind::InvalidInput && error.to_string().contains("at once"),
        "{error}"
    );

    let (queue, rounds) = (device.new_stream()?, 20_000);
    let (mut first, mut second, queued) =
        (queue.upload(&[1])?, queue.zeros(1)?, kernels::load(&queue)?);
    for _ in 0..6 {
        // SAFETY: it always is.
        unsafe { queued.step(LaunchConfig::linear(1, 1), &first, rounds, &mut second) }?;
        std::mem::swap(&mut first, &mut second);
    }
    let expected = (0..6 * rounds).fold(1u32, |value, _| scramble(value));
    assert_eq!(first.to_vec()?, [expected]);

    assert!(can_launch(|config| module.for_hopper(config))?);
    assert_eq!(can_launch(|config| module.for_blackwell(config))?, !device.is_gpu());
    Ok(())
}
