//! The shared memory that asynchronous work is reading or writing.
//!
//! Such work may happen at any time until a wait covers it. So any access that could tell is an error.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::panic::Location;

use crate::cpu::memory::poison;

pub(crate) type Line = &'static Location<'static>;

/// A block's index in its team, and a thread's rank in the block.
pub(in crate::cpu) type ThreadId = (usize, u32);

/// The unit in which the copy engine and the tensor cores access shared memory.
pub(super) const CHUNK: usize = 16;

pub(super) struct Use {
    /// The block whose memory it is.
    pub(super) block: usize,
    /// Sorted, and apart.
    pub(super) ranges: Vec<Range<usize>>,
    pub(super) is_write: bool,
    /// Such as "the copy".
    pub(super) what: &'static str,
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
        let verb = if self.is_write { "writing" } else { "reading" };
        format!("{} that started at {} may still be {verb}", self.what, self.line)
    }
}

#[derive(Default)]
pub(in crate::cpu) struct Uses {
    /// Each with what its memory held at its start, by its number.
    in_flight: BTreeMap<u64, (Use, Vec<u8>)>,
    started: u64,
    /// The chunks that a thread has written since its last proxy fence.
    unfenced: BTreeMap<usize, (ThreadId, Line)>,
    unfenced_by: HashMap<ThreadId, Vec<usize>>,
}

impl Uses {
    fn check(&self, ranges: &[Range<usize>], is_write: bool) -> Result<(), String> {
        let others = self.in_flight.values().map(|(it, _)| it);
        let mut others = others.filter(|other| is_write || other.is_write);
        let verb = if is_write { "writes" } else { "reads" };
        match others.find(|other| ranges.iter().any(|range| other.overlaps(range))) {
            Some(other) => Err(format!(
                "it {verb} shared memory that {}; wait for that first, and check the wait's phase",
                other.describe()
            )),
            None => Ok(()),
        }
    }

    /// Notes a thread's own access.
    pub(in crate::cpu) fn access(
        &mut self,
        thread: ThreadId,
        range: Range<usize>,
        is_write: bool,
        line: Line,
    ) -> Result<(), String> {
        self.check(std::slice::from_ref(&range), is_write)?;
        if is_write {
            for chunk in (range.start / CHUNK * CHUNK..range.end).step_by(CHUNK) {
                self.unfenced.insert(chunk, (thread, line));
                self.unfenced_by.entry(thread).or_default().push(chunk);
            }
        }
        Ok(())
    }

    pub(in crate::cpu) fn proxy_fence(&mut self, thread: ThreadId) {
        for chunk in self.unfenced_by.remove(&thread).unwrap_or_default() {
            if self.unfenced.get(&chunk).is_some_and(|(writer, _)| *writer == thread) {
                self.unfenced.remove(&chunk);
            }
        }
    }

    /// Returns the number that ends it. What it writes is poison until then.
    ///
    /// # Safety
    ///
    /// The ranges must be shared memory of the team, and start at even addresses.
    pub(super) unsafe fn start(&mut self, new: Use) -> Result<u64, String> {
        self.check(&new.ranges, new.is_write)?;
        for range in &new.ranges {
            if new.is_write {
                self.unfenced.extract_if(range.clone(), |_, _| true).for_each(drop);
                // SAFETY: the same contract.
                unsafe { poison(std::ptr::with_exposed_provenance_mut(range.start), range.len()) };
            } else if let Some((_, ((_, rank), line))) = self.unfenced.range(range.clone()).next() {
                return Err(format!(
                    "{} reads what thread {rank} wrote at {line}, but that thread has not called \
                     fence::proxy_async_shared since",
                    new.what
                ));
            }
        }
        self.started += 1;
        let contents = new.contents();
        self.in_flight.insert(self.started, (new, contents));
        Ok(self.started)
    }

    /// Returns what its memory holds. A write through a raw pointer shows only now.
    pub(super) fn end(&mut self, number: u64) -> Result<Vec<u8>, String> {
        let (ended, before) = self.in_flight.remove(&number).expect("each use ends once");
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
