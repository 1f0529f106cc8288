//! `mbarrier`, named barriers, and the barriers of clusters and grids.
//!
//! The search for races knows only a block's own barrier, so each arrival counts as a fence.

use crate::cpu::hardware::Event;
use crate::cpu::hardware::gatherings::Place;
use crate::cpu::hardware::uses::Line;
use crate::cpu::thread::{fence, warp_exchange, with_thread};

/// A loop that has polled this often, while no thread did anything else, is taken never to end.
const MAX_IDLE_POLLS: u32 = 100_000;

pub(crate) fn init(barrier: usize, count: u32, line: Line) {
    with_thread(|thread| {
        thread.require_shared(barrier..barrier + 8, line);
        thread.on_hardware(line, |it| it.mbarriers.init(barrier, thread.id().0, count, line));
    });
}

pub(crate) fn invalidate(barrier: usize, line: Line) {
    with_thread(|thread| thread.on_hardware(line, |it| it.mbarriers.invalidate(barrier)));
}

pub(crate) fn expect(barrier: usize, bytes: u32, line: Line) {
    with_thread(|thread| {
        thread.on_hardware(line, |it| it.mbarriers.at(barrier)?.expect(bytes, line))
    });
}

pub(crate) fn arrive(barrier: usize, line: Line) {
    fence();
    with_thread(|thread| {
        thread.on_hardware(line, |hardware| {
            hardware.idle_polls = 0;
            hardware.mbarriers.at(barrier)?.arrive()
        });
    });
}

/// Returns whether the phase is complete, which it always is unless the thread `is_polling`.
pub(crate) fn wait(barrier: usize, parity: u32, is_polling: bool, line: Line) -> bool {
    with_thread(|thread| {
        let is_polling = thread.on_hardware(line, |hardware| match parity {
            0 | 1 => hardware
                .mbarriers
                .at(barrier)
                .map(|_| ())
                .map(|()| is_polling && hardware.idle_polls < MAX_IDLE_POLLS),
            _ => Err(format!("a phase's parity is 0 or 1, not {parity}")),
        });
        thread.wait_for(Event::Phase { barrier, parity, is_polling }, line);
        thread.on_hardware(line, |hardware| {
            let has_passed = hardware.mbarriers.at(barrier)?.has_passed(parity) || !is_polling;
            hardware.idle_polls += u32::from(!has_passed);
            Ok(has_passed)
        })
    })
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
        let round = thread.on_hardware(line, |hardware| {
            if !(1..16).contains(&id) || threads == 0 || !threads.is_multiple_of(32) {
                Err(format!("named barriers are 1 to 15 and count whole warps; this is {id}, for {threads} threads"))
            } else if lanes.first_values().any(|other| other != first) {
                Err("the lanes of a warp differ in their barrier or its count".to_owned())
            } else if is_first {
                hardware.gatherings.arrive(place, 32, threads)
            } else {
                Ok(0)
            }
        });
        let round = warp_exchange(OPERATION, u32::MAX, &[round]).first_values().max();
        if waits {
            thread.wait_for(Event::Gathering(place, round.unwrap_or_default()), line);
        }
    });
}

pub(crate) fn cluster_arrive(line: Line) {
    fence();
    with_thread(|thread| {
        let threads = thread.cluster_size() * thread.block_threads();
        let round = thread.on_hardware(line, |hardware| match thread.cluster_round.get() {
            Some(_) => {
                Err("it arrives at the cluster's barrier again before waiting there".to_owned())
            }
            None => hardware.gatherings.arrive(thread.cluster_barrier(), 1, threads),
        });
        thread.cluster_round.set(Some(round));
    });
}

pub(crate) fn cluster_wait(line: Line) {
    with_thread(|thread| {
        let Some(round) = thread.cluster_round.take() else {
            thread.fail_at(line, "it waits at the cluster's barrier without having arrived there")
        };
        thread.wait_for(Event::Gathering(thread.cluster_barrier(), round), line);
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
        let round = thread.on_hardware(line, |it| it.gatherings.arrive(Place::Grid, 1, blocks));
        thread.wait_for(Event::Gathering(Place::Grid, round), line);
    });
}
