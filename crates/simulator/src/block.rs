//! Runs the threads of each block as coroutines, and answers what the models ask.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ops::Range;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::error::Error;

/// Unoptimised frames are far larger than a GPU's. Pages are mapped only as they are touched.
const STACK_BYTES: usize = 8 << 20;
const WARP: usize = 32;

pub(crate) type Entry = unsafe extern "C" fn(*const *const u8);

/// What each lane of a warp gave to one operation.
type Lanes = [u32; WARP];

/// Why a thread has stopped.
enum Stop {
    Barrier,
    Warp { mask: u32, value: u32 },
    Trap,
    Unmodelled(String),
}

/// `%simulator.hooks` in the models.
#[repr(C)]
pub(crate) struct Hooks {
    register: extern "C" fn(u32) -> u32,
    barrier: extern "C" fn(),
    exchange: extern "C" fn(u32, u32, &mut Lanes),
    is_local: extern "C" fn(usize) -> bool,
    trap: extern "C" fn(),
    unmodelled: unsafe extern "C" fn(*const c_char),
}

pub(crate) const HOOKS: Hooks = Hooks { register, barrier, exchange, is_local, trap, unmodelled };

struct Thread<'a> {
    /// `tid`, `ntid`, `ctaid` and `nctaid`, along each axis.
    registers: [[u32; 3]; 4],
    stack: Range<usize>,
    yielder: &'a Yielder<Lanes, Stop>,
}

thread_local! {
    /// The `Thread` whose coroutine runs, or ran last.
    static CURRENT: Cell<*const ()> = const { Cell::new(std::ptr::null()) };
}

fn with_thread<R>(action: impl FnOnce(&Thread<'_>) -> R) -> R {
    // SAFETY: only simulated code calls the hooks, and its `Thread` is then on the running stack.
    action(unsafe { &*CURRENT.get().cast() })
}

fn stop(why: Stop) -> Lanes {
    let this = CURRENT.get();
    let lanes = with_thread(|thread| thread.yielder.suspend(why));
    CURRENT.set(this);
    lanes
}

extern "C" fn register(number: u32) -> u32 {
    with_thread(|thread| thread.registers.as_flattened()[number as usize])
}

extern "C" fn barrier() {
    stop(Stop::Barrier);
}

extern "C" fn exchange(mask: u32, value: u32, lanes: &mut Lanes) {
    *lanes = stop(Stop::Warp { mask, value });
}

extern "C" fn is_local(address: usize) -> bool {
    with_thread(|thread| thread.stack.contains(&address))
}

extern "C" fn trap() {
    stop(Stop::Trap);
}

unsafe extern "C" fn unmodelled(name: *const c_char) {
    // SAFETY: `rewrite` passes a C string.
    stop(Stop::Unmodelled(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned()));
}

/// Simulated frames cannot unwind, so a thread that is not to go on is forgotten.
struct Fiber(Option<Coroutine<Lanes, Stop, (), DefaultStack>>);

impl Fiber {
    fn take_stack(&mut self) -> Option<DefaultStack> {
        let mut coroutine = self.0.take()?;
        // SAFETY: its frames are those of device code and of the hooks, and none needs dropping.
        unsafe { coroutine.force_reset() };
        Some(coroutine.into_stack())
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        self.take_stack();
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub(crate) entry: Entry,
    pub(crate) parameters: *const *const u8,
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
}

/// Every index of a grid or a block, x first.
fn indices([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

impl Launch {
    /// Returns how many threads trapped.
    ///
    /// # Safety
    ///
    /// The entry must be safe to run on the parameters.
    pub(crate) unsafe fn run(self) -> Result<usize, Error> {
        let stacks = indices(self.block).map(|_| DefaultStack::new(STACK_BYTES));
        let (mut stacks, mut traps) = (stacks.collect::<Result<Vec<_>, _>>()?, 0);
        for block_index in indices(self.grid) {
            let start = |(stack, index): (DefaultStack, _)| {
                let registers = [index, self.block, block_index, self.grid];
                let range = stack.limit().get()..stack.base().get();
                Fiber(Some(Coroutine::with_stack(stack, move |yielder, _| {
                    let thread = Thread { registers, stack: range, yielder };
                    CURRENT.set(std::ptr::from_ref(&thread).cast());
                    // SAFETY: the caller vouches for the entry and the parameters.
                    unsafe { (self.entry)(self.parameters) }
                })))
            };
            let mut fibers: Vec<_> = stacks.drain(..).zip(indices(self.block)).map(start).collect();
            traps += run_block(&mut fibers)?;
            stacks.extend(fibers.iter_mut().filter_map(Fiber::take_stack));
        }
        Ok(traps)
    }
}

fn run_block(fibers: &mut [Fiber]) -> Result<usize, Error> {
    // `None` for a thread that has ended.
    let mut waits: Vec<Option<Stop>> = fibers.iter().map(|_| Some(Stop::Barrier)).collect();
    let mut traps = 0;
    while waits.iter().any(Option::is_some) {
        for (rank, lanes) in released(&waits).ok_or(Error::Diverged)? {
            let coroutine = fibers[rank].0.as_mut().expect("a waiting thread has its stack");
            waits[rank] = match coroutine.resume(lanes) {
                CoroutineResult::Return(()) => None,
                CoroutineResult::Yield(Stop::Trap) => {
                    traps += 1;
                    None
                }
                CoroutineResult::Yield(Stop::Unmodelled(name)) => {
                    return Err(Error::Unmodelled(name));
                }
                CoroutineResult::Yield(wait) => Some(wait),
            };
        }
    }
    Ok(traps)
}

/// The threads that may go on, each with what its warp gave.
fn released(waits: &[Option<Stop>]) -> Option<Vec<(usize, Lanes)>> {
    let all_at_barrier = waits.iter().flatten().all(|wait| matches!(wait, Stop::Barrier));
    let release = |(rank, wait): (usize, &Option<Stop>)| {
        let mut lanes = Lanes::default();
        let Stop::Warp { mask, .. } = wait.as_ref()? else {
            return all_at_barrier.then_some((rank, lanes));
        };
        let warp = waits[rank / WARP * WARP..].iter().take(WARP).enumerate();
        for (lane, other) in warp.filter(|(lane, _)| mask >> lane & 1 == 1) {
            match other {
                Some(Stop::Warp { mask: theirs, value }) if theirs == mask => lanes[lane] = *value,
                Some(_) => return None,
                None => {}
            }
        }
        Some((rank, lanes))
    };
    Some(waits.iter().enumerate().filter_map(release).collect::<Vec<_>>())
        .filter(|it| !it.is_empty())
}
