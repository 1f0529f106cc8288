//! The running thread, as the intrinsics see it.

use std::cell::{Cell, RefCell, RefMut};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, MutexGuard};

use corosensei::Yielder;
use cukiln_formats::descriptor::LaunchAttributes;

use super::block::Block;
use super::copies::AsyncCopies;
use super::hardware::clocks::Actor;
use super::hardware::gatherings::Place;
use super::hardware::history::Line;
use super::hardware::uses::{ThreadId, warp_of};
use super::hardware::{Event, Hardware};
use super::races::{Borrows, Element, Fault, Observer};
use super::statics::{Globals, Shared};
use super::team::Team;
use crate::lock::lock;
use crate::{Error, ErrorKind};

/// What one lane passes to a warp operation. The largest is an `ldmatrix` row of eight elements.
pub(super) type Values = [u64; 8];

/// The one warp operation that orders memory.
pub(crate) const WARP_BARRIER: &str = "warp::sync_mask";

/// A meeting's purpose and memory, which all threads must agree on; `None` for a plain barrier.
pub(super) type Meeting = Option<(u64, usize)>;

/// Why a thread has stopped.
pub(super) enum Wait {
    Barrier(&'static Location<'static>, Meeting),
    Warp {
        operation: &'static str,
        mask: u32,
        values: Values,
    },
    Event(Event, Line),
    /// The launch has failed, and the thread is never resumed.
    Failed(Error),
}

/// What the lanes of a warp gave to one operation.
#[derive(Clone)]
pub(crate) struct Lanes(pub(super) Arc<[Option<Values>; 32]>);

impl Lanes {
    pub(crate) fn of(&self, lane: u32) -> Option<&Values> {
        self.0[lane as usize].as_ref()
    }

    pub(crate) fn of_whole_warp(&self, lane: u32) -> &Values {
        self.of(lane).expect("all 32 lanes of a warp must take part in a matrix operation")
    }

    pub(crate) fn first_values(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flatten().map(|values| values[0])
    }

    /// The mask of the lanes whose first value is `value`.
    pub(crate) fn holding(&self, value: u64) -> u32 {
        let holds = |lane: &u32| self.of(*lane).is_some_and(|values| values[0] == value);
        (0..32).filter(holds).map(|lane| 1 << lane).sum()
    }
}

pub(crate) struct Thread<'a> {
    team: &'a Team,
    /// The index of its block in the team.
    member: usize,
    block: &'a Block,
    rank: u32,
    /// The round of the cluster's barrier in which it has arrived and not yet waited.
    pub(super) cluster_round: Cell<Option<u64>>,
    /// How many groups of `wgmma` it has committed, and waited for.
    pub(super) product_groups: Cell<(u32, u32)>,
    pub(super) registers: Cell<Option<u32>>,
    yielder: &'a Yielder<Option<Lanes>, Wait>,
    copies: RefCell<AsyncCopies>,
    borrows: RefCell<Borrows>,
    /// Set while it waits, and so also while the executor unwinds it from there.
    is_waiting: Cell<bool>,
}

thread_local! {
    /// The `Thread` whose coroutine is running, or null.
    static CURRENT: Cell<*const ()> = const { Cell::new(std::ptr::null()) };
}

/// A thread may wait on one worker and go on with another. These are never inlined, so that the
/// compiler cannot keep the variable's address across a wait.
#[inline(never)]
fn current() -> *const () {
    CURRENT.get()
}

#[inline(never)]
fn set_current(thread: *const ()) {
    CURRENT.set(thread);
}

/// A frame that tells a debugger whose stack this is. `cukiln debug` knows its name and its arguments'.
#[inline(never)]
fn run_at(block: [u32; 3], thread: [u32; 3], kernel: &dyn Fn()) {
    kernel();
    std::hint::black_box((&block, &thread));
}

/// Makes a thread the current one until it returns, unwinds or waits.
struct Running;

impl Running {
    fn new(thread: &Thread<'_>) -> Self {
        set_current(std::ptr::from_ref(thread).cast());
        Self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        set_current(std::ptr::null());
    }
}

/// Makes a thread the current one again when it is dropped.
struct Resumed(*const ());

impl Drop for Resumed {
    fn drop(&mut self) {
        set_current(self.0);
    }
}

impl<'a> Thread<'a> {
    /// Runs `kernel` as one of the team's threads.
    pub(super) fn run(
        team: &'a Team,
        (member, rank): ThreadId,
        yielder: &'a Yielder<Option<Lanes>, Wait>,
        kernel: &dyn Fn(),
    ) {
        let thread = Self {
            team,
            member,
            block: &team.blocks[member],
            rank,
            cluster_round: Cell::new(None),
            product_groups: Cell::default(),
            registers: Cell::new(team.launch().registers()),
            yielder,
            copies: RefCell::default(),
            borrows: RefCell::default(),
            is_waiting: Cell::new(false),
        };
        let _running = Running::new(&thread);
        let index = team.launch().config.thread_index(rank);
        run_at(thread.block.index, index, kernel);
        thread.observe(Borrows::close_all);
        thread.leave().unwrap_or_else(|problem| thread.fail(thread.block.failure(&problem)));
    }

    fn leave(&self) -> Result<(), String> {
        let mut hardware = self.hardware();
        hardware.uses.clocks.pass(self.warp(), Actor::Gathering(self.cluster_barrier()));
        hardware.gatherings.leave(self.cluster_barrier(), self.cluster_round.get());
        let returns = hardware.returns.entry(self.member).or_default();
        *returns += 1;
        if *returns < self.block_threads() {
            return Ok(());
        }
        hardware.end_block(self.member, self.block_threads().div_ceil(32))?;
        if self.cluster_size() > 1 {
            // Another block may still hold a pointer from `map_shared`.
            self.block.poison_shared();
        }
        Ok(())
    }

    /// No thread may wait while it holds this.
    pub(super) fn hardware(&self) -> MutexGuard<'_, Hardware> {
        lock(&self.team.hardware)
    }

    /// Fails the launch if `step` finds fault with what the kernel does at `line`.
    pub(super) fn on_hardware<R>(
        &self,
        line: Line,
        step: impl FnOnce(&mut Hardware) -> Result<R, String>,
    ) -> R {
        let outcome = step(&mut self.hardware());
        outcome.unwrap_or_else(|problem| self.fail_at(line, &problem))
    }

    pub(super) fn fail_at(&self, line: Line, problem: &str) -> ! {
        self.fail(self.block.failure(&format!("thread {:?} at {line}: {problem}", self.index())))
    }

    pub(super) fn wait_for(&self, event: Event, line: Line) {
        let has_happened = self.hardware().has_happened(event);
        if !has_happened {
            self.wait(Wait::Event(event, line));
        }
    }

    pub(super) fn require_shared(&self, range: Range<usize>, line: Line) {
        if !self.block.has_shared(range) {
            self.fail_at(
                line,
                "this is not within its block's shared memory; check the launch's shared_mem_bytes",
            );
        }
    }

    /// Where the cluster's block of this rank has what this block has at `address`.
    pub(crate) fn map_shared(&self, address: usize, block_rank: u32, line: Line) -> usize {
        self.on_hardware(line, |hardware| {
            let other = self.team.cluster_of(self.member).nth(block_rank as usize).ok_or_else(|| {
                format!("there is no block {block_rank} in a cluster of {}", self.cluster_size())
            })?;
            if hardware.returns.get(&other) == Some(&self.block_threads()) {
                return Err(format!(
                    "block {block_rank} of the cluster has ended, and its shared memory is gone; keep it with cluster::sync"
                ));
            }
            let mapped = self.block.map_to(&self.team.blocks[other], address);
            mapped.ok_or_else(|| "the address is not in its block's shared memory".to_owned())
        })
    }

    pub(super) fn id(&self) -> ThreadId {
        (self.member, self.rank)
    }

    pub(super) fn warp(&self) -> Actor {
        warp_of(self.id())
    }

    pub(super) fn cluster_barrier(&self) -> Place {
        Place::Cluster(self.team.cluster_of(self.member).start)
    }

    pub(super) fn block_threads(&self) -> u32 {
        self.block.launch.config.block_threads()
    }

    pub(crate) fn attributes(&self) -> LaunchAttributes {
        self.block.launch.attributes
    }

    pub(crate) fn cluster_size(&self) -> u32 {
        self.block.launch.cluster_size() as u32
    }

    /// Its block's index in the cluster, with x varying fastest.
    pub(crate) fn block_rank(&self) -> u32 {
        self.member as u32 % self.cluster_size()
    }

    /// Whether other blocks must run while its own does.
    pub(crate) fn has_teammates(&self) -> bool {
        self.team.blocks.len() > 1
    }

    fn wait(&self, reason: Wait) -> Option<Lanes> {
        self.observe(Borrows::pause);
        let lanes = self.suspend(reason);
        self.borrows.borrow_mut().resume();
        lanes
    }

    fn suspend(&self, reason: Wait) -> Option<Lanes> {
        set_current(std::ptr::null());
        // When a launch fails, this unwinds, and the kernel's destructors may call the library.
        let _resumed = Resumed(std::ptr::from_ref(self).cast());
        self.is_waiting.set(true);
        let lanes = self.yielder.suspend(reason);
        self.is_waiting.set(false);
        lanes
    }

    fn fail(&self, error: Error) -> ! {
        self.suspend(Wait::Failed(error));
        unreachable!("a thread that failed is not resumed")
    }

    /// Takes a step of the search for races, and fails the launch if that finds one.
    fn observe(&self, step: impl FnOnce(&mut Borrows, Observer<'_>) -> Result<(), Fault>) {
        let Block { launch, races, number, .. } = self.block;
        if !launch.settings.finds_races || std::thread::panicking() {
            return;
        }
        let observer = Observer {
            launch: &launch.races,
            block: races,
            block_number: *number,
            rank: self.rank,
        };
        let outcome = step(&mut self.borrows.borrow_mut(), observer);
        if let Err(fault) = outcome {
            self.fail(launch.failure(&fault.describe(&launch.config)));
        }
    }

    /// Its linear index in the block, with x varying fastest.
    pub(crate) fn rank(&self) -> u32 {
        self.rank
    }

    pub(crate) fn index(&self) -> [u32; 3] {
        self.block.launch.config.thread_index(self.rank)
    }

    pub(crate) fn block_index(&self) -> [u32; 3] {
        self.block.index
    }

    pub(crate) fn block_dim(&self) -> [u32; 3] {
        self.block.launch.config.block_dim.into()
    }

    pub(crate) fn grid_dim(&self) -> [u32; 3] {
        self.block.launch.config.grid_dim.into()
    }

    pub(crate) fn dynamic_shared(&self) -> *mut u8 {
        self.block.dynamic_shared.as_ptr()
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.block.shared
    }

    pub(crate) fn globals(&self) -> &Globals {
        &self.block.launch.globals
    }

    pub(crate) fn copies(&self) -> RefMut<'_, AsyncCopies> {
        self.copies.borrow_mut()
    }
}

pub(super) fn is_in_kernel() -> bool {
    !current().is_null()
}

pub(crate) fn with_thread<R>(action: impl FnOnce(&Thread<'_>) -> R) -> R {
    // SAFETY: a pointer that is not null is to the `Thread` on the stack of the running coroutine.
    let thread = unsafe { current().cast::<Thread<'_>>().as_ref() };
    let thread =
        thread.expect("this works only inside a kernel; start one through its module's `load`");
    if thread.block.launch.is_abandoned.load(Relaxed) && !std::thread::panicking() {
        thread.fail(thread.block.failure("the launch was abandoned"));
    }
    action(thread)
}

pub(crate) fn block_barrier(location: &'static Location<'static>, meeting: Meeting) {
    with_thread(|thread| thread.wait(Wait::Barrier(location, meeting)));
}

/// Runs `action`. If that panics, the launch fails at once, as on a GPU: the kernel cannot catch it.
pub(crate) fn fail_on_panic<R>(action: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|payload| {
        // SAFETY: as in `with_thread`, which would stop a thread that is being unwound again.
        let thread = unsafe { current().cast::<Thread<'_>>().as_ref() };
        match thread.filter(|thread| !thread.is_waiting.get()) {
            Some(thread) => thread.fail(thread.block.panic(thread.rank, &*payload)),
            None => resume_unwind(payload),
        }
    })
}

/// Notes that the running thread makes a shared reference to an element of shared memory.
pub(crate) fn borrow(element: Element, location: &'static Location<'static>) {
    if element.is_watched() {
        with_thread(|thread| {
            thread.observe(|borrows, observer| {
                borrows.close(observer, element.array)?;
                observer.read(element, location)
            });
        });
    }
}

/// Notes that the running thread makes a mutable reference.
pub(crate) fn borrow_mut(element: Element, location: &'static Location<'static>) {
    if element.is_watched() {
        with_thread(|thread| {
            thread.observe(|borrows, observer| {
                borrows.close(observer, element.array).inspect(|()| borrows.open(element, location))
            });
        });
    }
}

/// Notes that the running thread takes the address of a buffer.
pub(crate) fn take_address<T>(start: *mut T) {
    with_thread(|thread| {
        thread.observe(|borrows, observer| borrows.take_address(observer, start.addr()))
    });
}

/// A fence of any scope. Host code may call it too.
pub(crate) fn fence() {
    if is_in_kernel() {
        with_thread(|thread| {
            thread.observe(|borrows, observer| {
                borrows.close_all(observer)?;
                observer.block.publish(observer.launch, observer.block_number);
                Ok(())
            });
        });
    }
    std::sync::atomic::fence(SeqCst);
}

/// Waits for the lanes in `mask`, and returns what each of them gave.
pub(crate) fn warp_exchange(operation: &'static str, mask: u32, given: &[u64]) -> Lanes {
    let mut values = Values::default();
    values[..given.len()].copy_from_slice(given);
    with_thread(|thread| {
        let lane = thread.rank % 32;
        assert!(
            mask >> lane & 1 == 1,
            "lane {lane} called {operation} with mask {mask:#x}, which lacks it"
        );
        thread.wait(Wait::Warp { operation, mask, values }).expect("a warp operation has a result")
    })
}

pub(crate) fn require_launch_dims(dims: u32) {
    with_thread(|thread| {
        let launch = &thread.block.launch;
        launch.config.check(&launch.name, None, dims).unwrap_or_else(|error| thread.fail(error));
    });
}

pub(crate) fn unsupported(what: &str) -> ! {
    with_thread(|thread| {
        let name = &thread.block.launch.name;
        let message = format!("the CPU executor cannot run kernel `{name}`: it reaches {what}");
        thread.fail(Error::new(ErrorKind::Unsupported, message))
    })
}

/// Whether a kernel is running, and on a GPU `address` would be neither shared nor local.
pub(crate) fn is_global_memory(address: usize) -> bool {
    is_in_kernel()
        && with_thread(|thread| {
            // The `Thread` lies on the coroutine's stack, above all of the kernel's frames.
            let stack = std::ptr::from_ref(&address).addr()..std::ptr::from_ref(thread).addr();
            let is_shared =
                thread.shared().contains(address) || thread.block.dynamic_shared.contains(address);
            thread.globals().contains(address) || !(stack.contains(&address) || is_shared)
        })
}
