//! The unfinished copies from shared to global memory.

use std::collections::HashMap;

use super::history::{Kind, Line};
use super::transfers::{Far, Reduction};
use super::uses::{ThreadId, Use, Uses, warp_of};

enum Source {
    /// With the number of its use.
    Unread(u64),
    Read(Vec<u8>),
}

struct Store {
    source: Source,
    to: Far,
    reduction: Option<Reduction>,
    /// How many groups its thread had committed before it.
    group: u32,
}

/// For each thread, the groups that it has committed and its stores.
#[derive(Default)]
pub(in crate::cpu) struct Stores(HashMap<ThreadId, (u32, Vec<Store>)>);

impl Stores {
    /// # Safety
    ///
    /// `from` must be the thread's shared memory, and `to` valid for writes until the launch ends.
    pub(in crate::cpu) unsafe fn start(
        &mut self,
        uses: &mut Uses,
        thread: ThreadId,
        (from, to, reduction): (usize, Far, Option<Reduction>),
        line: Line,
    ) -> Result<(), String> {
        let ranges = std::iter::once(from..from + to.len()).collect();
        let read = Use { block: thread.0, ranges, kind: Kind::Store, line };
        // SAFETY: the same contract.
        let source = Source::Unread(unsafe { uses.start(&[warp_of(thread)], read) }?);
        let (group, stores) = self.0.entry(thread).or_default();
        stores.push(Store { source, to, reduction, group: *group });
        Ok(())
    }

    pub(in crate::cpu) fn commit(&mut self, thread: ThreadId) {
        self.0.entry(thread).or_default().0 += 1;
    }

    /// Has all but the thread's `pending` newest groups read their sources, and write too if asked.
    pub(in crate::cpu) fn wait(
        &mut self,
        uses: &mut Uses,
        thread: ThreadId,
        pending: u32,
        writes: bool,
    ) -> Result<(), String> {
        let (committed, stores) = self.0.entry(thread).or_default();
        let covered = stores.partition_point(|store| store.group + pending < *committed);
        for store in &mut stores[..covered] {
            if let Source::Unread(number) = store.source {
                let stamp = uses.clocks.stamp(warp_of(thread));
                store.source = Source::Read(uses.end(number, &[stamp])?);
            }
        }
        stores.drain(..if writes { covered } else { 0 }).for_each(Store::write);
        Ok(())
    }

    pub(super) fn end_block(&mut self, block: usize) {
        let ended = self.0.extract_if(|(own, _), _| *own == block);
        ended.flat_map(|(_, (_, stores))| stores).for_each(Store::write);
    }
}

impl Store {
    fn write(self) {
        if let Source::Read(contents) = self.source {
            // SAFETY: `Stores::start` was promised that.
            unsafe { self.to.store(&contents, self.reduction) };
        }
    }
}
