//! What would hang a GPU or give noise there is an error with a line on the CPU executor.

use cukiln::half::f16;
use cukiln::mbarrier::Mbarrier;
use cukiln::pipeline::Pipeline;
use cukiln::prelude::*;
use cukiln::tile::{SharedTile, Swizzle32};
use cukiln::tma::{self, Tensor, TensorMapMut};
use cukiln::wgmma::{self, InFlight};
use cukiln::{Error, ErrorKind, barrier, cluster, fence, grid, warpgroup};

type Tile = SharedTile<f16, 64, 16, Swizzle32>;

struct Shared {
    tile: Tile,
    full: Mbarrier,
    empty: Mbarrier,
    never: Mbarrier,
    pipeline: Pipeline<Tile, 2, 2>,
}

/// What a thread has to make its mistake with.
#[derive(Clone, Copy)]
struct Kit<'a> {
    shared: &'a Shared,
    map: &'a TensorMapMut<Tile>,
    is_first: bool,
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(288, 1)]
    #[cluster_launch(BLOCKS, 1, 1)]
    pub fn run<const BLOCKS: u32, F: Fn(Kit<'_>) + Copy>(map: &TensorMapMut<Tile>, body: F) {
        // SAFETY: the launch has room for it.
        let shared = unsafe { &*DynamicSharedArray::<Shared>::get() };
        let is_first = thread::threadIdx_x() == 0;
        if is_first {
            for barrier in [&shared.full, &shared.empty, &shared.never] {
                // SAFETY: the cluster's barrier follows.
                unsafe { barrier.init(1) };
            }
        }
        cluster::sync();
        body(Kit { shared, map, is_first });
    }
}

fn launch<const BLOCKS: u32, const THREADS: u32>(
    body: impl Fn(Kit<'_>) + Copy + 'static,
) -> Result<Vec<f16>, Error> {
    let device = Device::cpu();
    let mut buffer = device.filled(f16::ONE, 64 * 16)?;
    let config = LaunchConfig {
        shared_mem_bytes: size_of::<Shared>() as u32,
        ..LaunchConfig::linear(BLOCKS, THREADS)
    };
    kernels::load(&device)?.run::<BLOCKS, _>(config, Tensor::new(&mut buffer, [64, 16]), body)?;
    buffer.to_vec()
}

/// The launch must fail, say `expected`, and name the line that ends in `// marker`.
#[track_caller]
fn fails<const BLOCKS: u32, const THREADS: u32>(
    marker: &str,
    expected: &str,
    body: impl Fn(Kit<'_>) + Copy + 'static,
) {
    let error = launch::<BLOCKS, THREADS>(body).unwrap_err();
    let line = include_str!("mistakes.rs")
        .lines()
        .position(|it| it.ends_with(&format!("// {marker}")))
        .unwrap();
    let (message, place) = (error.to_string(), format!("mistakes.rs:{}:", line + 1));
    assert_eq!(error.kind(), ErrorKind::KernelFailed, "{message}");
    assert!(
        message.contains(expected) && message.contains(&place),
        "no {expected:?} or {place} in: {message}"
    );
}

/// The kernels here break the library's contracts on purpose. That is sound only on the CPU executor,
/// which stops each one first.
macro_rules! mistake {
    (|$kit:pat_param| $body:expr) => {
        // SAFETY: as above.
        |$kit: Kit<'_>| unsafe { $body }
    };
}

impl Kit<'_> {
    /// # Safety
    ///
    /// As for `TensorMap::load`.
    #[track_caller]
    unsafe fn load(self, bytes: u32) {
        if self.is_first {
            // SAFETY: the same contract.
            unsafe {
                self.shared.full.arrive_expect_tx(bytes);
                self.map.load([0, 0], self.shared.tile.all(), &self.shared.full);
            }
        }
    }

    /// # Safety
    ///
    /// As for `InFlight::mma`.
    #[track_caller]
    unsafe fn square(self) -> InFlight<f32, 64> {
        let (mut sums, tile) = (InFlight::zeros(), self.shared.tile.all().k_major());
        // SAFETY: the same contract.
        unsafe { sums.mma(tile, tile) };
        sums
    }
}

#[test]
fn the_kit_works_when_it_is_used_rightly() {
    let stored = launch::<1, 128>(mistake!(|kit| {
        kit.load(Tile::BYTES);
        kit.shared.full.wait(0);
        let mut sums = kit.square().wait::<0>();
        thread::sync_threads();
        sums.for_each(|at, sum| {
            kit.shared.tile.all().set(at.row as usize, at.col as usize % 16, f16::from_f32(*sum))
        });
        fence::proxy_async_shared();
        thread::sync_threads();
        if kit.is_first {
            kit.map.store([0, 0], kit.shared.tile.all());
            tma::commit_group();
            tma::wait_group_read::<0>();
        }
    }));
    assert_eq!(stored.unwrap(), [f16::from_f32(16.0); 64 * 16]);
}

#[test]
fn a_wrong_byte_count_is_named() {
    fails::<1, 128>(
        "too many",
        "lacks 16 of the bytes expected",
        mistake!(|kit| {
            kit.load(Tile::BYTES + 16); // too many
            kit.shared.full.wait(0);
        }),
    );
    fails::<1, 128>(
        "too few",
        "expects 1024 bytes",
        mistake!(|kit| {
            kit.load(Tile::BYTES / 2); // too few
            kit.shared.full.wait(0);
        }),
    );
    fails::<1, 128>(
        "polls",
        "a GPU would hang",
        mistake!(|kit| {
            kit.load(Tile::BYTES + 16);
            while !kit.shared.full.try_wait(0) {} // polls
        }),
    );
}

#[test]
fn a_wrong_phase_is_named() {
    fails::<1, 128>(
        "passes at once",
        "may still be writing",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            kit.shared.full.wait(1);
            kit.square().wait::<0>(); // passes at once
        }),
    );
    fails::<1, 128>(
        "never comes",
        "phase 1, which lacks 1 of 1 arrivals",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            kit.shared.full.wait(0);
            kit.shared.full.wait(1); // never comes
        }),
    );
    fails::<1, 128>(
        "no parity",
        "0 or 1, not 2",
        mistake!(|kit| {
            kit.shared.full.wait(2); // no parity
        }),
    );
}

#[test]
fn a_tile_that_is_read_too_early_is_named() {
    fails::<1, 128>(
        "in flight",
        "may still be writing",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            thread::sync_threads();
            kit.shared.tile.all().get(3, 3); // in flight
        }),
    );
    fails::<1, 128>(
        "as matrices",
        "may still be writing",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            thread::sync_threads();
            let row = kit.shared.tile.all().at(warp::lane_id() as usize, 0);
            cukiln::wmma::ldmatrix_x4(row.cast()); // as matrices
        }),
    );
    fails::<1, 128>(
        "unwritten",
        "nothing has written",
        mistake!(|kit| {
            kit.square().wait::<0>(); // unwritten
        }),
    );
    fails::<1, 128>(
        "unfenced",
        "has not called fence::proxy_async_shared",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            kit.shared.full.wait(0);
            thread::sync_threads();
            if kit.is_first {
                kit.shared.tile.all().set(0, 0, f16::ZERO); // unfenced
            }
            thread::sync_threads();
            kit.square().wait::<0>();
        }),
    );
}

#[test]
fn a_tile_that_is_written_too_early_is_named() {
    fails::<1, 128>(
        "refilled",
        "the wgmma that started at",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            kit.shared.full.wait(0);
            let sums = kit.square();
            wgmma::wait_group::<1>();
            kit.load(Tile::BYTES); // refilled
            sums.wait::<0>();
        }),
    );
    fails::<1, 128>(
        "raw",
        "a thread wrote to shared memory that the store",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            if kit.is_first {
                kit.shared.full.wait(0);
                kit.map.store([0, 0], kit.shared.tile.all()); // raw
                tma::commit_group();
                *kit.shared.tile.all().at(9, 9) = f16::ZERO;
                tma::wait_group::<0>();
            }
        }),
    );
}

#[test]
fn sums_cannot_be_taken_while_their_product_is_pending() {
    fails::<1, 128>(
        "pending",
        "leaves the accumulator's own wgmma in flight",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            kit.shared.full.wait(0);
            kit.square().wait::<1>(); // pending
        }),
    );
}

#[test]
fn a_block_cannot_end_under_its_copies() {
    fails::<1, 128>(
        "uncommitted",
        "it ends, but the store",
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            if kit.is_first {
                kit.shared.full.wait(0);
                kit.map.store([0, 0], kit.shared.tile.all()); // uncommitted
                tma::wait_group::<0>();
            }
        }),
    );
    fails::<2, 128>(
        "released late",
        "of the cluster has ended",
        mistake!(|Kit { shared, is_first, .. }| {
            if is_first {
                shared.pipeline.init(4);
            }
            cluster::sync();
            let mut consumer = shared.pipeline.consumer();
            if is_first {
                shared.pipeline.producer().acquire(0);
            }
            consumer.wait();
            consumer.release(); // released late
        }),
    );
}

#[test]
fn barriers_that_cannot_complete_are_named() {
    fails::<1, 128>(
        "too large",
        "named barrier 3, where 128 of 160 have arrived",
        mistake!(|_| {
            barrier::sync(3, 160); // too large
        }),
    );
    fails::<1, 128>(
        "the block's own",
        "named barriers are 1 to 15",
        mistake!(|_| {
            barrier::arrive(0, 128); // the block's own
        }),
    );
    fails::<1, 128>(
        "no spare",
        "which no warpgroup has given up",
        mistake!(|_| {
            warpgroup::setmaxnreg_inc::<176>(); // no spare
        }),
    );
    launch::<1, 256>(mistake!(|_| match warpgroup::id() {
        0 => warpgroup::setmaxnreg_inc::<200>(),
        _ => warpgroup::setmaxnreg_dec::<136>(),
    }))
    .expect("288 threads start with 168 registers");
    fails::<1, 128>(
        "three warps",
        "warpgroup 0, where 96 of 128",
        mistake!(|kit| {
            if warp::warp_id() < 3 {
                kit.square().wait::<0>(); // three warps
            }
        }),
    );
    fails::<1, 128>("not cooperative", "needs #[cooperative_launch]", |_| {
        grid::sync(); // not cooperative
    });
    fails::<2, 128>(
        "not initialised",
        "the mbarrier is not initialised",
        mistake!(|kit| {
            kit.shared.pipeline.consumer().wait(); // not initialised
        }),
    );
}

#[test]
fn what_the_copy_engine_would_fault_on_is_named() {
    fails::<1, 128>(
        "between",
        "at a multiple of 16 bytes",
        mistake!(|Kit { shared, map, .. }| {
            map.load([0, 4], shared.tile.all(), &shared.full); // between
        }),
    );
    fails::<1, 128>(
        "negative",
        "cannot be negative",
        mistake!(|kit| {
            kit.map.store([-8, 0], kit.shared.tile.all()); // negative
        }),
    );
    fails::<2, 128>(
        "no such block",
        "no block 2 in a cluster of 2",
        mistake!(|Kit { shared, map, .. }| {
            map.load_multicast([0, 0], shared.tile.all(), &shared.full, 0b100); // no such block
        }),
    );
    fails::<1, 128>(
        "past the end",
        "check the launch's shared_mem_bytes",
        mistake!(|kit| {
            let beyond = &*DynamicSharedArray::<Tile>::offset(size_of::<Shared>());
            kit.map.load([0, 0], beyond.all(), &kit.shared.full); // past the end
        }),
    );
}

impl Kit<'_> {
    /// Lets all other threads run as far as they can, and orders nothing.
    ///
    /// # Safety
    ///
    /// No thread may arrive at `never`.
    unsafe fn dawdle(self) {
        // SAFETY: it is initialised.
        assert!(!unsafe { self.shared.never.try_wait(0) });
    }
}

/// In each of these the executor runs the threads in an order that would do.
#[test]
fn a_missing_order_is_found_even_where_the_timing_is_lucky() {
    const UNORDERED: &str = "no wait or barrier orders it";
    fails::<1, 160>(
        "released first",
        UNORDERED,
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            if warp::warp_id() < 4 {
                kit.shared.full.wait(0);
                let sums = kit.square(); // released first
                if kit.is_first {
                    kit.shared.empty.arrive();
                }
                sums.wait::<0>();
            } else if warp::elect() {
                kit.shared.empty.wait(0);
                kit.dawdle();
                Kit { is_first: true, ..kit }.load(Tile::BYTES);
            }
        }),
    );
    fails::<1, 160>(
        "only another waited",
        UNORDERED,
        mistake!(|kit| {
            kit.load(Tile::BYTES);
            if kit.is_first {
                kit.shared.full.wait(0);
            } else if warp::warp_id() == 1 {
                kit.dawdle();
                kit.shared.tile.all().get(0, 0); // only another waited
            }
        }),
    );
    fails::<1, 160>(
        "no barrier",
        UNORDERED,
        mistake!(|kit| {
            kit.shared.tile.all().set(thread::threadIdx_x() as usize % 64, 0, f16::ONE); // no barrier
            fence::proxy_async_shared();
            if kit.is_first {
                kit.dawdle();
                kit.map.store([0, 0], kit.shared.tile.all());
            }
        }),
    );
    fails::<2, 160>(
        "only its own block",
        "that takes cluster::sync",
        mistake!(|kit| {
            let mut consumer = kit.shared.pipeline.consumer();
            if kit.is_first {
                kit.shared.pipeline.init(5);
            }
            thread::sync_threads();
            consumer.release(); // only its own block
            cluster::sync();
        }),
    );
    fails::<2, 160>(
        "unawaited",
        "it ends without waiting",
        mistake!(|kit| {
            if kit.is_first && cluster::block_rank() == 0 {
                kit.shared.empty.arrive_in(1); // unawaited
            }
            kit.dawdle();
        }),
    );
}

/// Each of these is what a well-known library does.
#[test]
fn usual_shortcuts_are_allowed() {
    // Some rows of A are never written, and the one thread that stores fences after the barrier.
    let stored = launch::<1, 160>(mistake!(|kit| {
        let tile = kit.shared.tile.all();
        if thread::threadIdx_x() < 16 * 8 {
            tile.set(
                thread::threadIdx_x() as usize / 16,
                thread::threadIdx_x() as usize % 16,
                f16::PI,
            );
        }
        thread::sync_threads();
        if kit.is_first {
            fence::proxy_async_shared();
            kit.map.store([0, 0], tile);
            tma::commit_group();
            tma::wait_group::<0>();
        }
        thread::sync_threads();
        if warp::warp_id() < 4 {
            kit.square().wait::<0>();
        }
    }));
    assert_eq!(stored.unwrap()[..128], [f16::PI; 128]);
    // One thread releases a tile for its whole warpgroup.
    launch::<1, 160>(mistake!(|kit| {
        if warp::warp_id() < 4 {
            kit.shared.full.wait(0);
            kit.square().wait::<0>();
            if thread::threadIdx_x() == 40 {
                kit.shared.empty.arrive();
            }
        } else if warp::elect() {
            let producer = Kit { is_first: true, ..kit };
            producer.load(Tile::BYTES);
            kit.shared.empty.wait(0);
            producer.load(Tile::BYTES);
            kit.shared.full.wait(1);
        }
    }))
    .unwrap();
}
