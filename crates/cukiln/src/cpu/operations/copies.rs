//! The copy engine, and threads' own accesses to the memory that it shares with them.

use std::ops::Range;

use crate::cpu::hardware::history::{Kind, Line};
use crate::cpu::hardware::mbarriers::Load;
pub(crate) use crate::cpu::hardware::transfers::{Far, Reduction};
use crate::cpu::memory::is_poison;
use crate::cpu::thread::{Thread, with_thread};

fn check(thread: &Thread<'_>, shared: usize, far: &Far, is_store: bool, line: Line) {
    thread.require_shared(shared..shared + far.len(), line);
    far.check(shared, is_store).unwrap_or_else(|problem| thread.fail_at(line, &problem));
}

/// # Safety
///
/// `load.to` must be checked, and `load.from` valid until a wait covers the copy.
unsafe fn start_in(thread: &Thread<'_>, block: u32, load: Load, barrier: usize) {
    let line = load.line;
    let [to, barrier] = [load.to, barrier].map(|address| thread.map_shared(address, block, line));
    thread.on_hardware(line, |hardware| {
        hardware.idle_polls = 0;
        let barrier = hardware.mbarriers.at(barrier, thread.warp(), &hardware.uses.clocks)?;
        // SAFETY: the same contract, and the blocks of a cluster have the same shared memory.
        unsafe { barrier.start(thread.warp(), Load { to, ..load }, &mut hardware.uses) }
    });
}

/// Starts a copy to this block, or to each block of the cluster that `blocks` has a bit for.
///
/// # Safety
///
/// `from` must be valid until a wait covers the copy.
pub(crate) unsafe fn load(to: usize, from: Far, barrier: usize, blocks: Option<u16>, line: Line) {
    with_thread(|thread| {
        check(thread, to, &from, false, line);
        let blocks = blocks.unwrap_or(1 << thread.block_rank());
        for block in (0..16).filter(|block| blocks >> block & 1 == 1) {
            // SAFETY: the same contract.
            unsafe { start_in(thread, block, Load { from, sender: None, to, line }, barrier) };
        }
    });
}

/// Starts a copy from this block's shared memory to another's.
pub(crate) fn send(
    to: usize,
    (address, len): (usize, usize),
    barrier: usize,
    block: u32,
    line: Line,
) {
    with_thread(|thread| {
        let from = Far::Bytes { address, len };
        [to, address].into_iter().for_each(|end| check(thread, end, &from, false, line));
        let load = Load { from, sender: Some(thread.id().0), to, line };
        // SAFETY: both ends are checked, and shared memory lives as long as the team.
        unsafe { start_in(thread, block, load, barrier) };
    });
}

/// # Safety
///
/// `to` must be valid for writes until the launch ends.
pub(crate) unsafe fn store(to: Far, from: usize, reduction: Option<Reduction>, line: Line) {
    with_thread(|thread| {
        check(thread, from, &to, true, line);
        // SAFETY: the same contract, and `from` is checked.
        thread.on_hardware(line, |it| unsafe {
            it.stores.start(&mut it.uses, thread.id(), (from, to, reduction), line)
        });
    });
}

pub(crate) fn commit() {
    with_thread(|thread| thread.hardware().stores.commit(thread.id()));
}

pub(crate) fn wait(pending: u32, writes: bool, line: Line) {
    with_thread(|thread| {
        thread.on_hardware(line, |it| it.stores.wait(&mut it.uses, thread.id(), pending, writes))
    });
}

/// Notes that the running thread itself reads or writes `len` bytes of shared memory.
pub(crate) fn access(address: usize, len: usize, is_write: bool, line: Line) {
    with_thread(|thread| {
        thread.require_shared(address..address + len, line);
        thread.on_hardware(line, |it| {
            it.uses.access(
                thread.warp(),
                address..address + len,
                if is_write { Kind::Write } else { Kind::Read },
                line,
            )
        });
        // Fewer than four bytes could be poison by chance.
        let word = address & !3;
        // SAFETY: the executor allocates shared memory in whole, aligned words.
        let read = || unsafe { *std::ptr::with_exposed_provenance::<[u8; 4]>(word) };
        if !is_write && is_poison(word, &read()) {
            thread.fail_at(line, "it reads an element that nothing has written");
        }
    });
}

/// Fails if a copy is writing what the running thread reads. Unlike [`access`], it lets the thread read
/// what nothing has written, as a load of whole matrices may.
pub(crate) fn check_unused(range: Range<usize>, line: Line) {
    with_thread(|thread| {
        thread.on_hardware(line, |it| it.uses.access(thread.warp(), range, Kind::Read, line))
    });
}

pub(crate) fn proxy_fence() {
    with_thread(|thread| thread.hardware().uses.proxy_fence(thread.warp()));
}
