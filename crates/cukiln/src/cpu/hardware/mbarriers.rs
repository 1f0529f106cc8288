//! The state of each `mbarrier`, and the copies that will signal it.

use std::collections::HashMap;

use super::clocks::{Actor, Clocks, Stamp};
use super::history::{Kind, Line};
use super::transfers::Far;
use super::uses::{Use, Uses};

/// The most that an `mbarrier` can count, of arrivals or of bytes.
const MAX_COUNT: u32 = (1 << 20) - 1;

/// A copy into shared memory.
pub(in crate::cpu) struct Load {
    pub(in crate::cpu) from: Far,
    /// The block whose shared memory `from` is, if it is not global memory.
    pub(in crate::cpu) sender: Option<usize>,
    pub(in crate::cpu) to: usize,
    pub(in crate::cpu) line: Line,
}

pub(in crate::cpu) struct Mbarrier {
    address: usize,
    block: usize,
    initialised: Stamp,
    count: u32,
    pending: u32,
    /// The bytes that this phase still expects, and the last line that added to them.
    bytes: (usize, Line),
    /// How many phases are complete.
    phase: u64,
    /// Each with the numbers of its uses.
    loads: Vec<(Load, Vec<u64>)>,
}

impl Mbarrier {
    pub(in crate::cpu) fn has_passed(&self, parity: u32) -> bool {
        self.phase % 2 != u64::from(parity)
    }

    pub(in crate::cpu) fn expect(&mut self, bytes: u32, line: Line) -> Result<(), String> {
        self.bytes = (self.bytes.0 + bytes as usize, line);
        let fits = self.bytes.0 <= MAX_COUNT as usize;
        fits.then_some(())
            .ok_or_else(|| format!("an mbarrier can expect at most {MAX_COUNT} bytes"))
    }

    pub(in crate::cpu) fn arrive(&mut self) -> Result<(), String> {
        self.pending = self.pending.checked_sub(1).ok_or_else(|| {
            format!(
                "it arrives at an mbarrier that has had all {} arrivals of {}",
                self.count,
                self.describe()
            )
        })?;
        self.advance()
    }

    fn advance(&mut self) -> Result<(), String> {
        if self.pending == 0 && self.bytes.0 == 0 {
            self.check_bytes()?;
            (self.phase, self.pending) = (self.phase + 1, self.count);
        }
        Ok(())
    }

    /// With too few bytes expected, the phase could end before the copies do.
    fn check_bytes(&self) -> Result<(), String> {
        let (coming, (expected, line)) =
            (self.loads.iter().map(|(it, _)| it.from.len()), self.bytes);
        match (coming.sum::<usize>(), self.loads.last()) {
            (coming, Some((last, _))) if coming > expected => Err(format!(
                "an mbarrier expects {expected} bytes ({line}), but its copies bring {coming} ({})",
                last.line
            )),
            _ => Ok(()),
        }
    }

    /// # Safety
    ///
    /// `load.to` must be shared memory of this barrier's block, and `load.from` valid until it ends.
    pub(in crate::cpu) unsafe fn start(
        &mut self,
        warp: Actor,
        load: Load,
        uses: &mut Uses,
    ) -> Result<(), String> {
        let mut ends = vec![(self.block, load.to, Kind::Load)];
        if let (Some(sender), Far::Bytes { address, .. }) = (load.sender, load.from) {
            ends.push((sender, address, Kind::Store));
        }
        let start = |(block, address, kind)| {
            let ranges = std::iter::once(address..address + load.from.len()).collect();
            // SAFETY: the same contract.
            unsafe { uses.start(&[warp], Use { block, ranges, kind, line: load.line }) }
        };
        let numbers = ends.into_iter().map(start).collect::<Result<_, _>>()?;
        self.loads.push((load, numbers));
        Ok(())
    }

    /// Ends its copies, if the phase waits for nothing else. Returns whether there were any.
    pub(super) fn finish_loads(&mut self, uses: &mut Uses) -> Result<bool, String> {
        if self.pending > 0 || self.loads.is_empty() {
            return Ok(false);
        }
        self.check_bytes()?;
        let stamp = uses.clocks.next_stamp(Actor::Mbarrier(self.address));
        for (load, numbers) in self.loads.drain(..) {
            numbers.into_iter().try_for_each(|number| uses.end(number, &[stamp]).map(drop))?;
            // SAFETY: `start` was promised that.
            unsafe { load.from.load(load.to) };
            self.bytes.0 -= load.from.len();
        }
        self.advance().map(|()| true)
    }

    pub(super) fn describe(&self) -> String {
        let Self { phase, pending, count, bytes: (bytes, line), .. } = self;
        match pending {
            0 => format!("phase {phase}, which lacks {bytes} of the bytes expected at {line}"),
            _ => format!("phase {phase}, which lacks {pending} of {count} arrivals"),
        }
    }
}

/// By their addresses.
#[derive(Default)]
pub(in crate::cpu) struct Mbarriers(pub(super) HashMap<usize, Mbarrier>);

impl Mbarriers {
    pub(in crate::cpu) fn init(
        &mut self,
        address: usize,
        (block, initialised): (usize, Stamp),
        count: u32,
        line: Line,
    ) -> Result<(), String> {
        if !(1..=MAX_COUNT).contains(&count) {
            return Err(format!("an mbarrier counts 1 to {MAX_COUNT} arrivals, not {count}"));
        }
        let new = Mbarrier {
            address,
            initialised,
            block,
            count,
            pending: count,
            bytes: (0, line),
            phase: 0,
            loads: Vec::new(),
        };
        match self.0.insert(address, new) {
            Some(_) => {
                Err("the mbarrier is initialised already; one thread does that, once".to_owned())
            }
            None => Ok(()),
        }
    }

    pub(in crate::cpu) fn invalidate(
        &mut self,
        address: usize,
        warp: Actor,
        clocks: &Clocks,
    ) -> Result<(), String> {
        if let Some((load, _)) = self.at(address, warp, clocks)?.loads.first() {
            return Err(format!(
                "the copy that started at {} has yet to signal the mbarrier",
                load.line
            ));
        }
        self.0.remove(&address);
        Ok(())
    }

    /// The barrier at `address`, if `warp` may use it.
    pub(in crate::cpu) fn at(
        &mut self,
        address: usize,
        warp: Actor,
        clocks: &Clocks,
    ) -> Result<&mut Mbarrier, String> {
        let missing = "the mbarrier is not initialised, or no barrier lies between `init` and this; for \
                       another block's, that takes cluster::sync";
        let found = self.0.get_mut(&address).filter(|it| clocks.knows(&[warp], &[it.initialised]));
        found.ok_or_else(|| missing.to_owned())
    }
}
