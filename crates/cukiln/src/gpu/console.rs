//! Writes what kernels print to the process's standard output and error.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use cudarc::driver::result;

use super::context::Context;
use crate::library::runtime::print::{Piece, Ring, SLOTS};
use crate::lock::lock;
use crate::{Error, ErrorKind};

/// How long the reader sleeps when no kernel has printed.
const PAUSE: Duration = Duration::from_millis(2);

/// The rings of all loaded images, by their addresses.
static READERS: Mutex<BTreeMap<usize, Reader>> = Mutex::new(BTreeMap::new());
/// Reads while kernels run, as one that finds its ring full waits. It is set once any image prints.
static BACKGROUND: OnceLock<io::Result<Thread>> = OnceLock::new();

/// One image's ring, which is read until this is dropped.
pub(super) struct Console(usize);

impl Console {
    /// Makes a ring. The context must be bound.
    pub(super) fn open(context: &'static Context) -> Result<Self, Error> {
        let background = BACKGROUND.get_or_init(start).as_ref().map_err(|error| {
            Error::new(
                ErrorKind::Driver,
                format!("cannot start a thread for kernels' output: {error}"),
            )
        })?;
        let (ring, context) = (context.map_zeroed::<Ring>()?, std::ptr::from_ref(context).addr());
        lock(&READERS).insert(ring, Reader { ring, context, ..Reader::default() });
        background.unpark();
        Ok(Self(ring))
    }

    pub(super) fn ring(&self) -> usize {
        self.0
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if let Some(mut reader) = lock(&READERS).remove(&self.0) {
            reader.read();
        }
        // SAFETY: nothing reads the ring any more, and its image is unloaded or its context has failed.
        // A failed context refuses the call, and frees the memory when it is destroyed.
        _ = unsafe { result::free_host(std::ptr::with_exposed_provenance_mut(self.0)) };
    }
}

fn start() -> io::Result<Thread> {
    extern "C" fn at_exit() {
        flush();
    }
    // SAFETY: the function may run at any time.
    unsafe { libc::atexit(at_exit) };
    let read_for_ever = || {
        loop {
            let mut readers = lock(&READERS);
            let (is_unused, pieces) =
                (readers.is_empty(), readers.values_mut().map(Reader::read).sum::<u64>());
            drop(readers);
            match pieces {
                _ if is_unused => thread::park(),
                0 => thread::sleep(PAUSE),
                _ => thread::yield_now(),
            }
        }
    };
    let spawned = thread::Builder::new().name("cukiln-console".to_owned()).spawn(read_for_ever);
    spawned.map(|handle: thread::JoinHandle<()>| handle.thread().clone())
}

/// Writes all that finished kernels have printed.
#[inline]
pub(super) fn flush() {
    if BACKGROUND.get().is_some() {
        lock(&READERS).values_mut().for_each(|reader| _ = reader.read());
    }
}

/// For a context that has failed: also writes what is left behind a piece that never came, or
/// without its end.
pub(super) fn salvage(context: &Context) {
    let address = std::ptr::from_ref(context).addr();
    lock(&READERS).values_mut().filter(|it| it.context == address).for_each(Reader::salvage);
}

#[derive(Default)]
struct Reader {
    ring: usize,
    /// The address of the context whose kernels write the ring.
    context: usize,
    taken: u64,
    /// The text so far of each call of `print!`, by its first piece, and whether it is for standard error.
    unfinished: BTreeMap<u64, (Vec<u8>, bool)>,
    /// Texts that are ready to be written, in order.
    finished: Vec<(Vec<u8>, bool)>,
}

impl Reader {
    /// Takes the pieces that have come, in order, and returns how many. It stops after one round of the
    /// ring, so that a kernel that goes on printing does not keep the lock held.
    fn read(&mut self) -> u64 {
        let count =
            (self.taken + 1..=self.taken + SLOTS).take_while(|it| self.take(*it)).count() as u64;
        if count > 0 {
            self.taken += count;
            // SAFETY: the ring is alive, and only this reader writes that field.
            unsafe { AtomicU64::from_ptr(&raw mut (*self.ring()).taken) }
                .store(self.taken, Release);
            self.write();
        }
        count
    }

    fn salvage(&mut self) {
        (self.taken + 1..=self.taken + SLOTS).for_each(|number| _ = self.take(number));
        self.finished.extend(std::mem::take(&mut self.unfinished).into_values());
        self.write();
    }

    fn ring(&self) -> *mut Ring {
        std::ptr::with_exposed_provenance_mut(self.ring)
    }

    /// Takes the piece with this number, and says whether it had come.
    fn take(&mut self, number: u64) -> bool {
        let slot = Ring::slot(self.ring(), number);
        // SAFETY: the ring is alive, and a kernel leaves a slot alone from when it has written its
        // number until `taken` passes that.
        let Piece { first, len, is_last, is_error, text } = unsafe {
            let written = AtomicU64::from_ptr(&raw mut (*slot).number);
            if written.load(Acquire) != number {
                return false;
            }
            written.store(0, Release);
            (&raw const (*slot).piece).read_volatile()
        };
        let (whole, _) = self.unfinished.entry(first).or_insert((Vec::new(), is_error != 0));
        whole.extend(text.iter().take(len.into()));
        if is_last != 0 {
            self.finished.extend(self.unfinished.remove(&first));
        }
        true
    }

    /// It goes past `Stdout`'s lock, which the thread that waits for the kernel may hold.
    fn write(&mut self) {
        for run in std::mem::take(&mut self.finished).chunk_by(|a, b| a.1 == b.1) {
            let stream = if run[0].1 {
                io::stderr().as_fd().try_clone_to_owned()
            } else {
                io::stdout().as_fd().try_clone_to_owned()
            };
            let text: Vec<u8> = run.iter().flat_map(|(text, _)| text).copied().collect();
            // A closed stream must not stop the reading, for which kernels wait.
            _ = stream.and_then(|stream| File::from(stream).write_all(&text));
        }
    }
}
