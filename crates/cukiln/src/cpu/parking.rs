//! Stops workers that are stuck in a kernel.
//!
//! Such a thread cannot be unwound, and must not go on once the launch's buffers are free. So a
//! signal's handler holds it for as long as the process lives.

use std::cell::Cell;
use std::os::unix::thread::JoinHandleExt;
use std::ptr::null_mut;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::JoinHandle;
use std::time::Duration;

use super::thread::is_in_kernel;

/// It is ignored by default, and debuggers pass it on.
const SIGNAL: libc::c_int = libc::SIGURG;

static PARKED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Lets [`park`] stop this thread.
pub(super) fn allow() {
    IS_WORKER.set(true);
    // SAFETY: the set is initialised before it is read, and only this thread's mask changes.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, SIGNAL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, null_mut());
    }
}

extern "C" fn hold(_: libc::c_int) {
    if IS_WORKER.get() && is_in_kernel() {
        PARKED.fetch_add(1, SeqCst);
        loop {
            // SAFETY: it only waits, and may be called from a handler.
            unsafe { libc::pause() };
        }
    }
}

/// Returns once each of the `working` workers is parked. Only one launch runs at a time, and calls this.
pub(super) fn park(workers: &[JoinHandle<()>], working: impl Fn() -> usize) {
    // A thread that prints in its loop must not be parked with these locks.
    let _streams = (std::io::stdout().lock(), std::io::stderr().lock());
    let running = || workers.iter().filter(|worker| !worker.is_finished());
    PARKED.store(0, SeqCst);
    // SAFETY: the handler makes only calls that a handler may, the program's own is put back, and a
    // thread's id is valid while its handle lives.
    unsafe {
        let (mut action, mut before): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (hold as *const () as usize, libc::SA_RESTART);
        libc::sigaction(SIGNAL, &action, &mut before);
        while working() > PARKED.load(SeqCst) {
            running().for_each(|worker| _ = libc::pthread_kill(worker.as_pthread_t(), SIGNAL));
            std::thread::sleep(Duration::from_millis(5));
        }
        libc::sigaction(SIGNAL, &before, null_mut());
    }
}
