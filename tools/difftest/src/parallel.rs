//! Spreads work over the cores.

use std::sync::Mutex;
use std::thread;

use cukiln_formats::report::describe;

use crate::Result;

/// Does each task with the state of one of at most `most` threads, and keeps the tasks' order.
pub fn map<T: Sync, State: Default, R: Send>(
    tasks: &[T],
    most: usize,
    work: impl Fn(&mut State, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (pending, done) = (Mutex::new(tasks.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || pending.lock().expect("no task runs under the lock").next();
    let threads = thread::available_parallelism()?.get().min(most);
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let mut state = State::default();
                while let Some((number, task)) = next() {
                    let result = work(&mut state, task).map_err(|error| describe(&*error));
                    done.lock().expect("no task runs under the lock").push((number, result));
                }
            });
        }
    });
    let mut done = done.into_inner().expect("no task runs under the lock");
    done.sort_by_key(|(number, _)| *number);
    done.into_iter().map(|(_, result)| Ok(result?)).collect()
}
