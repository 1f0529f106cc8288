//! Turns a fatal signal into an error message and a failed stage.
//!
//! A signal handler may not allocate, so its messages and arguments are prepared beforehand.

use std::cell::Cell;
use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::protocol::response;

const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV, a bad address or a stack overflow"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGTRAP, "SIGTRAP"),
];

/// The error message for each of [`SIGNALS`].
type LastWords = [String; SIGNALS.len()];

thread_local! {
    static LAST_WORDS: Cell<*const LastWords> = const { Cell::new(null()) };
}

static PREVIOUS_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();
static IS_ANSWERED: AtomicBool = AtomicBool::new(false);
static WORKER: OnceLock<Worker> = OnceLock::new();

/// Where a persistent worker writes its responses, and the `execv` arguments that restart it.
struct Worker {
    responses: RawFd,
    program: CString,
    /// The addresses of C strings that are never freed, and then null.
    arguments: Vec<usize>,
}

/// From now on a crash fails the current request, and then restarts the worker as `command`.
pub(crate) fn answer_as_worker(responses: RawFd, command: &[OsString]) -> io::Result<()> {
    let program = CString::new(std::env::current_exe()?.as_os_str().as_bytes())?;
    let leak = |argument: &OsString| Ok(CString::new(argument.as_bytes())?.into_raw() as usize);
    let arguments = command.iter().map(leak).chain([Ok(0)]).collect::<io::Result<_>>()?;
    WORKER.get_or_init(|| Worker { responses, program, arguments });
    Ok(())
}

/// Runs `work`. If a signal kills this thread meanwhile, the stage fails with the error that
/// `describe` gave for that signal's name.
pub fn explain_signals<T>(describe: impl Fn(&str) -> String, work: impl FnOnce() -> T) -> T {
    struct Restore(*const LastWords);

    impl Drop for Restore {
        fn drop(&mut self) {
            LAST_WORDS.set(self.0);
        }
    }

    PREVIOUS_ACTIONS.get_or_init(|| SIGNALS.map(|(signal, _)| install(signal)));
    let words = SIGNALS.map(|(_, name)| {
        let output = format!("error: {}\n", describe(name));
        if WORKER.get().is_some() { response(1, &output) } else { output }
    });
    let _restore = Restore(LAST_WORDS.replace(&raw const words));
    work()
}

/// Installs the handler for `signal`, and returns the previous action.
fn install(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that `SA_SIGINFO` asks for.
    unsafe {
        let [mut action, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        // `SA_ONSTACK` uses the alternate stack that Rust gives each thread, so the handler can run
        // after a stack overflow. Without `SA_NODEFER` the signal would stay blocked across `execv`.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(signal, &action, &mut previous);
        previous
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    let Some(index) = SIGNALS.iter().position(|(it, _)| *it == signal) else { return };
    // SAFETY: the words outlive the time for which they are set, the kernel passes a valid `info`,
    // the worker's strings are never freed, and each call here is async-signal-safe.
    unsafe {
        let Some(words) = LAST_WORDS.replace(null()).as_ref() else {
            let Some(previous) = PREVIOUS_ACTIONS.get() else { libc::_exit(128 + signal) };
            libc::sigaction(signal, &previous[index], null_mut());
            // The previous handler is to take this signal. A faulting instruction raises it again
            // when we return, but a trap or a signal from `kill` must be raised here.
            if (*info).si_code <= 0 || signal == libc::SIGTRAP {
                libc::raise(signal);
            }
            return;
        };
        // A request has one answer, however many of its threads crash. The first ends the others.
        while IS_ANSWERED.swap(true, Ordering::Relaxed) {
            libc::pause();
        }
        let (words, worker) = (&words[index], WORKER.get());
        let to = worker.map_or(libc::STDERR_FILENO, |worker| worker.responses);
        libc::write(to, words.as_ptr().cast(), words.len());
        if let Some(Worker { responses, program, arguments }) = worker {
            libc::dup2(*responses, libc::STDOUT_FILENO);
            libc::execv(program.as_ptr(), arguments.as_ptr().cast::<*const c_char>());
        }
        libc::_exit(1);
    }
}
