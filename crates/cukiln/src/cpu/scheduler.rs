//! Schedules the threads of a team of blocks.
//!
//! A thread runs until it returns or waits. When none can run, the waits that are complete are
//! released; if there is none, the threads have diverged and the launch fails instead of hanging.
//! One worker drives a team, unless a thread keeps it for so long that others are sent to help.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

use super::block::{Block, out_of_memory};
use super::hardware::Event;
use super::team::Team;
use super::thread::{Lanes, Thread, WARP_BARRIER, Wait};
use super::waits::{self, Status};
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

impl State {
    fn status(&self) -> Status<'_> {
        match self {
            Self::Waiting(_, wait) => Status::Waiting(wait),
            Self::Returned => Status::Returned,
            _ => Status::Busy,
        }
    }
}

/// The threads of a team, block by block, and in each by rank (linear thread index).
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
}

pub(super) struct Scheduler {
    // The fibers point to the team, so they are dropped first.
    threads: Mutex<Threads>,
    pub(super) team: Box<Team>,
    block_threads: usize,
    /// How often a thread has waited or returned.
    pub(super) steps: AtomicU64,
}

impl Scheduler {
    pub(super) fn new(team: Team) -> Self {
        let (block, block_threads) =
            (&team.blocks[0], team.launch().config.block_threads() as usize);
        let count = team.blocks.len() * block_threads;
        let seed = block.launch.settings.schedule.filter(|seed| *seed != 0);
        let mut threads = Threads {
            states: (0..count).map(|_| State::Unstarted).collect(),
            ready: VecDeque::new(),
            running: 0,
            is_over: false,
            random: seed.map(|seed| fastrand::Rng::with_seed(seed ^ block.number.rotate_left(32))),
        };
        threads.release((0..count).map(|thread| (thread, None)).collect());
        Self {
            threads: Mutex::new(threads),
            team: Box::new(team),
            block_threads,
            steps: AtomicU64::new(0),
        }
    }

    /// Runs threads while there are any to run. The call that ends the team returns how it ended.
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
                self.team
                    .blocks
                    .iter()
                    .for_each(|it| it.races.publish(&it.launch.races, it.number));
            }
            let state = std::mem::replace(&mut threads.states[rank], State::Running);
            threads.running += 1;
            drop(threads);
            // SAFETY: the same contract.
            let state = unsafe { self.run(rank, state, stacks) };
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

    /// The indices of a running thread's block and of that thread, and how many are running.
    pub(super) fn running(&self) -> Option<([[u32; 3]; 2], usize)> {
        let threads = lock(&self.threads);
        let rank = threads.states.iter().position(|state| matches!(state, State::Running))?;
        let thread = self.team.launch().config.thread_index((rank % self.block_threads) as u32);
        Some(([self.team.blocks[rank / self.block_threads].index, thread], threads.running))
    }

    /// # Safety
    ///
    /// As for [`Self::drive`].
    unsafe fn run(
        &self,
        thread: usize,
        state: State,
        stacks: &mut Vec<DefaultStack>,
    ) -> Result<State, Error> {
        let (block, rank) = (thread / self.block_threads, (thread % self.block_threads) as u32);
        let launch = self.team.launch();
        let (mut fiber, lanes) = if let State::Ready(fiber, lanes) = state {
            (fiber, lanes)
        } else {
            let stack = stacks.pop().or_else(|| DefaultStack::new(launch.stack_bytes).ok());
            // A coroutine's closure must be `'static`, so the team is passed as a raw pointer.
            let team = &raw const *self.team;
            let fiber = Fiber::with_stack(stack.ok_or_else(out_of_memory)?, move |yielder, _| {
                // SAFETY: the team outlives its fibers.
                let team = unsafe { &*team };
                // SAFETY: the caller vouches for the parameters.
                let kernel = || unsafe { (team.launch().entry)(team.launch().parameters.as_ptr()) };
                Thread::run(team, (block, rank), yielder, &kernel);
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
                check_reads(&self.team.blocks[block])?;
                Err(self.team.blocks[block].panic(rank, &*payload))
            }
        }
    }

    /// Returns whether any thread can now run.
    fn release_waits(&self, threads: &mut Threads) -> Result<bool, Error> {
        let statuses: Vec<_> = threads.states.iter().map(State::status).collect();
        let blocks = || self.team.blocks.iter().zip(statuses.chunks(self.block_threads));
        let mut released = Vec::new();
        for (first, (block, own)) in (0..).step_by(self.block_threads).zip(blocks()) {
            for (rank, lanes) in waits::complete_warp_operations(own) {
                if matches!(own[rank], Status::Waiting(Wait::Warp { operation: WARP_BARRIER, .. }))
                {
                    block.races.pass_warp_barrier(rank / 32);
                }
                released.push((first + rank, Some(lanes)));
            }
            if waits::is_at_barrier(own) {
                check_reads(block)?;
                block.races.pass_barrier();
                lock(&self.team.hardware)
                    .pass_block_barrier(first / own.len(), own.len().div_ceil(32) as u32);
                released.extend((first..first + own.len()).map(|thread| (thread, None)));
            }
        }
        let happened = self.release_events(&statuses, released.is_empty())?;
        released.extend(happened.into_iter().map(|thread| (thread, None)));
        if released.is_empty() && threads.running == 0 {
            self.team.blocks.iter().try_for_each(check_reads)?;
            let hardware = lock(&self.team.hardware);
            let mut stuck =
                blocks().filter(|(_, own)| own.iter().any(|it| !matches!(it, Status::Returned)));
            if let Some((first, own)) = stuck.next() {
                // The cause may be in another block, but those of a large grid would all say the same.
                let others = stuck.take(1).map(|(it, own)| {
                    format!("\nblock {:?}: {}", it.index, waits::describe(own, &hardware))
                });
                return Err(
                    first.failure(&(waits::describe(own, &hardware) + &others.collect::<String>()))
                );
            }
        }
        threads.release(released);
        Ok(!threads.ready.is_empty())
    }

    /// The threads whose event has happened. Only if the team `is_stalled` without them does a copy end.
    fn release_events(
        &self,
        statuses: &[Status<'_>],
        is_stalled: bool,
    ) -> Result<Vec<usize>, Error> {
        let events = statuses.iter().enumerate().filter_map(|(thread, status)| match status {
            Status::Waiting(Wait::Event(event, _)) => Some((thread, *event)),
            _ => None,
        });
        let (events, mut hardware): (Vec<_>, _) = (events.collect(), lock(&self.team.hardware));
        let those = |is_chosen: &dyn Fn(Event) -> bool| -> Vec<_> {
            events
                .iter()
                .filter(|(_, event)| is_chosen(*event))
                .map(|(thread, _)| *thread)
                .collect()
        };
        let mut happened = those(&|event| hardware.has_happened(event));
        if !happened.is_empty() || !is_stalled {
            return Ok(happened);
        }
        for (thread, event) in &events {
            let block = &self.team.blocks[thread / self.block_threads];
            if hardware.work_towards(*event).map_err(|problem| block.failure(&problem))? {
                happened = those(&|event| hardware.has_happened(event));
                if !happened.is_empty() {
                    return Ok(happened);
                }
            }
        }
        Ok(those(&|event| matches!(event, Event::Phase { is_polling: true, .. })))
    }
}

fn check_reads(Block { races, launch, .. }: &Block) -> Result<(), Error> {
    races
        .unwritten_read()
        .map_or(Ok(()), |fault| Err(launch.failure(&fault.describe(&launch.config))))
}
