//! Vector clocks, which say whether barriers order two accesses, whichever way the threads were run.
//!
//! A warp has one clock, and a barrier keeps all that has ever arrived at it. Both can only make more
//! accesses look ordered than are, so no correct kernel is refused.

use std::collections::HashMap;

use super::gatherings::Place;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::cpu) enum Actor {
    /// A block's index in its team, and a warp's in the block.
    Warp(usize, u32),
    Mbarrier(usize),
    Gathering(Place),
    /// Atomics cannot be seen, so a fence is taken to show its warp's accesses to all.
    Fences,
}

/// A moment of one actor, which is given by its number.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Stamp {
    pub(super) actor: usize,
    time: u32,
}

#[derive(Default)]
pub(in crate::cpu) struct Clocks {
    numbers: HashMap<Actor, usize>,
    /// For each actor, the latest time of each other that it knows of.
    known: Vec<Vec<u32>>,
    /// Most kernels take no stamp, and until one is taken there is nothing to order.
    is_running: bool,
    /// Takes all accesses to be ordered.
    pub(in crate::cpu) is_off: bool,
}

impl Clocks {
    fn number(&mut self, actor: Actor) -> usize {
        *self.numbers.entry(actor).or_insert_with(|| {
            let number = self.known.len();
            self.known.push((0..=number).map(|other| u32::from(other == number)).collect());
            number
        })
    }

    pub(in crate::cpu) fn stamp(&mut self, actor: Actor) -> Stamp {
        let actor = self.number(actor);
        self.is_running = true;
        Stamp { actor, time: self.known[actor][actor] }
    }

    /// A stamp that nothing knows of yet.
    pub(super) fn next_stamp(&mut self, actor: Actor) -> Stamp {
        let number = self.number(actor);
        self.known[number][number] += 1;
        self.stamp(actor)
    }

    /// Tells `to` all that `from` knows. What a warp does afterwards is not part of that.
    pub(in crate::cpu) fn pass(&mut self, from: Actor, to: Actor) {
        if !self.is_running {
            return;
        }
        let (source, target) = (self.number(from), self.number(to));
        let [source_clock, target_clock] =
            self.known.get_disjoint_mut([source, target]).expect("they differ");
        target_clock.resize(target_clock.len().max(source_clock.len()), 0);
        for (known, told) in target_clock.iter_mut().zip(&*source_clock) {
            *known = *told.max(known);
        }
        source_clock[source] += u32::from(matches!(from, Actor::Warp(..)));
    }

    /// Whether one of `warps` knows that one of `stamps` has passed.
    pub(in crate::cpu) fn knows(&self, warps: &[Actor], stamps: &[Stamp]) -> bool {
        let numbers = warps.iter().chain([&Actor::Fences]).filter_map(|it| self.numbers.get(it));
        let has = |clock: &[u32], stamp: &Stamp| {
            clock.get(stamp.actor).is_some_and(|it| *it >= stamp.time)
        };
        self.is_off
            || numbers.into_iter().any(|it| stamps.iter().any(|stamp| has(&self.known[*it], stamp)))
    }
}
