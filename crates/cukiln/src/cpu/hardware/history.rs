//! The finished accesses to each chunk of shared memory, and whether a new one is ordered after them.
//!
//! Of two accesses, at least one must be asynchronous. `races` looks at those between threads.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::panic::Location;

use super::clocks::{Actor, Clocks, Stamp};

pub(crate) type Line = &'static Location<'static>;

/// The unit in which the copy engine and the tensor cores access shared memory.
pub(super) const CHUNK: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::cpu) enum Kind {
    Read,
    Write,
    Load,
    /// Any copy that reads shared memory.
    Store,
    Product,
}

impl Kind {
    pub(super) fn is_write(self) -> bool {
        matches!(self, Self::Write | Self::Load)
    }

    fn is_asynchronous(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }

    pub(super) fn conflicts_with(self, other: Self) -> bool {
        (self.is_write() || other.is_write()) && (self.is_asynchronous() || other.is_asynchronous())
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Read => "the read",
            Self::Write => "the write",
            Self::Load => "the copy",
            Self::Store => "the store",
            Self::Product => "the wgmma",
        }
    }

    pub(super) fn verb(self) -> &'static str {
        if self.is_write() { "writes" } else { "reads" }
    }
}

#[derive(Clone)]
struct Mark {
    kind: Kind,
    line: Line,
    /// It is over at any one of these: a product, once one of its warps has waited for it.
    stamps: Vec<Stamp>,
}

#[derive(Default)]
pub(super) struct History {
    marks: HashMap<usize, Vec<Mark>>,
    /// Threads' writes that no proxy fence has followed, by their chunks.
    unfenced: BTreeMap<usize, (Stamp, Line)>,
}

fn chunks(range: &Range<usize>) -> impl Iterator<Item = usize> {
    (range.start / CHUNK * CHUNK..range.end).step_by(CHUNK)
}

impl History {
    /// Checks an access that `warps` make or start.
    pub(super) fn check(
        &self,
        clocks: &Clocks,
        warps: &[Actor],
        range: &Range<usize>,
        kind: Kind,
    ) -> Result<(), String> {
        let unfenced = self.unfenced.range(range.clone()).next();
        if let (Kind::Store | Kind::Product, Some((_, (_, line)))) = (kind, unfenced) {
            return Err(format!(
                "{} reads what was written at {line}, but its thread has not called fence::proxy_async_shared since",
                kind.name()
            ));
        }
        let mut earlier = chunks(range).filter_map(|chunk| self.marks.get(&chunk)).flatten();
        match earlier.find(|it| kind.conflicts_with(it.kind) && !clocks.knows(warps, &it.stamps)) {
            Some(other) => Err(format!(
                "it {} shared memory that {} at {} {}, and no wait or barrier orders it after the end of that",
                kind.verb(),
                other.kind.name(),
                other.line,
                other.kind.verb()
            )),
            None => Ok(()),
        }
    }

    pub(super) fn note(&mut self, range: &Range<usize>, kind: Kind, line: Line, stamps: &[Stamp]) {
        for chunk in chunks(range) {
            let marks = self.marks.entry(chunk).or_default();
            // What follows this access also follows those.
            marks.retain(|it| {
                kind != Kind::Load && (it.kind, it.stamps[0].actor) != (kind, stamps[0].actor)
            });
            marks.push(Mark { kind, line, stamps: stamps.to_vec() });
            match kind {
                Kind::Write => _ = self.unfenced.insert(chunk, (stamps[0], line)),
                Kind::Load => _ = self.unfenced.remove(&chunk),
                _ => {}
            }
        }
    }

    /// A fence covers the warp's own writes, and those that a barrier has put before it.
    pub(super) fn proxy_fence(&mut self, clocks: &Clocks, warp: Actor) {
        self.unfenced.retain(|_, (stamp, _)| !clocks.knows(&[warp], &[*stamp]));
    }
}
