//! Spreads tasks over the cores, and gives their results in the order of the tasks.
//!
//! Each call starts its own threads: one a core, but no more than `max_threads`.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, panic, thread};

use crate::report::describe;

/// As much as a main thread has, as LLVM recurses deeply.
const STACK_BYTES: usize = 8 << 20;

/// The result of `work` for each task.
pub fn map<T: Sync, R: Send>(
    tasks: &[T],
    max_threads: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    run(tasks, max_threads, |(): &mut (), task| work(task))
}

/// Does every task, and gives all their results or the error of the first task that failed.
pub fn try_map<T: Sync, R: Send>(
    tasks: &[T],
    max_threads: usize,
    work: impl Fn(&T) -> Result<R, Box<dyn Error>> + Sync,
) -> Result<Vec<R>, Box<dyn Error>> {
    try_map_with_state(tasks, max_threads, |(): &mut (), task| work(task))
}

/// As [`try_map`], but each thread keeps a `State` from one of its tasks to the next.
pub fn try_map_with_state<T: Sync, State: Default, R: Send>(
    tasks: &[T],
    max_threads: usize,
    work: impl Fn(&mut State, &T) -> Result<R, Box<dyn Error>> + Sync,
) -> Result<Vec<R>, Box<dyn Error>> {
    // A `dyn Error` is not `Send`, so only its message leaves the thread.
    let work = |state: &mut State, task: &T| work(state, task).map_err(|error| describe(&*error));
    run(tasks, max_threads, work).into_iter().map(|result| Ok(result?)).collect()
}

fn run<T: Sync, State: Default, R: Send>(
    tasks: &[T],
    max_threads: usize,
    work: impl Fn(&mut State, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<(usize, R)> {
        let mut state = State::default();
        let indices = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(&mut state, tasks.get(index)?)))).collect()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(max_threads.max(1)).min(tasks.len());
    let mut results: Vec<_> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let workers: Vec<_> =
            (0..threads).map(spawn).collect::<Result<_, _>>().expect("a thread can be started");
        let joined = workers.into_iter().map(|worker| worker.join());
        joined.flat_map(|done| done.unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn results_keep_the_order_of_the_tasks() {
        let delays = [30, 0, 20, 1, 10, 2];
        let sleep = |delay: &u64| {
            thread::sleep(Duration::from_millis(*delay));
            *delay
        };
        assert_eq!(map(&delays, usize::MAX, sleep), delays);
        assert_eq!(map(&[], usize::MAX, sleep), []);
    }

    #[test]
    fn the_first_failed_task_gives_the_error() {
        let parse = |text: &&str| text.parse::<u32>().map_err(|_| (*text).into());
        assert_eq!(try_map(&["1", "b", "c"], usize::MAX, parse).unwrap_err().to_string(), "b");
    }

    #[test]
    fn one_thread_keeps_one_state() {
        let add = |sum: &mut u32, task: &u32| {
            *sum += task;
            Ok(*sum)
        };
        assert_eq!(try_map_with_state(&[1, 2, 3], 1, add).unwrap(), [1, 3, 6]);
    }
}
