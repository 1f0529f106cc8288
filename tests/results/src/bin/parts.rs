//! For seeded sizes and launches, each element of an output is reached once, by the owner that the docs
//! name, and nothing beside the output is reached.
#![forbid(unsafe_code)]

use cukiln::block::Tile;
use cukiln::half::bf16;
use cukiln::parts::{Chunks, Owner, PerBlock, PerThread, PerWarp, Tiles};
use cukiln::prelude::*;
use cukiln::vector::{Bf16x8, U32x4, as_vectors_mut};
use cukiln::{Error, View};
use fastrand::Rng;

/// How often an element was reached, the place that it was given as, and by which block and thread.
type Visit = [usize; 4];

fn visit(element: &mut Visit, place: usize) {
    let block = thread::blockIdx_y() * thread::gridDim_x() + thread::blockIdx_x();
    *element = [element[0] + 1, place, block as usize, block::rank() as usize];
}

#[derive(View)]
pub(crate) struct Strided<'a, T> {
    data: &'a [T],
    stride: usize,
}

#[derive(View)]
pub(crate) struct Columns<'a> {
    from: Strided<'a, u32>,
    to: DisjointSlice<'a, u32>,
    count: &'a [std::sync::atomic::AtomicU32],
    offset: u8,
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn strided(mut output: DisjointSlice<Visit>) {
        output.iter_mut().for_each(|(index, element)| visit(element, index));
    }

    #[kernel]
    pub fn chunks<O: Owner>(mut output: DisjointChunks<Visit, O>) {
        let len = output.chunk_len();
        for mut chunk in output.iter_mut() {
            let start = chunk.index() * len;
            chunk.iter_mut().for_each(|(index, element)| visit(element, start + index));
        }
    }

    #[kernel]
    pub fn tiles<O: Owner>(mut output: DisjointTiles<'_, Visit, O>) {
        for mut tile in output.iter_mut() {
            let [top, left] = tile.origin();
            tile.iter_mut().for_each(|([row, col], it)| visit(it, 100 * (top + row) + left + col));
        }
    }

    #[kernel]
    pub fn copy_tiles(
        input: &[u32],
        mut output: DisjointTiles<u32, PerBlock>,
        mut staged: SharedMemory<Tile<u32, 4, 8, 9>>,
    ) {
        let size = output.size();
        for mut tile in output.iter_mut() {
            tile.store(&block::phase(staged.load(input, size, tile.origin(), 0)));
        }
    }

    #[kernel]
    pub fn copy_vectors(
        input: &[U32x4],
        mut output: DisjointSlice<U32x4>,
        mut halves: DisjointChunks<bf16, PerThread>,
    ) {
        output.iter_mut().for_each(|(index, vector)| *vector = input[index]);
        for mut chunk in halves.iter_mut() {
            as_vectors_mut(chunk.as_mut_slice())
                .expect("it is aligned")
                .fill(Bf16x8([bf16::ONE; 8]));
        }
    }

    #[kernel]
    pub(crate) fn column(#[view] mut columns: Columns<'_>) {
        let Columns { from: Strided { data, stride }, count, offset, .. } = columns;
        for (row, out) in columns.to.iter_mut() {
            *out = data[row * stride + usize::from(offset)];
            count[0].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
    }
}

/// Runs `launch` on the middle of a buffer, and compares every element with `expected`.
fn check(
    device: &Device,
    len: usize,
    launch: impl FnOnce(&mut cukiln::BufferSliceMut<Visit>) -> Result<(), Error>,
    expected: impl Fn(usize) -> Option<[usize; 3]>,
) -> Result<(), Error> {
    let mut buffer = device.zeros::<Visit>(len + 2)?;
    launch(&mut buffer.slice_mut(1..=len)?)?;
    for (at, found) in buffer.to_vec()?.into_iter().enumerate() {
        let visited = at.checked_sub(1).filter(|index| *index < len).and_then(&expected);
        assert_eq!(
            found,
            visited.map_or([0; 4], |[place, block, rank]| [1, place, block, rank]),
            "element {at}"
        );
    }
    Ok(())
}

fn lines(device: &Device, random: &mut Rng) -> Result<(), Error> {
    let (blocks, threads, len, chunk) =
        (random.usize(1..4), random.usize(1..80), random.usize(..600), random.usize(1..90));
    let (module, config) =
        (kernels::load(device)?, LaunchConfig::linear(blocks as u32, threads as u32));
    let by_thread = |index, turn: usize| Some([index, turn / threads % blocks, turn % threads]);
    check(device, len, |out| module.strided(config, out), |i| by_thread(i, i))?;
    check(
        device,
        len,
        |out| module.chunks::<PerThread>(config, Chunks::new(out, chunk)),
        |i| by_thread(i, i / chunk),
    )?;
    let by_block = |i| Some([i, i / chunk % blocks, i % chunk % threads]);
    check(device, len, |out| module.chunks::<PerBlock>(config, Chunks::new(out, chunk)), by_block)?;
    let by_warp = |i: usize| {
        let (warps, turn) = (threads.div_ceil(32), i / chunk);
        let first = turn % warps * 32;
        Some([i, turn / warps % blocks, first + i % chunk % (threads - first).min(32)])
    };
    check(device, len, |out| module.chunks::<PerWarp>(config, Chunks::new(out, chunk)), by_warp)
}

fn planes(device: &Device, random: &mut Rng) -> Result<(), Error> {
    let [down, across, high, wide, height, width] =
        [3, 3, 7, 12, 6, 40].map(|end| random.usize(1..end));
    let (rows, cols) = (random.usize(..20), random.usize(..60));
    let (module, stride) = (kernels::load(device)?, cols + random.usize(1..3));
    let config = LaunchConfig {
        grid_dim: (across as u32, down as u32, 1),
        block_dim: (wide as u32, high as u32, 1),
        shared_mem_bytes: 0,
    };
    let owned_by = |owner: &dyn Fn(usize, usize) -> [usize; 3], index: usize| {
        let (row, col) = (index / stride, index % stride);
        let [block_y, block_x, rank] = owner(row, col);
        (col < cols).then_some([100 * row + col, block_y % down * across + block_x % across, rank])
    };
    macro_rules! check_tiles {
        ($type:ty, $owner:expr) => {
            check(
                device,
                rows * stride,
                |out| {
                    module.tiles::<$type>(
                        config,
                        Tiles::new(out, [rows, cols], [height, width]).with_stride(stride),
                    )
                },
                |index| owned_by(&$owner, index),
            )?
        };
    }
    check_tiles!(PerThread, |row, col| {
        let (y, x) = (row / height, col / width);
        [y / high, x / wide, y % high * wide + x % wide]
    });
    check_tiles!(PerBlock, |row, col| [
        row / height,
        col / width,
        row % height % high * wide + col % width % wide
    ]);
    check_tiles!(PerWarp, |row, col: usize| {
        let (warps, turn) = ((wide * high).div_ceil(32), col / width);
        let first = turn % warps * 32;
        [row / height, turn / warps, first + col % width % (wide * high - first).min(32)]
    });

    let input: Vec<_> = (0..rows * cols).map(|_| random.u32(..)).collect();
    let mut output = device.zeros(input.len())?;
    module.copy_tiles(
        config,
        &device.upload(&input)?,
        Tiles::new(&mut output, [rows, cols], [4, 8]),
    )?;
    assert_eq!(output.to_vec()?, input);
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    for seed in 0..25 {
        lines(&device, &mut Rng::with_seed(seed))?;
        planes(&device, &mut Rng::with_seed(seed))?;
    }

    let (module, config) = (kernels::load(&device)?, LaunchConfig::linear(1, 3));
    let input = device.upload(&(0..42).collect::<Vec<u32>>())?;
    let (mut output, mut halves) = (device.zeros::<u32>(42)?, device.zeros::<bf16>(44)?);
    module.copy_vectors(
        config,
        &input.as_vectors()?,
        &mut output.as_vectors_mut()?,
        Chunks::new(&mut halves, 16),
    )?;
    assert_eq!(output.to_vec()?, (0..40).chain([0, 0]).collect::<Vec<_>>());
    assert_eq!(halves.to_vec()?, [&[bf16::ONE; 40][..], &[bf16::ZERO; 4]].concat());

    let (mut count, mut to) = (device.zeros::<u32>(1)?, device.zeros(4)?);
    let from = StridedArg { data: &input, stride: 10 };
    module.column(config, ColumnsArg { from, to: &mut to, count: &mut count, offset: 3 })?;
    assert_eq!((to.to_vec()?, count.to_vec()?), (vec![3, 13, 23, 33], vec![4]));
    println!("each part has its owner on {device}");
    Ok(())
}
