//! Deals a launch's teams of blocks out to workers, which are threads of the host.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, LazyLock, Mutex};
use std::thread::JoinHandle;

use super::block::Launch;
use super::scheduler::Scheduler;
use super::team::Team;
use super::{parking, statics};
use crate::Error;
use crate::lock::lock;

/// The most threads of blocks that have started and not ended. Each may need a stack, which takes
/// two of a process's 65,530 mappings.
pub(super) const MAX_RESIDENT_THREADS: usize = 16384;

pub(super) static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

#[derive(Default)]
pub(super) struct Progress {
    /// How many teams have started.
    started: u64,
    /// Those that have not ended, by their turn.
    pub(super) resident: BTreeMap<u64, Arc<Scheduler>>,
    /// The failure of the team with the earliest turn, so that it does not depend on the workers' speed.
    pub(super) failure: Option<(u64, Error)>,
    pub(super) workers: usize,
}

pub(super) struct Grid {
    pub(super) launch: Arc<Launch>,
    teams: u64,
    max_resident: usize,
    pub(super) progress: Mutex<Progress>,
    /// Signalled when the last worker leaves.
    pub(super) is_deserted: Condvar,
}

impl Grid {
    pub(super) fn new(launch: Launch) -> Self {
        let team_threads = launch.team_size() as usize * launch.config.block_threads() as usize;
        let by_stacks = MAX_RESIDENT_THREADS / team_threads;
        Self {
            teams: launch.config.blocks() / launch.team_size(),
            max_resident: if statics::program_has_shared_static() { 1 } else { by_stacks },
            launch: Arc::new(launch),
            progress: Mutex::default(),
            is_deserted: Condvar::new(),
        }
    }

    /// How many workers a launch starts with.
    pub(super) fn first_workers(&self) -> usize {
        let cores = if self.launch.settings.schedule.is_some() { 1 } else { *CORES };
        self.teams.min(cores.min(self.max_resident) as u64) as usize
    }

    /// Starts a worker, which first helps with the team of that turn if one is given.
    ///
    /// # Safety
    ///
    /// As for [`Scheduler::drive`], until the worker has ended or is parked.
    pub(super) unsafe fn hire(
        self: &Arc<Self>,
        mut team: Option<(u64, Arc<Scheduler>)>,
    ) -> std::io::Result<JoinHandle<()>> {
        let grid = self.clone();
        let work = move || {
            parking::allow();
            let (mut stacks, mut has_left_threads) = (Vec::new(), false);
            while let Some((turn, scheduler)) = team.take().or_else(|| grid.start_team()) {
                let steps = scheduler.steps.load(Relaxed);
                // SAFETY: the same contract.
                let Some(outcome) = (unsafe { scheduler.drive(&mut stacks) }) else {
                    has_left_threads |= scheduler.steps.load(Relaxed) != steps;
                    continue;
                };
                // A static that stands for shared memory is cleared before the next block starts.
                scheduler.team.clear_statics();
                lock(&grid.progress).end(turn, outcome);
            }
            grid.dismiss();
            if has_left_threads {
                // Another worker goes on with them, and they may have borrowed this one's thread-locals.
                drop(grid.is_deserted.wait_while(lock(&grid.progress), |it| it.workers > 0));
            }
        };
        lock(&self.progress).workers += 1;
        let builder = std::thread::Builder::new().name("cukiln-cpu".to_owned());
        builder.spawn(work).inspect_err(|_| self.dismiss())
    }

    fn dismiss(&self) {
        let mut progress = lock(&self.progress);
        progress.workers -= 1;
        if progress.workers == 0 {
            self.is_deserted.notify_all();
        }
    }

    fn start_team(&self) -> Option<(u64, Arc<Scheduler>)> {
        let mut progress = lock(&self.progress);
        let turn = progress.started;
        if turn == self.teams
            || progress.failure.is_some()
            || progress.resident.len() >= self.max_resident
        {
            return None;
        }
        progress.started += 1;
        let team = Team::new(&self.launch, self.team_of(turn));
        let team = team.map_err(|error| progress.end(turn, Err(error))).ok()?;
        Some((
            turn,
            progress.resident.entry(turn).or_insert(Arc::new(Scheduler::new(team))).clone(),
        ))
    }

    /// A seeded schedule starts at any team, and goes up or down from there.
    fn team_of(&self, turn: u64) -> u64 {
        let Some(seed @ 1..) = self.launch.settings.schedule else { return turn };
        let mut random = fastrand::Rng::with_seed(seed);
        let rising = (turn + random.u64(..self.teams)) % self.teams;
        if random.bool() { rising } else { self.teams - 1 - rising }
    }
}

impl Progress {
    pub(super) fn end(&mut self, turn: u64, outcome: Result<(), Error>) {
        self.resident.remove(&turn);
        if let Err(error) = outcome
            && self.failure.as_ref().is_none_or(|(first, _)| turn < *first)
        {
            self.failure = Some((turn, error));
        }
    }
}
