//! `mbarrier`, named barriers, and the barriers of clusters and grids.
//!
//! The search for races knows only a block's own barrier, so each arrival counts as a fence.

use crate::cpu::hardware::Event;
use crate::cpu::hardware::clocks::Actor;
use crate::cpu::hardware::gatherings::Place;
use crate::cpu::hardware::history::Line;
use crate::cpu::thread::{Thread, fence, is_in_kernel, warp_exchange, with_thread};

/// A loop that has polled this often, while no thread did anything else, is taken never to end.
const MAX_IDLE_POLLS: u32 = 100_000;

/// A fence of any scope, which may publish data through an atomic. Host code may call it too.
pub(crate) fn thread_fence() {
    fence();
    if is_in_kernel() {
        with_thread(|thread| thread.hardware().uses.clocks.pass(thread.warp(), Actor::Fences));
    }
}

pub(crate) fn init(barrier: usize, count: u32, line: Line) {
    with_thread(|thread| {
        thread.require_shared(barrier..barrier + 8, line);
        thread.on_hardware(line, |hardware| {
            let now = hardware.uses.clocks.stamp(thread.warp());
            hardware.mbarriers.init(barrier, (thread.id().0, now), count, line)
        });
    });
}

pub(crate) fn invalidate(barrier: usize, line: Line) {
    with_thread(|thread| {
        thread.on_hardware(line, |it| {
            it.mbarriers.invalidate(barrier, thread.warp(), &it.uses.clocks)
        })
    });
}

pub(crate) fn expect(barrier: usize, bytes: u32, line: Line) {
    with_thread(|thread| {
        thread.on_hardware(line, |it| it.mbarrier(barrier, thread.warp())?.expect(bytes, line))
    });
}

/// Arrives in the cluster's block of this rank, or in the thread's own.
pub(crate) fn arrive(barrier: usize, block_rank: Option<u32>, line: Line) {
    fence();
    with_thread(|thread| {
        let barrier = block_rank.map_or(barrier, |rank| thread.map_shared(barrier, rank, line));
        thread.on_hardware(line, |hardware| {
            if let Some(rank) = block_rank.filter(|rank| *rank != thread.block_rank()) {
                let host = thread.id().0 - thread.block_rank() as usize + rank as usize;
                hardware.visits.insert(
                    (host, thread.warp()),
                    (hardware.uses.clocks.stamp(thread.warp()), line),
                );
            }
            hardware.idle_polls = 0;
            hardware.uses.clocks.pass(thread.warp(), Actor::Mbarrier(barrier));
            hardware.mbarrier(barrier, thread.warp())?.arrive()
        });
    });
}

/// Returns whether the phase is complete, which it always is unless the thread `is_polling`.
pub(crate) fn wait(barrier: usize, parity: u32, is_polling: bool, line: Line) -> bool {
    with_thread(|thread| {
        if parity > 1 {
            thread.fail_at(line, &format!("a phase's parity is 0 or 1, not {parity}"));
        }
        let is_polling = thread.on_hardware(line, |hardware| {
            hardware.mbarrier(barrier, thread.warp())?;
            Ok(is_polling && hardware.idle_polls < MAX_IDLE_POLLS)
        });
        thread.wait_for(Event::Phase { barrier, parity, is_polling }, line);
        thread.on_hardware(line, |hardware| {
            let has_passed =
                hardware.mbarrier(barrier, thread.warp())?.has_passed(parity) || !is_polling;
            if has_passed {
                hardware.uses.clocks.pass(Actor::Mbarrier(barrier), thread.warp());
            }
            hardware.idle_polls += u32::from(!has_passed);
            Ok(has_passed)
        })
    })
}

/// Counts `count` of `expected` threads, and returns their round.
fn arrive_at(thread: &Thread<'_>, place: Place, [count, expected]: [u32; 2], line: Line) -> u64 {
    thread.on_hardware(line, |hardware| {
        hardware.uses.clocks.pass(thread.warp(), Actor::Gathering(place));
        hardware.gatherings.arrive(place, count, expected)
    })
}

fn wait_at(thread: &Thread<'_>, place: Place, round: u64, line: Line) {
    thread.wait_for(Event::Gathering(place, round), line);
    thread.hardware().uses.clocks.pass(Actor::Gathering(place), thread.warp());
}

/// The hardware counts whole warps.
pub(crate) fn named(id: u32, threads: u32, waits: bool, line: Line) {
    const OPERATION: &str = "a named barrier";
    fence();
    let lanes = warp_exchange(OPERATION, u32::MAX, &[u64::from(id) << 32 | u64::from(threads)]);
    with_thread(|thread| {
        let place = Place::Named { block: thread.id().0, id };
        let first = lanes.first_values().next().unwrap_or_default();
        let is_first = lanes.holding(first).trailing_zeros() == thread.rank() % 32;
        if !(1..16).contains(&id) || threads == 0 || !threads.is_multiple_of(32) {
            let rule = "named barriers are 1 to 15 and count whole warps";
            thread.fail_at(line, &format!("{rule}; this is {id}, for {threads} threads"));
        }
        if lanes.first_values().any(|other| other != first) {
            thread.fail_at(line, "the lanes of a warp differ in their barrier or its count");
        }
        let round = if is_first { arrive_at(thread, place, [32, threads], line) } else { 0 };
        let round = warp_exchange(OPERATION, u32::MAX, &[round]).first_values().max();
        if waits {
            wait_at(thread, place, round.unwrap_or_default(), line);
        }
    });
}

pub(crate) fn cluster_arrive(line: Line) {
    fence();
    with_thread(|thread| {
        let threads = thread.cluster_size() * thread.block_threads();
        if thread.cluster_round.get().is_some() {
            thread.fail_at(line, "it arrives at the cluster's barrier again before waiting there");
        }
        let round = arrive_at(thread, thread.cluster_barrier(), [1, threads], line);
        thread.cluster_round.set(Some(round));
    });
}

pub(crate) fn cluster_wait(line: Line) {
    with_thread(|thread| {
        let Some(round) = thread.cluster_round.take() else {
            thread.fail_at(line, "it waits at the cluster's barrier without having arrived there")
        };
        wait_at(thread, thread.cluster_barrier(), round, line);
    });
}

/// One thread of each block calls this.
pub(crate) fn grid(line: Line) {
    fence();
    with_thread(|thread| {
        if !thread.attributes().cooperative {
            thread.fail_at(line, "grid::sync needs #[cooperative_launch] on its kernel");
        }
        let blocks = thread.grid_dim().iter().product();
        wait_at(thread, Place::Grid, arrive_at(thread, Place::Grid, [1, blocks], line), line);
    });
}
