//! The copy engine: each rank and layout, windows that leave the tensor, reductions, and bulk copies.

use std::fmt::Debug;

use cukiln::half::{bf16, f16};
use cukiln::mbarrier::Mbarrier;
use cukiln::prelude::*;
use cukiln::tile::{
    Element, Interleaved, Layout, RowMajor, SharedTile, Swizzle32, Swizzle64, Swizzle128, TileRef,
};
use cukiln::tma::{self, Tensor, TensorMap, TensorMapMut};
use cukiln::{Error, ErrorKind, cluster, fence};

type Row<T> = SharedTile<T, 1, 32, RowMajor>;
type Square = SharedTile<u32, 16, 16, Swizzle32>;

#[cuda_module]
mod kernels {
    use super::*;

    /// Loads a window, shows the tile by rows, and stores it at another place.
    #[kernel]
    #[needs_cc(9.0)]
    pub fn round_trip<
        T: Element,
        const ROWS: usize,
        const COLS: usize,
        L: Layout,
        const RANK: usize,
    >(
        from: &TensorMap<SharedTile<T, ROWS, COLS, L>, RANK>,
        to: &TensorMapMut<SharedTile<T, ROWS, COLS, L>, RANK>,
        origins: [[i32; RANK]; 2],
        mut seen: DisjointSlice<T>,
    ) {
        // SAFETY: one thread runs this, with room for the tile and the barrier.
        unsafe {
            let (tile, full) =
                &*DynamicSharedArray::<(SharedTile<T, ROWS, COLS, L>, Mbarrier)>::get();
            from.prefetch();
            full.init(1);
            fence::mbarrier_init();
            fence::proxy_async();
            full.arrive_expect_tx(SharedTile::<T, ROWS, COLS, L>::BYTES);
            from.load(origins[0], tile.all(), full);
            full.wait(0);
            for (index, out) in seen.iter_mut() {
                *out = tile.all().get(index / COLS, index % COLS);
            }
            to.store(origins[1], tile.all());
        }
        tma::commit_group();
        tma::wait_group::<0>();
    }

    /// Each block reduces its own row of `rows` into `to`.
    #[kernel]
    #[needs_cc(9.0)]
    pub fn reduce<T: Element, F>(rows: &[T], to: &TensorMapMut<Row<T>, 1>, reduce: F)
    where
        F: Fn(&TensorMapMut<Row<T>, 1>, TileRef<'_, T, 1, 32, RowMajor>) + Copy,
    {
        // SAFETY: one warp runs this, with room for the tile, in which each lane has its own element.
        let tile = unsafe {
            let tile = (*DynamicSharedArray::<Row<T>>::get()).all();
            tile.set(0, thread::threadIdx_x() as usize, rows[thread::index_1d().get()]);
            tile
        };
        fence::proxy_async_shared();
        warp::sync_mask(u32::MAX);
        if warp::elect() {
            reduce(to, tile);
            tma::commit_group();
            tma::wait_group_read::<0>();
        }
    }

    /// Blocks 0 and 1 each multicast half of a tile to blocks 0, 1 and 3, which show it.
    #[kernel]
    #[needs_cc(9.0)]
    #[cluster_launch(4, 1, 1)]
    pub fn multicast(
        from: &TensorMap<SharedTile<u32, 8, 16, Swizzle32>>,
        mut seen: DisjointSlice<u32>,
    ) {
        let (rank, index) = (cluster::block_rank(), thread::threadIdx_x() as usize);
        // SAFETY: there is room for both, and the cluster meets after `init` and before any block ends.
        unsafe {
            let (tile, full) = &*DynamicSharedArray::<(Square, Mbarrier)>::get();
            if index == 0 {
                full.init(1);
                fence::mbarrier_init();
            }
            cluster::sync();
            if index == 0 && rank < 2 {
                from.load_multicast([8 * rank as i32, 0], tile.part(rank as usize), full, 0b1011);
            }
            if index == 0 && rank != 2 {
                full.expect_tx(Square::BYTES);
                full.arrive();
            }
            if rank != 2 {
                full.wait(0);
                *seen.get_mut(thread::index_1d()).unwrap() = tile.all().get(index / 16, index % 16);
            }
            cluster::sync();
        }
    }

    /// Static memory lies ahead of the dynamic, and must not leave a tile out of line.
    #[kernel]
    #[needs_cc(9.0)]
    pub fn misalignment(index: usize, mut output: DisjointSlice<usize>) {
        // SAFETY: one thread runs this, and it reads only what it has written.
        unsafe {
            let mut words = shared_array!(usize, 2);
            words[index] = std::hint::black_box(DynamicSharedArray::<Square>::get()).addr() % 1024;
            thread::sync_threads();
            *output.get_mut_at(0).unwrap() = words[0];
        }
    }

    /// Each block's 16 words go to its shared memory, to the other block's, and out at that one's place.
    #[kernel]
    #[needs_cc(9.0)]
    #[cluster_launch(2, 1, 1)]
    pub fn swap_in_bulk(input: &[u32], mut output: DisjointSlice<u32>) {
        let rank = cluster::block_rank();
        // SAFETY: one thread of each block runs this, on buffers of 32 words, and waits for each copy.
        unsafe {
            let mut words = shared_array!(u32, 32, align = 16);
            let mut barriers = shared_array!(u64, 2);
            let (own, theirs) = (words.as_mut_ptr(), words.as_mut_ptr().add(16));
            let [loaded, received] = &*barriers.as_mut_ptr().cast::<[Mbarrier; 2]>();
            for barrier in [loaded, received] {
                barrier.init(1);
                barrier.arrive_expect_tx(64);
            }
            fence::mbarrier_init();
            cluster::sync();
            tma::copy_to_shared(own, input[16 * rank as usize..].as_ptr(), 64, loaded);
            loaded.wait(0);
            tma::copy_to_block(theirs, own, 64, received, rank ^ 1);
            received.wait(0);
            tma::copy_to_global(output.as_mut_ptr().add(16 * rank as usize), theirs, 64);
        }
        tma::commit_group();
        tma::wait_group_read::<0>();
        cluster::sync();
    }
}

fn config<Shared>(blocks: u32, threads: u32) -> LaunchConfig {
    LaunchConfig {
        shared_mem_bytes: size_of::<Shared>() as u32,
        ..LaunchConfig::linear(blocks, threads)
    }
}

/// The rows are padded, and each window reaches past the tensor's edges.
fn round_trip<T, const ROWS: usize, const COLS: usize, L: Layout, const RANK: usize>(
    device: &Device,
    [size, window]: [[usize; RANK]; 2],
    origins: [[i32; RANK]; 2],
) -> Result<(), Error>
where
    T: Element + From<u8> + PartialEq + Debug,
{
    let mut strides = [1; RANK];
    let mut len = size[RANK - 1].next_multiple_of(16) + 16;
    for dimension in (0..RANK - 1).rev() {
        (strides[dimension], len) = (len, len * size[dimension]);
    }
    let place = |origin: [i32; RANK], mut index: usize| {
        (0..RANK).rev().try_fold(0, |sum, dimension| {
            let at =
                usize::try_from(origin[dimension] + (index % window[dimension]) as i32).ok()?;
            index /= window[dimension];
            (at < size[dimension]).then(|| sum + at * strides[dimension])
        })
    };
    let mut random = fastrand::Rng::with_seed(len as u64);
    let values: Vec<_> = (0..len).map(|_| T::from(random.u8(2..))).collect();
    let tile: Vec<_> = (0..ROWS * COLS)
        .map(|index| place(origins[0], index).map_or(0.into(), |at| values[at]))
        .collect();
    let mut expected = vec![T::from(1); len];
    let (from, mut to, mut seen) =
        (device.upload(&values)?, device.upload(&expected)?, device.filled(1.into(), ROWS * COLS)?);
    for (index, value) in tile.iter().enumerate() {
        place(origins[1], index).into_iter().for_each(|at| expected[at] = *value);
    }
    kernels::load(device)?.round_trip::<T, ROWS, COLS, L, RANK>(
        config::<(SharedTile<T, ROWS, COLS, L>, Mbarrier)>(1, 1),
        Tensor::new(&from, size).with_strides(strides).with_window(window),
        Tensor::new(&mut to, size).with_strides(strides).with_window(window),
        origins,
        &mut seen,
    )?;
    assert_eq!(seen.to_vec()?, tile, "the load of {window:?} from {size:?}");
    let wrong: Vec<_> =
        to.to_vec()?.into_iter().zip(expected).enumerate().filter(|(_, (a, b))| a != b).collect();
    assert!(wrong.is_empty(), "the store of {window:?} to {size:?} differs at {wrong:?}");
    Ok(())
}

fn reduction<T: Element + PartialEq + Debug>(
    device: &Device,
    sample: fn(i8) -> T,
    combine: fn(T, T) -> T,
    reduce: impl Fn(&TensorMapMut<Row<T>, 1>, TileRef<'_, T, 1, 32, RowMajor>) + Copy + 'static,
) -> Result<(), Error> {
    let mut random = fastrand::Rng::with_seed(5);
    let rows: Vec<_> = (0..4 * 32).map(|_| sample(random.i8(-60..60))).collect();
    let mut to = device.upload(&rows[..32])?;
    kernels::load(device)?.reduce(
        config::<Row<T>>(3, 32),
        &device.upload(&rows[32..])?,
        Tensor::new(&mut to, [32]),
        reduce,
    )?;
    let column = |col: usize| rows[col..].iter().copied().step_by(32).reduce(combine).unwrap();
    assert_eq!(to.to_vec()?, (0..32).map(column).collect::<Vec<_>>());
    Ok(())
}

macro_rules! reductions {
    ($device:ident: $method:ident: $($type:ty = $sample:expr, $combine:expr;)*) => {$(
        // SAFETY: the kernel has fenced the tile, and waits for this.
        reduction::<$type>($device, $sample, $combine, |to, tile| unsafe { to.$method([0], tile) })?;
    )*};
}

fn refusals(device: &Device) -> Result<(), Error> {
    let (module, buffer) = (kernels::load(device)?, device.zeros::<u32>(256)?);
    let (mut seen, shifted) = (device.zeros(1024)?, buffer.slice(1..)?);
    let mut refusal = |tensor| {
        module.multicast(config::<(Square, Mbarrier)>(4, 256), tensor, &mut seen).unwrap_err()
    };
    let whole = buffer.slice(..)?;
    for (tensor, expected) in [
        (Tensor::new(&whole, [17, 16]), "the buffer has 256 elements"),
        (Tensor::new(&whole, [0, 16]), "each dimension has 1 to"),
        (Tensor::new(&whole, [16, 15]), "multiples of 4, which is 16 bytes"),
        (Tensor::new(&whole, [8, 8]).with_strides([16, 2]), "the last stride must be 1"),
        (
            Tensor::new(&whole, [1 << 30, 8]).with_strides([1 << 37, 1]),
            "the buffer has 256 elements",
        ),
        (Tensor::new(&whole, [16, 16]).with_window([16, 8]), "does not fill a tile of 8 × 16"),
        (Tensor::new(&shifted, [8, 16]), "must start at a multiple of 16 bytes"),
    ] {
        let error = refusal(tensor);
        assert!(
            error.kind() == ErrorKind::InvalidInput && error.to_string().contains(expected),
            "{error}"
        );
    }
    Ok(())
}

pub fn check(device: &Device) -> Result<(), Error> {
    refusals(device)?;
    let (module, numbers) = (kernels::load(device)?, Vec::from_iter(1..=256));
    let (input, mut seen) = (device.upload(&numbers)?, device.zeros(1024)?);
    // A row that is only read may end within 16 bytes.
    let tensor = Tensor::new(&input, [16, 15]).with_strides([16, 1]);
    module.multicast(config::<(Square, Mbarrier)>(4, 256), tensor, &mut seen)?;
    let tile = Vec::from_iter(numbers.iter().map(|it| if it % 16 == 0 { 0 } else { *it }));
    assert_eq!(seen.to_vec()?, [&tile[..], &tile, &[0; 256], &tile].concat());
    let mut offset = device.upload(&[1])?;
    module.misalignment(config::<Square>(1, 1), 0, &mut offset)?;
    assert_eq!(offset.to_vec()?, [0]);
    module.swap_in_bulk(LaunchConfig::linear(2, 1), &input, &mut seen)?;
    assert_eq!(seen.to_vec()?[..32], [&numbers[16..32], &numbers[..16]].concat());

    reductions! { device:
        reduce_add: i32 = i32::from, i32::wrapping_add; u64 = |it| it as u64, u64::wrapping_add;
            f32 = f32::from, |a, b| a + b; f16 = f16::from, |a, b| a + b; bf16 = bf16::from, |a, b| a + b;
    }
    reductions!(device: reduce_min: i32 = i32::from, i32::min; u64 = |it| it as u64, u64::min; f16 = f16::from, f16::min;);
    reductions!(device: reduce_max: u32 = |it| it as u32, u32::max; i64 = i64::from, i64::max; bf16 = bf16::from, bf16::max;);
    reductions!(device: reduce_and: u32 = |it| it as u32, |a, b| a & b;);
    reductions!(device: reduce_or: u64 = |it| it as u64, |a, b| a | b;);
    reductions!(device: reduce_xor: i32 = i32::from, |a, b| a ^ b;);

    round_trip::<u32, 1, 64, RowMajor, 1>(device, [[52], [64]], [[-8], [4]])?;
    round_trip::<f32, 5, 12, RowMajor, 2>(device, [[7, 20], [5, 12]], [[-1, 12], [3, 12]])?;
    round_trip::<u16, 16, 24, Interleaved, 2>(device, [[20, 40], [16, 24]], [[6, -8], [5, 24]])?;
    round_trip::<f64, 24, 8, Swizzle32, 3>(
        device,
        [[4, 9, 10], [3, 8, 8]],
        [[-1, 2, 4], [2, 3, 4]],
    )?;
    round_trip::<u8, 16, 128, Swizzle64, 4>(
        device,
        [[3, 3, 5, 144], [2, 2, 4, 128]],
        [[0, -1, 2, 32], [1, 2, 2, 32]],
    )?;
    round_trip::<u16, 16, 128, Swizzle128, 5>(
        device,
        [[2, 3, 2, 3, 136], [2, 2, 2, 2, 128]],
        [[0, 2, -1, 1, 16], [0, 1, 0, 2, 16]],
    )?;
    let ragged =
        round_trip::<u16, 16, 24, Interleaved, 2>(device, [[20, 37], [16, 24]], [[0; 2]; 2]);
    assert!(ragged.unwrap_err().to_string().contains("a row must be a multiple of 8"));
    Ok(())
}
