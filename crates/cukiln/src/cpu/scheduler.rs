//! Schedules the threads of a block.
//!
//! A thread runs until it returns or waits. When none can run, the waits that are complete are
//! released; if there is none, the threads have diverged and the launch fails instead of hanging.
//! One worker drives a block, unless a thread keeps it for so long that others are sent to help.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

use super::block::{Block, out_of_memory};
use super::thread::{Lanes, Thread, WARP_BARRIER, Wait};
use crate::Error;
use crate::lock::lock;

type Fiber = Coroutine<Option<Lanes>, Wait, (), DefaultStack>;

enum State {
    Unstarted,
    /// Released from a wait, with what its warp gave.
    Ready(Fiber, Option<Lanes>),
    Running,
    Waiting(Fiber, Wait),
    Returned,
}

/// The threads of a block by rank (linear thread index).
struct Threads {
    states: Vec<State>,
    ready: VecDeque<usize>,
    running: usize,
    is_over: bool,
    /// Set for a schedule that shuffles the threads.
    random: Option<fastrand::Rng>,
}

// SAFETY: a fiber moves to another worker only while it waits in `Thread::wait`, which keeps no
// address of a thread-local across that. Device code has none of its own. For host-only code, the first
// worker's outlive the fiber, and the manual states the limit.
unsafe impl Send for Threads {}

impl Drop for Threads {
    fn drop(&mut self) {
        // Dropping a suspended coroutine unwinds its stack, which `panic = "abort"` forbids, so leak
        // it.
        if cfg!(panic = "abort") {
            self.states.drain(..).for_each(std::mem::forget);
        }
    }
}

impl Threads {
    fn release(&mut self, mut released: Vec<(usize, Option<Lanes>)>) {
        if let Some(random) = &mut self.random {
            random.shuffle(&mut released);
        }
        for (rank, lanes) in released {
            self.states[rank] = match std::mem::replace(&mut self.states[rank], State::Unstarted) {
                State::Waiting(fiber, _) => State::Ready(fiber, lanes),
                other => other,
            };
            self.ready.push_back(rank);
        }
    }

    fn release_all(&mut self) {
        self.release((0..self.states.len()).map(|rank| (rank, None)).collect());
    }
}

pub(super) struct Scheduler {
    // The fibers point to the block, so they are dropped first.
    threads: Mutex<Threads>,
    pub(super) block: Box<Block>,
    /// How often a thread has waited or returned.
    pub(super) steps: AtomicU64,
}

impl Scheduler {
    pub(super) fn new(block: Block) -> Self {
        let seed = block.launch.settings.schedule.filter(|seed| *seed != 0);
        let mut threads = Threads {
            states: (0..block.launch.config.block_threads()).map(|_| State::Unstarted).collect(),
            ready: VecDeque::new(),
            running: 0,
            is_over: false,
            random: seed.map(|seed| fastrand::Rng::with_seed(seed ^ block.number.rotate_left(32))),
        };
        threads.release_all();
        Self { threads: Mutex::new(threads), block: Box::new(block), steps: AtomicU64::new(0) }
    }

    /// Runs threads while there are any to run. The call that ends the block returns how it ended.
    ///
    /// # Safety
    ///
    /// The launch's parameters must be what its entry reads, and the kernel must be safe to run on
    /// them.
    pub(super) unsafe fn drive(&self, stacks: &mut Vec<DefaultStack>) -> Option<Result<(), Error>> {
        let mut threads = lock(&self.threads);
        let outcome = loop {
            if threads.is_over {
                return None;
            }
            let Some(rank) = threads.ready.pop_front() else {
                match self.release_waits(&mut threads) {
                    Ok(true) => continue,
                    Ok(false) if threads.running > 0 => return None,
                    outcome => break outcome.map(drop),
                }
            };
            if threads.running > 0 {
                // The other thread is probably spinning, on an atomic whose orderings are not seen.
                self.block.races.publish(&self.block.launch.races, self.block.number);
            }
            let state = std::mem::replace(&mut threads.states[rank], State::Running);
            threads.running += 1;
            drop(threads);
            // SAFETY: the same contract.
            let state = unsafe { self.run(rank as u32, state, stacks) };
            self.steps.fetch_add(1, Relaxed);
            threads = lock(&self.threads);
            threads.running -= 1;
            match state {
                Ok(State::Waiting(fiber, Wait::Failed(error))) => {
                    threads.states[rank] = State::Ready(fiber, None);
                    break Err(error);
                }
                Ok(state) => threads.states[rank] = state,
                Err(error) => break Err(error),
            }
        };
        (!std::mem::replace(&mut threads.is_over, true)).then_some(outcome)
    }

    /// The index of a thread that is running, and how many are.
    pub(super) fn running(&self) -> Option<([u32; 3], usize)> {
        let threads = lock(&self.threads);
        let rank = threads.states.iter().position(|state| matches!(state, State::Running))?;
        Some((self.block.launch.config.thread_index(rank as u32), threads.running))
    }

    /// # Safety
    ///
    /// As for [`Self::drive`].
    unsafe fn run(
        &self,
        rank: u32,
        state: State,
        stacks: &mut Vec<DefaultStack>,
    ) -> Result<State, Error> {
        let launch = &self.block.launch;
        let (mut fiber, lanes) = if let State::Ready(fiber, lanes) = state {
            (fiber, lanes)
        } else {
            let stack = stacks.pop().or_else(|| DefaultStack::new(launch.stack_bytes).ok());
            // A coroutine's closure must be `'static`, so the block is passed as a raw pointer.
            let block = &raw const *self.block;
            let fiber = Fiber::with_stack(stack.ok_or_else(out_of_memory)?, move |yielder, _| {
                // SAFETY: the block outlives its fibers.
                let block = unsafe { &*block };
                // SAFETY: the caller vouches for the parameters.
                let kernel = || unsafe { (block.launch.entry)(block.launch.parameters.as_ptr()) };
                Thread::run(block, rank, yielder, kernel);
            });
            (fiber, None)
        };
        match catch_unwind(AssertUnwindSafe(|| fiber.resume(lanes))) {
            Ok(CoroutineResult::Return(())) => {
                stacks.push(fiber.into_stack());
                launch.returns.fetch_add(1, Relaxed);
                Ok(State::Returned)
            }
            Ok(CoroutineResult::Yield(wait)) => Ok(State::Waiting(fiber, wait)),
            Err(payload) => {
                // A value from unwritten memory is the likely cause.
                self.check_reads()?;
                Err(self.block.panic(rank, &*payload))
            }
        }
    }

    fn check_reads(&self) -> Result<(), Error> {
        let Block { races, launch, .. } = &*self.block;
        races
            .unwritten_read()
            .map_or(Ok(()), |fault| Err(launch.failure(&fault.describe(&launch.config))))
    }

    /// Returns whether any thread can now run.
    fn release_waits(&self, threads: &mut Threads) -> Result<bool, Error> {
        let released = complete_warp_operations(&threads.states);
        for (rank, _) in &released {
            if matches!(
                threads.states[*rank],
                State::Waiting(_, Wait::Warp { operation: WARP_BARRIER, .. })
            ) {
                self.block.races.pass_warp_barrier(rank / 32);
            }
        }
        threads.release(released);
        if threads.ready.is_empty() && threads.running == 0 {
            self.check_reads()?;
            if threads.states.iter().any(|state| !matches!(state, State::Returned)) {
                check_barrier(&threads.states).map_err(|problem| self.block.failure(&problem))?;
                self.block.races.pass_barrier();
                threads.release_all();
            }
        }
        Ok(!threads.ready.is_empty())
    }
}

/// Fails unless every thread waits at one barrier, for one purpose.
fn check_barrier(states: &[State]) -> Result<(), String> {
    let barrier = |state: &State| match state {
        State::Waiting(_, Wait::Barrier(location, meeting)) => Some((*location, *meeting)),
        _ => None,
    };
    let first = barrier(&states[0]);
    if first.is_some() && states.iter().all(|state| barrier(state) == first) {
        return Ok(());
    }
    let mut groups: Vec<(String, usize)> = Vec::new();
    for state in states {
        let state = match state {
            State::Waiting(_, Wait::Barrier(location, None)) => {
                format!("wait at sync_threads ({location})")
            }
            State::Waiting(_, Wait::Barrier(location, _)) => {
                format!("wait in a phase or collective ({location})")
            }
            State::Waiting(_, Wait::Warp { operation, mask, .. }) => {
                format!("wait at {operation} with mask {mask:#x}")
            }
            _ => "have returned".to_owned(),
        };
        match groups.iter_mut().find(|(known, _)| *known == state) {
            Some((_, count)) => *count += 1,
            None => groups.push((state, 1)),
        }
    }
    let groups: Vec<_> = groups.iter().map(|(state, count)| format!("{count} {state}")).collect();
    Err(match &groups[..] {
        [all] if first.is_some() => {
            format!("the threads differ in their shared memory or source: {all}")
        }
        _ => format!("only some threads reach a barrier: {}", groups.join(", ")),
    })
}

/// The threads whose warp operation can complete, because every lane in its mask has reached it or
/// returned. Each comes with the values that those lanes gave.
fn complete_warp_operations(states: &[State]) -> Vec<(usize, Option<Lanes>)> {
    let mut released = Vec::new();
    for (warp_index, warp) in states.chunks(32).enumerate() {
        let mut seen = 0u32;
        for (lane, state) in warp.iter().enumerate() {
            let State::Waiting(_, Wait::Warp { operation, mask, .. }) = state else { continue };
            if seen >> lane & 1 == 1 {
                continue;
            }
            let (mut lanes, mut complete) = ([None; 32], true);
            for (other, state) in
                warp.iter().enumerate().filter(|(other, _)| mask >> other & 1 == 1)
            {
                match state {
                    State::Waiting(
                        _,
                        Wait::Warp { operation: theirs, mask: their_mask, values },
                    ) if (theirs, their_mask) == (operation, mask) => {
                        lanes[other] = Some(*values);
                        seen |= 1 << other;
                    }
                    State::Returned => {}
                    _ => complete = false,
                }
            }
            if complete {
                let lanes = Lanes(Arc::new(lanes));
                let members = (0..32).filter(|lane| lanes.0[*lane].is_some());
                released.extend(members.map(|lane| (32 * warp_index + lane, Some(lanes.clone()))));
            }
        }
    }
    released
}
