//! What a GPU keeps for a team's asynchronous work and barriers.
//!
//! A copy ends only when no thread can go on without it. So a thread that has not waited for one
//! finds it in flight; or, if it was held up by something else, finds in `history` that it is not ordered
//! after it. Each `Err` here says what the kernel did wrong.

pub(super) mod clocks;
pub(super) mod gatherings;
pub(super) mod history;
pub(super) mod mbarriers;
pub(super) mod products;
mod stores;
pub(super) mod transfers;
pub(super) mod uses;

use std::collections::HashMap;

use self::clocks::{Actor, Stamp};
use self::gatherings::{Gatherings, Place};
use self::history::Line;
use self::mbarriers::{Mbarrier, Mbarriers};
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
    /// Each warp's last arrival at a barrier of a block that is not its own, by that block.
    pub(super) visits: HashMap<(usize, Actor), (Stamp, Line)>,
    /// How many threads of each block have returned.
    pub(super) returns: HashMap<usize, u32>,
    /// How often threads have polled in vain since one last did anything else here.
    pub(super) idle_polls: u32,
}

impl Hardware {
    pub(super) fn mbarrier(
        &mut self,
        address: usize,
        warp: Actor,
    ) -> Result<&mut Mbarrier, String> {
        self.mbarriers.at(address, warp, &self.uses.clocks)
    }

    /// Orders all that a block's warps have done before all that they do next.
    pub(super) fn pass_block_barrier(&mut self, block: usize, warps: u32) {
        let barrier = Actor::Gathering(Place::Named { block, id: 0 });
        (0..warps).for_each(|warp| self.uses.clocks.pass(Actor::Warp(block, warp), barrier));
        (0..warps).for_each(|warp| self.uses.clocks.pass(barrier, Actor::Warp(block, warp)));
    }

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
        self.mbarriers.0.get_mut(&barrier).map_or(Ok(false), |it| it.finish_loads(&mut self.uses))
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

    pub(super) fn end_block(&mut self, block: usize, warps: u32) -> Result<(), String> {
        let is_awaited = |stamp| {
            (0..warps).any(|it| self.uses.clocks.knows(&[Actor::Warp(block, it)], &[stamp]))
        };
        let late = self
            .visits
            .iter()
            .filter(|((host, _), (stamp, _))| *host == block && !is_awaited(*stamp));
        if let Some(line) = late.map(|(_, (_, line))| *line).min() {
            return Err(format!(
                "it ends without waiting for another block's arrival at {line}, which may then find it gone; \
                 end with Producer::finish or cluster::sync"
            ));
        }
        self.uses.end_block(block).inspect(|()| self.stores.end_block(block))
    }
}
