//! A ring of stages in shared memory, which one thread fills with copies and some warps empty.
//!
//! Each stage has a "full" and an "empty" [`Mbarrier`]. The two ends keep count of their phases.

use super::mbarrier::Mbarrier;
use super::{cluster, fence, warp};

/// `STAGES` of `Stage`, which is a [`SharedTile`](crate::tile::SharedTile) or a struct of those. It
/// exists only in shared memory, so get it by a cast or as a field.
///
/// With `BLOCKS` above 1, the cluster has that many blocks, which multicast into each other's stages. A
/// stage is then empty once the consumers of all of them have released it.
#[derive(Debug)]
#[repr(C)]
pub struct Pipeline<Stage, const STAGES: usize, const BLOCKS: u32 = 1> {
    stages: [Stage; STAGES],
    full: [Mbarrier; STAGES],
    empty: [Mbarrier; STAGES],
}

/// A place in two turns of the ring.
#[derive(Clone, Copy, Debug)]
struct Cursor<const STAGES: usize>(u32);

impl<const STAGES: usize> Cursor<STAGES> {
    /// Moves on, and returns the stage that it was at and the parity of that turn.
    #[inline(always)]
    fn advance(&mut self) -> (usize, u32) {
        let (at, stages) = (self.0, STAGES as u32);
        self.0 = (at + 1) % (2 * stages);
        ((at % stages) as usize, at / stages)
    }
}

impl<Stage, const STAGES: usize, const BLOCKS: u32> Pipeline<Stage, STAGES, BLOCKS> {
    /// Makes every stage empty. Each block has `consumer_warps` warps that release each stage.
    ///
    /// # Safety
    ///
    /// One thread of each block must call this, once. A barrier of the block must follow before any other
    /// use; with `BLOCKS` above 1, one of the cluster.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn init(&self, consumer_warps: u32) {
        const { assert!(STAGES > 0 && BLOCKS > 0, "a pipeline needs a stage and a block") };
        assert!(BLOCKS == 1 || BLOCKS == cluster::size(), "BLOCKS must be the cluster's size");
        for stage in 0..STAGES {
            // SAFETY: the same contract.
            unsafe {
                self.full[stage].init(1);
                self.empty[stage].init(consumer_warps * BLOCKS);
            }
        }
        fence::mbarrier_init();
    }

    /// The end that fills the stages.
    ///
    /// # Safety
    ///
    /// The pipeline must be initialised. One thread of each block must call this, once.
    #[inline(always)]
    pub unsafe fn producer(&self) -> Producer<'_, Stage, STAGES, BLOCKS> {
        Producer { pipeline: self, next: Cursor(0) }
    }

    /// The end that empties the stages.
    ///
    /// # Safety
    ///
    /// The pipeline must be initialised. Each thread of the consumer warps must call this, once, and all
    /// lanes of a warp must make the same calls of the result.
    #[inline(always)]
    pub unsafe fn consumer(&self) -> Consumer<'_, Stage, STAGES, BLOCKS> {
        Consumer { pipeline: self, next: Cursor(0), oldest: Cursor(0) }
    }
}

/// The end of a [`Pipeline`] that fills the stages.
#[derive(Debug)]
pub struct Producer<'a, Stage, const STAGES: usize, const BLOCKS: u32 = 1> {
    pipeline: &'a Pipeline<Stage, STAGES, BLOCKS>,
    next: Cursor<STAGES>,
}

impl<'a, Stage, const STAGES: usize, const BLOCKS: u32> Producer<'a, Stage, STAGES, BLOCKS> {
    #[inline(always)]
    #[track_caller]
    fn wait_until_empty(&mut self) -> usize {
        let (stage, parity) = self.next.advance();
        // SAFETY: it is initialised. In the first turn this returns at once.
        unsafe { self.pipeline.empty[stage].wait(parity ^ 1) };
        stage
    }

    /// Waits until the next stage is empty, and gives it with the barrier for its copies. It is full once
    /// those, and other blocks' multicasts, have brought `bytes`.
    #[inline(always)]
    #[track_caller]
    pub fn acquire(&mut self, bytes: u32) -> (&'a Stage, &'a Mbarrier) {
        let (stage, Pipeline { stages, full, .. }) = (self.wait_until_empty(), self.pipeline);
        assert!(bytes < 1 << 20, "no block has that much shared memory");
        // SAFETY: the stage's last phase was complete before it was released, and this is its one arrival.
        unsafe { full[stage].arrive_expect_tx(bytes) };
        (&stages[stage], &full[stage])
    }

    /// Waits until every stage has been released. With `BLOCKS` above 1 a producer must, or its block
    /// could end while another's consumers still signal it.
    #[inline(always)]
    #[track_caller]
    pub fn finish(mut self) {
        for _ in 0..STAGES {
            self.wait_until_empty();
        }
    }
}

/// The end of a [`Pipeline`] that empties the stages. It may hold several at once.
#[derive(Debug)]
pub struct Consumer<'a, Stage, const STAGES: usize, const BLOCKS: u32 = 1> {
    pipeline: &'a Pipeline<Stage, STAGES, BLOCKS>,
    next: Cursor<STAGES>,
    oldest: Cursor<STAGES>,
}

impl<'a, Stage, const STAGES: usize, const BLOCKS: u32> Consumer<'a, Stage, STAGES, BLOCKS> {
    /// Waits until the next stage is full.
    #[inline(always)]
    #[track_caller]
    pub fn wait(&mut self) -> &'a Stage {
        let (stage, parity) = self.next.advance();
        // SAFETY: it is initialised.
        unsafe { self.pipeline.full[stage].wait(parity) };
        &self.pipeline.stages[stage]
    }

    /// Gives the oldest stage that it holds back to the producers.
    ///
    /// # Safety
    ///
    /// It must hold one, and the warp must have waited for each `wgmma` that reads it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn release(&mut self) {
        let (empty, lane) = (&self.pipeline.empty[self.oldest.advance().0], warp::lane_id());
        warp::sync_mask(u32::MAX);
        if lane < BLOCKS {
            // SAFETY: this is the warp's one arrival in each block.
            unsafe { if const { BLOCKS == 1 } { empty.arrive() } else { empty.arrive_in(lane) } }
        }
    }
}
