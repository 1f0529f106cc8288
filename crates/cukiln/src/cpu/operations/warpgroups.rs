//! What the 128 threads of a warpgroup do together.

use std::sync::Arc;

use crate::cpu::hardware::Event;
use crate::cpu::hardware::gatherings::Place;
use crate::cpu::hardware::history::Line;
pub(crate) use crate::cpu::hardware::products::{Operand, Product};
use crate::cpu::thread::{Thread, warp_exchange, with_thread};

const THREADS: u32 = 128;

fn key(thread: &Thread<'_>) -> (usize, u32) {
    (thread.id().0, thread.rank() / THREADS)
}

/// Waits for the whole warpgroup. Its last thread first runs `last`.
fn gather(thread: &Thread<'_>, line: Line, last: impl FnOnce()) {
    let (block, index) = key(thread);
    let place = Place::Warpgroup { block, index };
    let round = thread.on_hardware(line, |it| it.gatherings.arrive(place, 1, THREADS));
    let is_last = thread.hardware().gatherings.is_over(place, round);
    if is_last {
        last();
    }
    thread.wait_for(Event::Gathering(place, round), line);
}

/// The whole product, by rows. `a` is this thread's registers, if A is in those.
pub(crate) fn multiply(product: Product, a: [u32; 4], line: Line) -> Arc<[f64]> {
    with_thread(|thread| {
        let (key, index) = (key(thread), (thread.rank() % THREADS) as usize);
        thread
            .on_hardware(line, |it| it.warpgroups.entry(key).or_default().offer(index, product, a));
        gather(thread, line, || {
            let ranges = product.ranges();
            ranges.iter().for_each(|range| thread.require_shared(range.clone(), line));
            thread.on_hardware(line, |hardware| {
                let (warpgroup, group) =
                    (hardware.warpgroups.entry(key).or_default(), thread.product_groups.get().0);
                // SAFETY: the ranges have just been checked.
                unsafe { warpgroup.issue(&mut hardware.uses, key, ranges, group, line) }
            });
        });
        thread.hardware().warpgroups[&key].result.clone()
    })
}

pub(crate) fn commit() {
    with_thread(|thread| {
        thread.product_groups.update(|(committed, retired)| (committed + 1, retired))
    });
}

pub(crate) fn committed_groups() -> u32 {
    with_thread(|thread| thread.product_groups.get().0)
}

pub(crate) fn wait(pending: u32, line: Line) {
    warp_exchange("wgmma::wait_group", u32::MAX, &[]);
    with_thread(|thread| {
        let (committed, retired) = thread.product_groups.get();
        let (retired, warp) =
            (retired.max(committed.saturating_sub(pending)), (thread.id().0, thread.rank() / 32));
        thread.product_groups.set((committed, retired));
        thread.on_hardware(line, |it| {
            it.warpgroups.entry(key(thread)).or_default().retire(&mut it.uses, warp, retired)
        });
    });
}

/// Fails unless the thread has waited for its first `groups` groups.
pub(crate) fn require_retired(groups: u32, line: Line) {
    with_thread(|thread| {
        if thread.product_groups.get().1 < groups {
            thread.fail_at(line, "this wait leaves the accumulator's own wgmma in flight; let fewer groups be pending");
        }
    });
}

/// `setmaxnreg`, for a kernel that starts with all the registers that its launch bounds leave it.
pub(crate) fn set_registers(count: u32, is_more: bool, line: Line) {
    with_thread(|thread| {
        let Some(now) = thread.registers.get() else {
            thread.fail_at(line, "setmaxnreg needs #[launch_bounds(threads, blocks)] on its kernel")
        };
        if count != now && (count > now) != is_more {
            thread.fail_at(
                line,
                &format!("it has {now} registers, so it cannot go that way to {count}"),
            );
        }
        let block = thread.id().0;
        if thread.rank().is_multiple_of(THREADS) {
            let enough = Event::Registers { block, more: count.saturating_sub(now) };
            while !{ thread.hardware().has_happened(enough) } {
                thread.wait_for(enough, line);
            }
            let mut hardware = thread.hardware();
            let spare = hardware.spare_registers.entry(block).or_default();
            *spare = (*spare + now).saturating_sub(count);
        }
        thread.registers.set(Some(count));
        gather(thread, line, || {});
    });
}
