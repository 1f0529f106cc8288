//! Decides which waiting threads of a block may go on, and says why none can.

use std::sync::Arc;

use super::hardware::Hardware;
use super::thread::{Lanes, Wait};

/// What a thread is doing, as far as the others' waits depend on it.
#[derive(Clone, Copy)]
pub(super) enum Status<'a> {
    Busy,
    Waiting(&'a Wait),
    Returned,
}

/// Whether every thread waits at one barrier, for one purpose.
pub(super) fn is_at_barrier(block: &[Status<'_>]) -> bool {
    let barrier = |status: &Status<'_>| match status {
        Status::Waiting(Wait::Barrier(location, meeting)) => Some((*location, *meeting)),
        _ => None,
    };
    let first = barrier(&block[0]);
    first.is_some() && block.iter().all(|status| barrier(status) == first)
}

/// What the threads of a block that cannot go on are doing.
pub(super) fn describe(block: &[Status<'_>], hardware: &Hardware) -> String {
    let mut groups: Vec<(String, usize)> = Vec::new();
    for status in block {
        let state = match status {
            Status::Waiting(Wait::Barrier(location, None)) => {
                format!("wait at sync_threads ({location})")
            }
            Status::Waiting(Wait::Barrier(location, _)) => {
                format!("wait in a phase or collective ({location})")
            }
            Status::Waiting(Wait::Warp { operation, mask, .. }) => {
                format!("wait at {operation} with mask {mask:#x}")
            }
            Status::Waiting(Wait::Event(event, location)) => {
                format!("{} ({location})", hardware.describe(*event))
            }
            _ => "have returned".to_owned(),
        };
        match groups.iter_mut().find(|(known, _)| *known == state) {
            Some((_, count)) => *count += 1,
            None => groups.push((state, 1)),
        }
    }
    let groups: Vec<_> = groups.iter().map(|(state, count)| format!("{count} {state}")).collect();
    match (&groups[..], block[0]) {
        _ if block.iter().any(|it| matches!(it, Status::Waiting(Wait::Event(..)))) => {
            format!("no thread can go on, and a GPU would hang:\n  {}", groups.join("\n  "))
        }
        ([all], Status::Waiting(Wait::Barrier(..))) => {
            format!("the threads differ in their shared memory or source: {all}")
        }
        _ => format!("only some threads reach a barrier: {}", groups.join(", ")),
    }
}

/// The threads whose warp operation can complete, because every lane in its mask has reached it or
/// returned. Each comes with the values that those lanes gave.
pub(super) fn complete_warp_operations(block: &[Status<'_>]) -> Vec<(usize, Lanes)> {
    let mut released = Vec::new();
    for (warp_index, warp) in block.chunks(32).enumerate() {
        let mut seen = 0u32;
        for (lane, status) in warp.iter().enumerate() {
            let Status::Waiting(Wait::Warp { operation, mask, .. }) = status else { continue };
            if seen >> lane & 1 == 1 {
                continue;
            }
            let (mut lanes, mut complete) = ([None; 32], true);
            for (other, status) in
                warp.iter().enumerate().filter(|(other, _)| mask >> other & 1 == 1)
            {
                match status {
                    Status::Waiting(Wait::Warp { operation: theirs, mask: their_mask, values })
                        if (theirs, their_mask) == (operation, mask) =>
                    {
                        lanes[other] = Some(*values);
                        seen |= 1 << other;
                    }
                    Status::Returned => {}
                    _ => complete = false,
                }
            }
            if complete {
                let lanes = Lanes(Arc::new(lanes));
                let members = (0..32).filter(|lane| lanes.0[*lane].is_some());
                released.extend(members.map(|lane| (32 * warp_index + lane, lanes.clone())));
            }
        }
    }
    released
}
