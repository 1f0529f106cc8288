//! The shared memory that asynchronous work is reading or writing.
//!
//! Such work may happen at any time until a wait covers it. So any access that could tell is an error.

use std::collections::BTreeMap;
use std::ops::Range;

use super::clocks::{Actor, Clocks, Stamp};
use super::history::{History, Kind, Line};
use crate::cpu::memory::poison;

/// A block's index in its team, and a thread's rank in the block.
pub(in crate::cpu) type ThreadId = (usize, u32);

pub(in crate::cpu) fn warp_of((block, rank): ThreadId) -> Actor {
    Actor::Warp(block, rank / 32)
}

pub(super) struct Use {
    /// The block whose memory it is.
    pub(super) block: usize,
    /// Sorted, and apart.
    pub(super) ranges: Vec<Range<usize>>,
    pub(super) kind: Kind,
    pub(super) line: Line,
}

impl Use {
    fn overlaps(&self, range: &Range<usize>) -> bool {
        let next = self.ranges.partition_point(|own| own.end <= range.start);
        self.ranges.get(next).is_some_and(|own| own.start < range.end)
    }

    fn contents(&self) -> Vec<u8> {
        let mut contents = Vec::new();
        for range in &self.ranges {
            let start = std::ptr::with_exposed_provenance(range.start);
            // SAFETY: `Uses::start` was promised that.
            contents.extend_from_slice(unsafe { std::slice::from_raw_parts(start, range.len()) });
        }
        contents
    }

    fn describe(&self) -> String {
        let verb = if self.kind.is_write() { "writing" } else { "reading" };
        format!("{} that started at {} may still be {verb}", self.kind.name(), self.line)
    }
}

#[derive(Default)]
pub(in crate::cpu) struct Uses {
    /// Each with what its memory held at its start, by its number.
    in_flight: BTreeMap<u64, (Use, Vec<u8>)>,
    started: u64,
    history: History,
    pub(in crate::cpu) clocks: Clocks,
}

impl Uses {
    fn check(&self, warps: &[Actor], ranges: &[Range<usize>], kind: Kind) -> Result<(), String> {
        let mut others = self
            .in_flight
            .values()
            .map(|(it, _)| it)
            .filter(|other| kind.conflicts_with(other.kind));
        match others.find(|other| ranges.iter().any(|range| other.overlaps(range))) {
            Some(other) => Err(format!(
                "it {} shared memory that {}; wait for that first, and check the wait's phase",
                kind.verb(),
                other.describe()
            )),
            None => ranges
                .iter()
                .try_for_each(|range| self.history.check(&self.clocks, warps, range, kind)),
        }
    }

    /// Notes a thread's own access.
    pub(in crate::cpu) fn access(
        &mut self,
        warp: Actor,
        range: Range<usize>,
        kind: Kind,
        line: Line,
    ) -> Result<(), String> {
        let stamp = self.clocks.stamp(warp);
        self.check(&[warp], std::slice::from_ref(&range), kind)?;
        self.history.note(&range, kind, line, &[stamp]);
        Ok(())
    }

    pub(in crate::cpu) fn proxy_fence(&mut self, warp: Actor) {
        self.history.proxy_fence(&self.clocks, warp);
    }

    /// Returns the number that ends what `warps` start. What it writes is poison until then.
    ///
    /// # Safety
    ///
    /// The ranges must be shared memory of the team, and start at even addresses.
    pub(super) unsafe fn start(&mut self, warps: &[Actor], new: Use) -> Result<u64, String> {
        self.check(warps, &new.ranges, new.kind)?;
        for range in new.ranges.iter().filter(|_| new.kind.is_write()) {
            // SAFETY: the same contract.
            unsafe { poison(std::ptr::with_exposed_provenance_mut(range.start), range.len()) };
        }
        self.started += 1;
        let contents = new.contents();
        self.in_flight.insert(self.started, (new, contents));
        Ok(self.started)
    }

    /// Returns what its memory holds. A write through a raw pointer shows only now.
    pub(super) fn end(&mut self, number: u64, stamps: &[Stamp]) -> Result<Vec<u8>, String> {
        let (ended, before) = self.in_flight.remove(&number).expect("each use ends once");
        ended
            .ranges
            .iter()
            .for_each(|range| self.history.note(range, ended.kind, ended.line, stamps));
        if ended.contents() == before {
            return Ok(before);
        }
        Err(format!("a thread wrote to shared memory that {}", ended.describe()))
    }

    pub(super) fn end_block(&self, block: usize) -> Result<(), String> {
        match self.in_flight.values().find(|(it, _)| it.block == block) {
            Some((left, _)) => Err(format!("it ends, but {} its shared memory", left.describe())),
            None => Ok(()),
        }
    }
}
