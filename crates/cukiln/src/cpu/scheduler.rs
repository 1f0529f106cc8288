//! Schedules the threads of a block.
//!
//! A thread runs until it returns or waits. When none can run, the waits that are complete are
//! released; if there is none, the threads have diverged and the launch fails instead of hanging.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

use super::block::{Block, Launch};
use super::memory::{HostMemory, UNINITIALISED};
use super::statics::Shared;
use super::thread::{Lanes, Thread, Wait};
use crate::{Error, ErrorKind};

type Fiber = Coroutine<Option<Lanes>, Wait, (), DefaultStack>;

/// The threads of a block by rank (linear thread index); `None` for one that has returned.
struct Waiting(Vec<Option<(Fiber, Wait)>>);

impl Drop for Waiting {
    fn drop(&mut self) {
        // Dropping a suspended coroutine unwinds its stack, which `panic = "abort"` forbids, so leak
        // it.
        if cfg!(panic = "abort") {
            self.0.drain(..).for_each(std::mem::forget);
        }
    }
}

fn out_of_memory() -> Error {
    Error::new(ErrorKind::Unsupported, "the CPU executor is out of memory")
}

impl Launch<'_> {
    /// # Safety
    ///
    /// `parameters` must be what the entry reads, and the kernel must be safe to run on them.
    pub(super) unsafe fn run(&self) -> Result<(), Error> {
        let (width, height, depth) = self.config.grid_dim;
        let mut stacks = Vec::new();
        for z in 0..depth {
            for y in 0..height {
                for x in 0..width {
                    let dynamic =
                        HostMemory::filled(self.config.shared_mem_bytes as usize, UNINITIALISED);
                    let block = Block {
                        launch: self,
                        index: [x, y, z],
                        shared: Shared::default(),
                        dynamic_shared: dynamic.ok_or_else(out_of_memory)?,
                    };
                    // SAFETY: the same contract.
                    unsafe { block.run(&mut stacks) }?;
                }
            }
        }
        Ok(())
    }
}

impl Block<'_> {
    /// # Safety
    ///
    /// As for [`Launch::run`].
    unsafe fn run(&self, stacks: &mut Vec<DefaultStack>) -> Result<(), Error> {
        let mut threads = Waiting(Vec::new());
        for rank in 0..self.launch.config.block_threads() {
            let stack = stacks.pop().or_else(|| DefaultStack::new(self.launch.stack_bytes).ok());
            // A coroutine's closure must be `'static`, so the block is passed as a raw pointer.
            let block = std::ptr::from_ref(self).cast::<()>();
            let fiber = Fiber::with_stack(stack.ok_or_else(out_of_memory)?, move |yielder, _| {
                // SAFETY: `threads`, and with it this coroutine, goes before `run` returns.
                let block = unsafe { &*block.cast::<Block<'_>>() };
                let Launch { entry, parameters, .. } = block.launch;
                // SAFETY: the caller vouches for the parameters.
                Thread::run(block, rank, yielder, || unsafe { entry(parameters.as_ptr()) });
            });
            threads.0.push(self.resume(rank as usize, fiber, None, stacks)?);
        }
        while threads.0.iter().any(Option::is_some) {
            let mut released = complete_warp_operations(&threads);
            if released.is_empty() {
                self.check_barrier(&threads)?;
                released = (0..threads.0.len()).map(|rank| (rank, None)).collect();
            }
            for (rank, lanes) in released {
                let (fiber, _) = threads.0[rank].take().expect("a released thread was waiting");
                threads.0[rank] = self.resume(rank, fiber, lanes, stacks)?;
            }
        }
        Ok(())
    }

    fn resume(
        &self,
        rank: usize,
        mut fiber: Fiber,
        lanes: Option<Lanes>,
        stacks: &mut Vec<DefaultStack>,
    ) -> Result<Option<(Fiber, Wait)>, Error> {
        match catch_unwind(AssertUnwindSafe(|| fiber.resume(lanes))) {
            Ok(CoroutineResult::Return(())) => {
                stacks.push(fiber.into_stack());
                Ok(None)
            }
            Ok(CoroutineResult::Yield(Wait::Failed(error))) => {
                drop(Waiting(vec![Some((fiber, Wait::Failed(error.clone())))]));
                Err(error)
            }
            Ok(CoroutineResult::Yield(wait)) => Ok(Some((fiber, wait))),
            Err(payload) => {
                let thread = self.thread_index(rank as u32);
                Err(self.failure(&format!("thread {thread:?} panicked: {}", message(&*payload))))
            }
        }
    }

    /// Fails unless every thread waits at one barrier.
    fn check_barrier(&self, threads: &Waiting) -> Result<(), Error> {
        let barrier = |thread: &Option<(Fiber, Wait)>| match thread {
            Some((_, Wait::Barrier(location))) => Some(*location),
            _ => None,
        };
        let first = barrier(&threads.0[0]);
        if first.is_some() && threads.0.iter().all(|thread| barrier(thread) == first) {
            return Ok(());
        }
        let mut groups: Vec<(String, usize)> = Vec::new();
        for thread in &threads.0 {
            let state = match thread {
                Some((_, Wait::Barrier(location))) => format!("wait at sync_threads ({location})"),
                Some((_, Wait::Warp { operation, mask, .. })) => {
                    format!("wait at {operation} with mask {mask:#x}")
                }
                _ => "have returned".to_owned(),
            };
            match groups.iter_mut().find(|(known, _)| *known == state) {
                Some((_, count)) => *count += 1,
                None => groups.push((state, 1)),
            }
        }
        let groups: Vec<_> =
            groups.iter().map(|(state, count)| format!("{count} {state}")).collect();
        Err(self.failure(&format!("only some threads reach a barrier: {}", groups.join(", "))))
    }

    fn failure(&self, problem: &str) -> Error {
        let Self { launch: Launch { name, .. }, index, .. } = self;
        Error::new(ErrorKind::KernelFailed, format!("kernel `{name}`, block {index:?}: {problem}"))
    }
}

/// The threads whose warp operation can complete, because every lane in its mask has reached it or
/// returned. Each comes with the values that those lanes gave.
fn complete_warp_operations(threads: &Waiting) -> Vec<(usize, Option<Lanes>)> {
    let mut released = Vec::new();
    for (warp_index, warp) in threads.0.chunks(32).enumerate() {
        let mut seen = 0u32;
        for (lane, thread) in warp.iter().enumerate() {
            let Some((_, Wait::Warp { operation, mask, .. })) = thread else { continue };
            if seen >> lane & 1 == 1 {
                continue;
            }
            let (mut lanes, mut complete) = ([None; 32], true);
            for (other, thread) in
                warp.iter().enumerate().filter(|(other, _)| mask >> other & 1 == 1)
            {
                match thread {
                    Some((_, Wait::Warp { operation: theirs, mask: their_mask, values }))
                        if (theirs, their_mask) == (operation, mask) =>
                    {
                        lanes[other] = Some(*values);
                        seen |= 1 << other;
                    }
                    Some(_) => complete = false,
                    None => {}
                }
            }
            if complete {
                let lanes = Lanes(Rc::new(lanes));
                let members = (0..32).filter(|lane| lanes.0[*lane].is_some());
                released.extend(members.map(|lane| (32 * warp_index + lane, Some(lanes.clone()))));
            }
        }
    }
    released
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("(no message)")
}
