//! What the launching thread does while the workers run.
//!
//! A thread that spins on an atomic never returns to the executor, and looks like one that computes.
//! So a block that makes no step gets more workers, which run its other threads and then further
//! blocks. A launch that still gets nowhere fails.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::Duration;

use super::block::Launch;
use super::grid::Grid;
use super::parking;
use super::scheduler::Scheduler;
use super::settings::{SCHEDULE, TIMEOUT};
use crate::lock::lock;
use crate::{Error, ErrorKind};

/// Time is counted in ticks, so none passes while a debugger has stopped the process.
const TICKS_PER_SECOND: u64 = 50;
const TICK: Duration = Duration::from_millis(1000 / TICKS_PER_SECOND);
/// How long a block makes no step before the launch's first help is sent.
const PATIENCE: u64 = TICKS_PER_SECOND / 2;
/// How long other blocks may go on after one has failed.
const GRACE: u64 = 2 * TICKS_PER_SECOND;
/// Threads that keep passing barriers may go this many timeouts without one that returns.
const LOOPING_TIMEOUTS: u64 = 20;
const MAX_WORKERS: usize = 2048;

/// For how many ticks a count has stood still.
#[derive(Clone, Copy, Default)]
struct Stillness {
    count: u64,
    ticks: u64,
}

impl Stillness {
    fn tick(self, count: u64) -> Self {
        Self { count, ticks: if count == self.count { self.ticks + 1 } else { 0 } }
    }
}

struct Watchdog {
    grid: Arc<Grid>,
    workers: Vec<JoinHandle<()>>,
    /// The steps of each resident block, by its turn.
    steps: BTreeMap<u64, Stillness>,
    returns: Stillness,
    patience: u64,
    ticks_since_failure: u64,
}

/// # Safety
///
/// The launch's parameters must be what its entry reads, and the kernel must be safe to run on them.
pub(super) unsafe fn run(launch: Launch) -> Result<(), Error> {
    let grid = Arc::new(Grid::new(launch));
    // SAFETY: the caller vouches for the launch, and no worker runs after this function.
    let hired = (0..grid.first_workers()).map(|_| unsafe { grid.hire(None) });
    let workers: Vec<_> = hired.filter_map(Result::ok).collect();
    if workers.is_empty() {
        return Err(Error::new(ErrorKind::Unsupported, "the CPU executor cannot start a thread"));
    }
    let mut watchdog = Watchdog {
        grid: grid.clone(),
        workers,
        steps: BTreeMap::new(),
        returns: Stillness::default(),
        patience: PATIENCE,
        ticks_since_failure: 0,
    };
    // SAFETY: as above.
    while unsafe { watchdog.tick() } {}
    watchdog.stop_workers();
    let Some((_, error)) = lock(&grid.progress).failure.take() else { return Ok(()) };
    Err(if error.kind() == ErrorKind::KernelFailed {
        let schedule = grid.launch.settings.schedule.unwrap_or(0);
        Error::new(error.kind(), format!("{error}\nreplay it with {SCHEDULE}={schedule}"))
    } else {
        error
    })
}

impl Watchdog {
    /// Waits for a tick, and returns whether the launch goes on.
    ///
    /// # Safety
    ///
    /// As for [`run`].
    unsafe fn tick(&mut self) -> bool {
        let grid = self.grid.clone();
        let waited =
            grid.is_deserted.wait_timeout_while(lock(&grid.progress), TICK, |it| it.workers > 0);
        let (mut progress, _) = waited.unwrap_or_else(PoisonError::into_inner);
        self.ticks_since_failure += u64::from(progress.failure.is_some());
        if progress.workers == 0 || self.ticks_since_failure > GRACE {
            return false;
        }
        let resident = progress.resident.clone();
        let tick = |(turn, block): (&u64, &Arc<Scheduler>)| {
            (
                *turn,
                self.steps.get(turn).copied().unwrap_or_default().tick(block.steps.load(Relaxed)),
            )
        };
        self.steps = resident.iter().map(tick).collect();
        self.returns = self.returns.tick(grid.launch.returns.load(Relaxed));
        if let Some(problem) = self.timeout(&resident) {
            progress.end(u64::MAX, Err(grid.launch.failure(&problem)));
            return false;
        }
        let room = MAX_WORKERS.saturating_sub(progress.workers);
        drop(progress);

        let mut help = Vec::new();
        for (turn, block) in resident {
            let ticks = self.steps[&turn].ticks;
            // Help doubles, for blocks in which most threads spin. After a second it comes once a second.
            if ticks >= self.patience
                && (ticks < self.patience + TICKS_PER_SECOND
                    || ticks.is_multiple_of(TICKS_PER_SECOND))
            {
                let spinning = block.running().map_or(1, |(_, count)| count);
                help.extend(std::iter::repeat_n(Some((turn, block)), spinning));
            }
        }
        if !help.is_empty() {
            self.patience = 2;
        }
        // A loop with a barrier in it may be waiting for a block that has not started.
        if self.returns.ticks % TICKS_PER_SECOND == TICKS_PER_SECOND - 1 {
            help.extend(std::iter::repeat_n(None, self.steps.len()));
        }
        self.workers.retain(|worker| !worker.is_finished());
        // SAFETY: the same contract.
        let hired = help.into_iter().take(room).map(|block| unsafe { grid.hire(block) });
        self.workers.extend(hired.filter_map(Result::ok));
        true
    }

    fn timeout(&self, resident: &BTreeMap<u64, Arc<Scheduler>>) -> Option<String> {
        let seconds = u64::from(self.grid.launch.settings.timeout_seconds);
        let limit = seconds * TICKS_PER_SECOND;
        if limit == 0 || self.returns.ticks < limit {
            return None;
        }
        let problem = if self.steps.values().all(|steps| steps.ticks >= limit) {
            format!("has run for {seconds} s without reaching a barrier or returning")
        } else if self.returns.ticks >= LOOPING_TIMEOUTS * limit {
            format!(
                "is in a loop from which no thread has returned for {} s",
                LOOPING_TIMEOUTS * seconds
            )
        } else {
            return None;
        };
        let ([block, thread], _) = resident.values().find_map(|it| it.running())?;
        Some(format!(
            "block {block:?}: thread {thread:?} {problem}. It may be spinning on a write that never \
             comes; if it is only slow, raise {TIMEOUT}"
        ))
    }

    fn stop_workers(self) {
        if lock(&self.grid.progress).workers == 0 {
            return;
        }
        self.grid.launch.is_abandoned.store(true, Relaxed);
        // Threads that call the library stop by themselves, outside its locks.
        std::thread::sleep(10 * TICK);
        let working = || lock(&self.grid.progress).workers;
        self.grid.launch.globals.while_unused(|| parking::park(&self.workers, working));
        lock(&self.grid.progress).resident.values().for_each(|it| it.team.clear_statics());
    }
}
