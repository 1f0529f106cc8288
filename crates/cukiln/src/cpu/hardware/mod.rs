//! What a GPU keeps for a team's asynchronous work and barriers.
//!
//! A copy ends only when no thread can go on without it. So a thread that has not waited for one
//! always finds it in flight. Each `Err` here says what the kernel did wrong.

pub(super) mod gatherings;
pub(super) mod mbarriers;
pub(super) mod products;
mod stores;
pub(super) mod transfers;
pub(super) mod uses;

use std::collections::HashMap;

use self::gatherings::{Gatherings, Place};
use self::mbarriers::Mbarriers;
use self::products::Warpgroups;
use self::stores::Stores;
use self::uses::Uses;

/// What a thread may wait for.
#[derive(Clone, Copy)]
pub(super) enum Event {
    /// A thread that `is_polling` also goes on when no other can.
    Phase {
        barrier: usize,
        parity: u32,
        is_polling: bool,
    },
    Gathering(Place, u64),
    /// The block's pool has this many registers for each thread of a warpgroup.
    Registers {
        block: usize,
        more: u32,
    },
}

#[derive(Default)]
pub(super) struct Hardware {
    pub(super) mbarriers: Mbarriers,
    pub(super) gatherings: Gatherings,
    pub(super) warpgroups: Warpgroups,
    pub(super) stores: Stores,
    pub(super) uses: Uses,
    /// What each block's warpgroups have given up with `setmaxnreg`, counted for one thread of each.
    pub(super) spare_registers: HashMap<usize, u32>,
    /// How many threads of each block have returned.
    pub(super) returns: HashMap<usize, u32>,
    /// How often threads have polled in vain since one last did anything else here.
    pub(super) idle_polls: u32,
}

impl Hardware {
    pub(super) fn has_happened(&self, event: Event) -> bool {
        match event {
            // A thread finds out for itself that the barrier is gone.
            Event::Phase { barrier, parity, .. } => {
                self.mbarriers.0.get(&barrier).is_none_or(|it| it.has_passed(parity))
            }
            Event::Gathering(place, round) => self.gatherings.is_over(place, round),
            Event::Registers { block, more } => {
                self.spare_registers.get(&block).copied().unwrap_or(0) >= more
            }
        }
    }

    /// Ends the copies that hold `event` back, and returns whether there were any.
    pub(super) fn work_towards(&mut self, event: Event) -> Result<bool, String> {
        let Event::Phase { barrier, .. } = event else { return Ok(false) };
        self.mbarriers.at(barrier)?.finish_loads(&mut self.uses)
    }

    /// What threads do while `event` has not happened.
    pub(super) fn describe(&self, event: Event) -> String {
        match event {
            Event::Phase { barrier, .. } => {
                format!("wait for an mbarrier's {}", self.mbarriers.0[&barrier].describe())
            }
            Event::Gathering(place, _) => format!("wait at {}", self.gatherings.describe(place)),
            Event::Registers { more, .. } => {
                format!("wait for {more} more registers each, which no warpgroup has given up")
            }
        }
    }

    pub(super) fn end_block(&mut self, block: usize) -> Result<(), String> {
        self.uses.end_block(block).inspect(|()| self.stores.end_block(block))
    }
}
