//! A lock that many may pass at once, or one may close.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// `RwLock` alone lets a thread that closes it in a loop keep the others out for good.
#[derive(Default)]
pub(super) struct Gate {
    lock: RwLock<()>,
    /// How many found it closed, and have not passed yet.
    waiting: AtomicUsize,
}

impl Gate {
    pub(super) fn pass(&self) -> RwLockReadGuard<'_, ()> {
        self.lock.try_read().unwrap_or_else(|_| {
            self.waiting.fetch_add(1, Relaxed);
            let passing = self.lock.read().unwrap_or_else(PoisonError::into_inner);
            self.waiting.fetch_sub(1, Relaxed);
            passing
        })
    }

    /// Lets those who are waiting go first.
    pub(super) fn close(&self) -> RwLockWriteGuard<'_, ()> {
        while self.waiting.load(Relaxed) > 0 {
            std::thread::yield_now();
        }
        self.lock.write().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    #[test]
    fn a_thread_that_waits_passes_before_it_closes_again() {
        let (gate, has_passed) = (Gate::default(), AtomicBool::new(false));
        let closed = gate.close();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let _passing = gate.pass();
                has_passed.store(true, Relaxed);
            });
            while gate.waiting.load(Relaxed) == 0 {
                std::thread::yield_now();
            }
            drop(closed);
            let _closed = gate.close();
            assert!(has_passed.load(Relaxed));
        });
    }
}
