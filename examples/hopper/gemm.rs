//! `C = epilogue(A × B)` in `bf16` with `f32` sums, for A and C by rows and B by columns.
//!
//! In CUTLASS's words it is a persistent, warp-specialised, cooperative kernel, with tiles of
//! 128 × 256 × 64, four stages and clusters of 2 × 1. One thing differs: a tile's results stay in
//! registers, and go out during the next tile's main loop, so the tensor cores never wait for a store.

use cukiln::half::bf16;
use cukiln::pipeline::Pipeline;
use cukiln::prelude::*;
use cukiln::tile::SharedTile;
use cukiln::tma::{self, Tensor, TensorMap, TensorMapMut};
use cukiln::wgmma::{self, Descriptor, Fragment, InFlight, KMajor};
use cukiln::{Error, SliceArg, SliceArgMut, bf16x2, cluster, fence, float, grid, hint, warpgroup};

const TILE_M: usize = 128;
const TILE_N: usize = 256;
const TILE_K: usize = 64;
const STAGES: usize = 4;
/// The blocks of a cluster have tiles one above the other. Each loads a part of their B for all.
const CLUSTER: u32 = 2;
/// The warpgroups that multiply, 64 rows each. One more loads.
const CONSUMERS: usize = TILE_M / 64;
const THREADS: u32 = warpgroup::SIZE * (CONSUMERS as u32 + 1);
/// A warp stores its rows in pieces of this many columns.
const PIECE: usize = 64;
const PIECES: usize = TILE_N / PIECE;
/// Tiles are dealt out in bands of this many clusters' rows, so that those in work share the L2.
const BAND: u32 = 8;

type ATile = SharedTile<bf16, TILE_M, TILE_K>;
type BTile = SharedTile<bf16, TILE_N, TILE_K>;
type BPart = SharedTile<bf16, { TILE_N / CLUSTER as usize }, TILE_K>;
type CPiece = SharedTile<bf16, 16, PIECE>;

struct Stage {
    a: ATile,
    b: BTile,
}

type Operand<'a, const MN: usize> = Descriptor<'a, bf16, MN, TILE_K, KMajor>;

impl Stage {
    /// What the consumer of this index multiplies.
    #[inline(always)]
    fn operands(&self, index: usize) -> (Operand<'_, 64>, Operand<'_, TILE_N>) {
        (self.a.part(index).k_major(), self.b.all().k_major())
    }
}

struct Shared {
    pipeline: Pipeline<Stage, STAGES, CLUSTER>,
    /// Each consumer warp fills one while the copy engine reads its other.
    pieces: [[CPiece; 2]; 4 * CONSUMERS],
}

/// A is `m` × `k`, and B is `k` × `n`. `n` and `k` must be multiples of 8, as rows are of 16 bytes.
#[derive(Clone, Copy)]
pub struct Shape {
    pub m: u32,
    pub n: u32,
    pub k: u32,
}

impl Shape {
    /// How many clusters' tiles cover C, down and across.
    fn cluster_tiles(self) -> [u32; 2] {
        [self.m.div_ceil(TILE_M as u32 * CLUSTER), self.n.div_ceil(TILE_N as u32)]
    }

    fn steps(self) -> u32 {
        self.k.div_ceil(TILE_K as u32)
    }

    /// The first row and column of each tile of this block.
    fn own_tiles(self) -> impl Iterator<Item = [u32; 2]> {
        let [down, across] = self.cluster_tiles();
        let numbers = cluster::clusterIdx_x()..down * across;
        numbers.step_by(cluster::clusterGridDim_x() as usize).map(move |number| {
            let (top, within) = (number / (BAND * across) * BAND, number % (BAND * across));
            let height = BAND.min(down - top);
            let row = (top + within % height) * CLUSTER + cluster::block_rank();
            [row * TILE_M as u32, within / height * TILE_N as u32]
        })
    }
}

/// The producer: one thread, which keeps the stages full.
///
/// # Safety
///
/// One thread of each block must call this, once the pipeline is initialised.
#[inline(always)]
unsafe fn load(shared: &Shared, shape: Shape, a: &TensorMap<ATile>, b: &TensorMap<BPart>) {
    // SAFETY: the same contract.
    let mut producer = unsafe { shared.pipeline.producer() };
    let part = cluster::block_rank() % CLUSTER;
    for [row, col] in shape.own_tiles() {
        let col = col + part * (TILE_N as u32 / CLUSTER);
        for step in 0..shape.steps() {
            let k = (step * TILE_K as u32) as i32;
            let (stage, full) = producer.acquire(ATile::BYTES + BTile::BYTES);
            // SAFETY: the stage is empty in every block, and the other blocks bring the rest of B.
            unsafe {
                a.load([row as i32, k], stage.a.all(), full);
                b.load_multicast(
                    [col as i32, k],
                    stage.b.part(part as usize),
                    full,
                    (1 << CLUSTER) - 1,
                );
            }
        }
    }
    producer.finish();
}

/// A consumer warp's finished rows of a tile, which have yet to be stored.
struct Results {
    values: Fragment<bf16, TILE_N>,
    origin: [u32; 2],
}

impl Results {
    /// # Safety
    ///
    /// The whole warp must call this, with its own buffers, for each piece in turn.
    #[inline(always)]
    unsafe fn store(&self, piece: usize, buffers: &[CPiece; 2], c: &TensorMapMut<CPiece>) {
        let (buffer, [row, col]) = (buffers[piece % 2].all(), self.origin);
        tma::wait_group_read::<1>();
        warp::sync_mask(u32::MAX);
        // SAFETY: the last store from this buffer has read it, and no other warp has these rows of C.
        unsafe {
            self.values.store(piece, buffer);
            fence::proxy_async_shared();
            warp::sync_mask(u32::MAX);
            if warp::elect() {
                c.store([row as i32, (col as usize + piece * PIECE) as i32], buffer);
                tma::commit_group();
            }
        }
    }
}

/// A consumer: one warpgroup, which multiplies the 64 rows of this index in each tile.
///
/// # Safety
///
/// Each consumer must call this, once the pipeline is initialised.
#[inline(always)]
unsafe fn multiply(
    shared: &Shared,
    shape: Shape,
    index: usize,
    c: &TensorMapMut<CPiece>,
    epilogue: impl Fn([u32; 2], f32) -> f32,
) {
    // SAFETY: the same contract.
    let mut consumer = unsafe { shared.pipeline.consumer() };
    let warp = warpgroup::warp_id();
    let buffers = &shared.pieces[4 * index + warp as usize];
    let mut previous: Option<Results> = None;
    for [row, col] in shape.own_tiles() {
        let (row, mut sums, mut step) = (row + 64 * index as u32, InFlight::zeros(), 1);
        let (a, b) = consumer.wait().operands(index);
        // SAFETY: the stage is full.
        unsafe { sums.mma(a, b) };
        for piece in 0..PIECES {
            hint::unroll(0);
            while step < shape.steps() * (piece as u32 + 1) / PIECES as u32 {
                let (a, b) = consumer.wait().operands(index);
                // SAFETY: the stage is full, and the one before it is released once its product is done.
                unsafe {
                    sums.mma(a, b);
                    wgmma::wait_group::<1>();
                    consumer.release();
                }
                step += 1;
            }
            if let Some(results) = &previous {
                // SAFETY: this warp goes through the pieces in turn.
                unsafe { results.store(piece, buffers, c) };
            }
        }
        // SAFETY: the whole warp is here, and then nothing reads the last stage.
        let mut sums = unsafe {
            let sums = sums.wait::<0>();
            consumer.release();
            sums
        };
        sums.for_each(|at, sum| *sum = epilogue([row + at.row, col + at.col], *sum));
        previous = Some(Results { values: sums.narrow(), origin: [row + 16 * warp, col] });
    }
    if let Some(results) = &previous {
        for piece in 0..PIECES {
            hint::unroll(0);
            // SAFETY: as above.
            unsafe { results.store(piece, buffers, c) };
        }
    }
    tma::wait_group_read::<0>();
}

/// The whole kernel. `epilogue` gets the row and column of each sum, also of some past the edge of C.
///
/// # Safety
///
/// The kernel must have the attributes of those below, and the launch that [`config`] gives.
#[inline(always)]
unsafe fn gemm(
    shape: Shape,
    (a, b): (&TensorMap<ATile>, &TensorMap<BPart>),
    c: &TensorMapMut<CPiece>,
    epilogue: impl Fn([u32; 2], f32) -> f32,
) {
    // SAFETY: the launch has room for it, each role is taken once, and the barrier follows `init`.
    unsafe {
        let shared = &*DynamicSharedArray::<Shared>::get();
        if thread::threadIdx_x() == 0 {
            a.prefetch();
            b.prefetch();
            c.prefetch();
            shared.pipeline.init(4 * CONSUMERS as u32);
        }
        cluster::sync();
        grid::wait_for_prerequisites();
        grid::launch_dependents();
        let role = warpgroup::id() as usize;
        if role == CONSUMERS {
            warpgroup::setmaxnreg_dec::<40>();
            if warpgroup::warp_id() == 0 && warp::elect() {
                load(shared, shape, a, b);
            }
        } else {
            warpgroup::setmaxnreg_inc::<232>();
            multiply(shared, shape, role % CONSUMERS, c, epilogue);
        }
    }
}

/// The approximation by `tanh`, which cuBLASLt uses too.
#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    const SLOPE: f32 = 0.797_884_6;
    let half = 0.5 * x;
    half + half * float::tanh_approx_f32(x * (SLOPE + SLOPE * 0.044_715 * (x * x)))
}

#[cuda_module]
mod kernels {
    use super::*;

    /// # Safety
    ///
    /// The launch must be what [`config`] gives.
    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(THREADS, 1)]
    #[cluster_launch(CLUSTER, 1, 1)]
    #[dependent_launch]
    pub unsafe fn plain(
        shape: Shape,
        a: &TensorMap<ATile>,
        b: &TensorMap<BPart>,
        c: &TensorMapMut<CPiece>,
    ) {
        // SAFETY: the same contract.
        unsafe { gemm(shape, (a, b), c, |_, sum| sum) }
    }

    /// # Safety
    ///
    /// The launch must be what [`config`] gives.
    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(THREADS, 1)]
    #[cluster_launch(CLUSTER, 1, 1)]
    #[dependent_launch]
    pub unsafe fn bias_gelu(
        shape: Shape,
        a: &TensorMap<ATile>,
        b: &TensorMap<BPart>,
        c: &TensorMapMut<CPiece>,
        bias: &[u32],
    ) {
        let bias = &bias[..shape.n as usize / 2];
        let last = (shape.n / 2).checked_sub(1).expect("C has columns");
        let bias = |col: u32| {
            let (even, odd) = bf16x2::unpack(bias[last.min(col / 2) as usize]);
            if col.is_multiple_of(2) { even } else { odd }.to_f32()
        };
        // SAFETY: the same contract.
        unsafe { gemm(shape, (a, b), c, |[_, col], sum| gelu(sum + bias(col))) }
    }
}

/// The fewest clusters that take no more rounds than all that the GPU holds would.
fn config(shape: Shape, multiprocessors: u32) -> LaunchConfig {
    let tiles: u32 = shape.cluster_tiles().iter().product();
    let rounds = tiles.div_ceil((multiprocessors / CLUSTER).max(1)).max(1);
    LaunchConfig {
        shared_mem_bytes: size_of::<Shared>() as u32,
        ..LaunchConfig::linear(tiles.div_ceil(rounds) * CLUSTER, THREADS)
    }
}

/// The kernels on a device.
pub struct Gemm {
    module: kernels::LoadedModule,
    multiprocessors: u32,
}

impl Gemm {
    pub fn load(device: &Device) -> Result<Self, Error> {
        Ok(Self { module: kernels::load(device)?, multiprocessors: device.multiprocessors()? })
    }

    /// Computes `c = a × b`, or with a `bias`, packed in pairs, `c = gelu(a × b + bias)`.
    pub fn run(
        &self,
        shape: Shape,
        [a, b]: [impl SliceArg<bf16>; 2],
        bias: Option<impl SliceArg<u32>>,
        c: &mut impl SliceArgMut<bf16>,
    ) -> Result<(), Error> {
        let [m, n, k] = [shape.m, shape.n, shape.k].map(|len| len as usize);
        let (a, b, c) = (Tensor::new(a, [m, k]), Tensor::new(b, [n, k]), Tensor::new(c, [m, n]));
        let config = config(shape, self.multiprocessors);
        // SAFETY: that is the launch that they ask for.
        unsafe {
            match bias {
                None => self.module.plain(config, shape, a, b, c),
                Some(bias) => self.module.bias_gelu(config, shape, a, b, c, bias),
            }
        }
    }
}
