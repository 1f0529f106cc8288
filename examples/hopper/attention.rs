//! The forward pass of causal attention in `bf16`, after the method of FlashAttention-3.
//!
//! A producer loads tiles of queries, keys and values. Each consumer has 64 queries. It computes the
//! softmax of one tile of scores while the tensor cores multiply the weights of the tile before by its
//! values. The consumers take turns to issue their products, so one's softmax hides behind another's.

use cukiln::float::ex2_approx_ftz_f32 as exp2;
use cukiln::half::bf16;
use cukiln::pipeline::Pipeline;
use cukiln::prelude::*;
use cukiln::tile::SharedTile;
use cukiln::tma::{self, Tensor, TensorMap, TensorMapMut};
use cukiln::wgmma::{Accumulator, InFlight, Position};
use cukiln::{Error, SliceArg, SliceArgMut, barrier, fence, float, grid, warpgroup};

/// The keys in a tile.
const KEYS: usize = 128;
const STAGES: usize = 2;

type Queries<const HEAD: usize> = SharedTile<bf16, 64, HEAD>;
type Keys<const HEAD: usize> = SharedTile<bf16, KEYS, HEAD>;
/// One warp's rows of the output.
type Outputs<const HEAD: usize> = SharedTile<bf16, 16, HEAD>;

struct Shared<const HEAD: usize, const CONSUMERS: usize> {
    queries: Pipeline<[Queries<HEAD>; CONSUMERS], 1>,
    keys: Pipeline<Keys<HEAD>, STAGES>,
    values: Pipeline<Keys<HEAD>, STAGES>,
    outputs: [[Outputs<HEAD>; 4]; CONSUMERS],
}

/// Each of the four tensors is `heads` × `tokens` × the head's size. A batch counts as further heads.
#[derive(Clone, Copy)]
pub struct Shape {
    pub heads: u32,
    pub tokens: u32,
}

/// A block's tile of queries.
#[derive(Clone, Copy)]
struct Work {
    head: i32,
    first_query: u32,
    /// How many tiles of keys they can see.
    key_tiles: u32,
}

impl Shape {
    /// A late tile of queries sees many keys, and an early one few. So a block takes them in pairs, which
    /// all cost the same, and neighbouring blocks share a head's keys in the L2.
    fn pairs(self, consumers: usize) -> u32 {
        self.tokens.div_ceil(2 * 64 * consumers as u32)
    }

    #[inline(always)]
    fn each_own_tile(self, consumers: usize, mut visit: impl FnMut(Work)) {
        let (rows, pairs) = (64 * consumers as u32, self.pairs(consumers));
        let (last, mut turn) = (self.tokens.div_ceil(rows) - 1, 2 * thread::blockIdx_x());
        while turn / 2 < self.heads * pairs {
            let (head, early, is_second) = (turn / 2 / pairs, turn / 2 % pairs, turn % 2 == 1);
            let first_query = rows * if is_second { early } else { last - early };
            let key_tiles = self.tokens.min(first_query + rows).div_ceil(KEYS as u32);
            visit(Work { head: head as i32, first_query, key_tiles });
            // With an odd number of tiles, the middle one is a pair by itself.
            turn = if is_second || 2 * early == last {
                (turn & !1) + 2 * thread::gridDim_x()
            } else {
                turn + 1
            };
        }
    }
}

/// The running softmax of a thread's two rows.
struct Softmax {
    /// What turns a score into an exponent of 2.
    scale: f32,
    greatest: [f32; 2],
    /// Of this thread's own columns.
    total: [f32; 2],
}

/// Combines the values of the four lanes that share a row.
#[inline(always)]
fn across_row(value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let value = combine(value, warp::shuffle_xor_f32(value, 1));
    combine(value, warp::shuffle_xor_f32(value, 2))
}

impl Softmax {
    /// Turns scores into weights, and returns the factors that bring earlier weights to their scale.
    /// `ahead` is how far the first query is past the first key.
    #[inline(always)]
    fn weigh(&mut self, scores: &mut Accumulator<f32, KEYS>, ahead: i32) -> [f32; 2] {
        if ahead < KEYS as i32 - 1 {
            let first = Position::first();
            let visible = ahead + first.row as i32 - first.col as i32;
            scores.for_each(|at, score| {
                if (at.col - first.col) as i32 - 8 * at.half as i32 > visible {
                    *score = f32::NEG_INFINITY;
                }
            });
        }
        let (scale, before, mut own) = (self.scale, self.greatest, self.greatest);
        scores.for_each(|at, score| own[at.half] = own[at.half].max(*score));
        self.greatest = own.map(|own| across_row(own, f32::max));
        let shift = self.greatest.map(|greatest| greatest * scale);
        let factors = [0, 1].map(|half| exp2(before[half] * scale - shift[half]));
        self.total = [0, 1].map(|half| self.total[half] * factors[half]);
        scores.for_each(|at, score| {
            *score = exp2(*score * scale - shift[at.half]);
            self.total[at.half] += *score;
        });
        factors
    }
}

/// The right to issue products, which goes round the consumers through named barriers.
struct Turn<const CONSUMERS: usize>(u32);

impl<const CONSUMERS: usize> Turn<CONSUMERS> {
    #[inline(always)]
    fn wait(&self) {
        // SAFETY: this warpgroup meets the one before it, at a barrier that only they use.
        unsafe { barrier::sync(1 + self.0, 2 * warpgroup::SIZE) }
    }

    #[inline(always)]
    fn pass(&self) {
        // SAFETY: as above, with the one after it.
        unsafe { barrier::arrive(1 + (self.0 + 1) % CONSUMERS as u32, 2 * warpgroup::SIZE) }
    }
}

impl<const HEAD: usize, const CONSUMERS: usize> Shared<HEAD, CONSUMERS> {
    /// # Safety
    ///
    /// One thread of each block must call this, once the pipelines are initialised.
    #[inline(always)]
    unsafe fn load(
        &self,
        shape: Shape,
        q: &TensorMap<Queries<HEAD>, 3>,
        [k, v]: [&TensorMap<Keys<HEAD>, 3>; 2],
    ) {
        // SAFETY: the same contract, and each copy goes to a stage that was acquired for its bytes.
        unsafe {
            let (mut queries, mut keys, mut values) =
                (self.queries.producer(), self.keys.producer(), self.values.producer());
            shape.each_own_tile(CONSUMERS, |Work { head, first_query, key_tiles }| {
                let origin = |tile: u32| [head, (tile * KEYS as u32) as i32, 0];
                // The keys run one tile ahead of the values, as the consumers use them.
                for tile in 0..key_tiles + 1 {
                    if tile < key_tiles {
                        let (stage, full) = keys.acquire(Keys::<HEAD>::BYTES);
                        k.load(origin(tile), stage.all(), full);
                    }
                    if tile > 0 {
                        let (stage, full) = values.acquire(Keys::<HEAD>::BYTES);
                        v.load(origin(tile - 1), stage.all(), full);
                    } else {
                        let (stage, full) =
                            queries.acquire(CONSUMERS as u32 * Queries::<HEAD>::BYTES);
                        for (own, row) in stage.iter().zip(0..) {
                            q.load([head, first_query as i32 + 64 * row, 0], own.all(), full);
                        }
                    }
                }
            });
        }
    }

    /// # Safety
    ///
    /// Each consumer must call this, once the pipelines are initialised.
    #[inline(always)]
    unsafe fn attend(&self, shape: Shape, index: usize, o: &TensorMapMut<Outputs<HEAD>, 3>) {
        let (turn, warp) = (Turn::<CONSUMERS>(index as u32), warpgroup::warp_id());
        if index == CONSUMERS - 1 {
            turn.pass();
        }
        // SAFETY: the same contract. Each stage is read between its wait and its release, which follows the
        // wait for its product. A warp has its own output tile, and refills it once the last store has read it.
        unsafe {
            let (mut queries, mut keys, mut values) =
                (self.queries.consumer(), self.keys.consumer(), self.values.consumer());
            shape.each_own_tile(
                CONSUMERS,
                #[inline(always)]
                |Work { head, first_query, key_tiles }| {
                    let (first_query, own) = (
                        first_query as i32 + 64 * index as i32,
                        queries.wait()[index].all().k_major(),
                    );
                    let scale = std::f32::consts::LOG2_E / (HEAD as f32).sqrt();
                    let mut softmax =
                        Softmax { scale, greatest: [f32::NEG_INFINITY; 2], total: [0.0; 2] };

                    let (mut scores, first_keys) = (InFlight::zeros(), keys.wait());
                    turn.wait();
                    scores.mma(own, first_keys.all().k_major());
                    turn.pass();
                    let mut scores = scores.wait::<0>();
                    keys.release();
                    softmax.weigh(&mut scores, first_query);
                    let (mut weights, mut own_values) = (scores.narrow::<bf16>(), values.wait());
                    let mut output = Accumulator::from_fn(|_| 0.0);

                    for tile in 1..key_tiles {
                        let (mut scores, mut sums, own_keys) =
                            (InFlight::zeros(), output.start(), keys.wait());
                        turn.wait();
                        scores.mma(own, own_keys.all().k_major());
                        sums.mma(weights, own_values.all().mn_major());
                        turn.pass();
                        let mut scores = scores.wait::<1>();
                        keys.release();
                        let factors =
                            softmax.weigh(&mut scores, first_query - (tile * KEYS as u32) as i32);
                        // This loops, and so stops the assembler from moving the next wait ahead of the softmax.
                        own_values = values.wait();
                        output = sums.wait::<0>();
                        values.release();
                        output.for_each(|at, sum| *sum *= factors[at.half]);
                        weights = scores.narrow();
                    }
                    queries.release();
                    let mut sums = output.start();
                    sums.mma(weights, own_values.all().mn_major());
                    let factors = softmax
                        .total
                        .map(|own| float::rcp_approx_ftz_f32(across_row(own, |a, b| a + b)));
                    let mut output = sums.wait::<0>();
                    values.release();
                    output.for_each(|at, sum| *sum *= factors[at.half]);

                    let tile = self.outputs[index][warp as usize].all();
                    tma::wait_group_read::<0>();
                    warp::sync_mask(u32::MAX);
                    output.narrow().store(0, tile);
                    fence::proxy_async_shared();
                    warp::sync_mask(u32::MAX);
                    if warp::elect() {
                        o.store([head, first_query + 16 * warp as i32, 0], tile);
                        tma::commit_group();
                    }
                },
            );
        }
        tma::wait_group_read::<0>();
    }
}

#[cuda_module]
mod kernels {
    use super::*;

    /// # Safety
    ///
    /// The launch must be what [`Attention::run`] makes.
    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(warpgroup::SIZE * (CONSUMERS as u32 + 1), 1)]
    #[dependent_launch]
    pub unsafe fn attention<const HEAD: usize, const CONSUMERS: usize, const REGISTERS: u32>(
        shape: Shape,
        q: &TensorMap<Queries<HEAD>, 3>,
        k: &TensorMap<Keys<HEAD>, 3>,
        v: &TensorMap<Keys<HEAD>, 3>,
        o: &TensorMapMut<Outputs<HEAD>, 3>,
    ) {
        // SAFETY: the launch has room for it, each role is taken once, and the barrier follows `init`.
        unsafe {
            let (shared, warps) =
                (&*DynamicSharedArray::<Shared<HEAD, CONSUMERS>>::get(), 4 * CONSUMERS as u32);
            if thread::threadIdx_x() == 0 {
                shared.queries.init(warps);
                shared.keys.init(warps);
                shared.values.init(warps);
            }
            thread::sync_threads();
            grid::wait_for_prerequisites();
            grid::launch_dependents();
            let role = warpgroup::id() as usize;
            if role < CONSUMERS {
                warpgroup::setmaxnreg_inc::<REGISTERS>();
                shared.attend(shape, role, o);
            } else {
                warpgroup::setmaxnreg_dec::<32>();
                if warpgroup::warp_id() == 0 && warp::elect() {
                    shared.load(shape, q, [k, v]);
                }
            }
        }
    }
}

/// The kernels on a device.
pub struct Attention {
    module: kernels::LoadedModule,
    multiprocessors: u32,
}

impl Attention {
    pub fn load(device: &Device) -> Result<Self, Error> {
        Ok(Self { module: kernels::load(device)?, multiprocessors: device.multiprocessors()? })
    }

    /// Computes `o = softmax(q × kᵀ / √HEAD) × v`, where each query sees the keys up to its own.
    pub fn run<const HEAD: usize>(
        &self,
        shape: Shape,
        inputs: [impl SliceArg<bf16>; 3],
        o: &mut impl SliceArgMut<bf16>,
    ) -> Result<(), Error> {
        // A small head leaves the registers for a third consumer, and needs it to hide the exponentials.
        if const { HEAD <= 64 } {
            self.launch::<HEAD, 3, 160>(shape, inputs, o)
        } else {
            self.launch::<HEAD, 2, 232>(shape, inputs, o)
        }
    }

    fn launch<const HEAD: usize, const CONSUMERS: usize, const REGISTERS: u32>(
        &self,
        shape: Shape,
        inputs: [impl SliceArg<bf16>; 3],
        o: &mut impl SliceArgMut<bf16>,
    ) -> Result<(), Error> {
        let size = [shape.heads as usize, shape.tokens as usize, HEAD];
        let [q, k, v] = inputs.map(|buffer| Tensor::new(buffer, size));
        let blocks = self.multiprocessors.min(shape.heads * shape.pairs(CONSUMERS));
        let config = LaunchConfig {
            shared_mem_bytes: size_of::<Shared<HEAD, CONSUMERS>>() as u32,
            ..LaunchConfig::linear(blocks, warpgroup::SIZE * (CONSUMERS as u32 + 1))
        };
        // SAFETY: this is that launch.
        unsafe {
            self.module.attention::<HEAD, CONSUMERS, REGISTERS>(
                config,
                shape,
                q,
                k,
                v,
                Tensor::new(o, size),
            )
        }
    }
}
