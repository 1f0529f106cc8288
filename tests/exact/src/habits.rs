//! What crates do that have never heard of a GPU.

use std::arch::x86_64::{_mm_crc32_u32, _rdrand32_step};
use std::sync::atomic::{AtomicUsize, Ordering};

/// What no kernel can call.
pub fn needs_host() -> u32 {
    std::process::id()
}

/// A hasher that probes the CPU once, and keeps the answer.
pub struct Hasher {
    is_fast: bool,
}

impl Hasher {
    /// With the best code for this CPU.
    #[inline(never)]
    pub fn detect() -> Box<Self> {
        std::hint::black_box(Box::new(Self { is_fast: is_x86_feature_detected!("sse4.2") }))
    }

    /// Either hash of `x`.
    #[inline(never)]
    pub fn hash(&self, x: u32) -> u32 {
        // SAFETY: the probe found the feature.
        if self.is_fast { unsafe { _mm_crc32_u32(0, x) } } else { !x }
    }
}

/// It has no other path, though its crate probes.
///
/// # Safety
///
/// The CPU must have `rdrand`.
pub unsafe fn random() -> u32 {
    let mut number = 0;
    // SAFETY: the same contract.
    unsafe { _rdrand32_step(&mut number) };
    number
}

/// Where log records go.
pub trait Logger: Sync {
    /// Takes one.
    fn log(&self, record: std::fmt::Arguments<'_>);
}

impl Logger for () {
    fn log(&self, _: std::fmt::Arguments<'_>) {}
}

/// The installed logger.
pub static mut LOGGER: &dyn Logger = &();
/// The highest level that is logged.
pub static LEVEL: AtomicUsize = AtomicUsize::new(0);

/// That level.
pub fn level() -> usize {
    LEVEL.load(Ordering::Relaxed)
}

/// Hands a record to the logger.
pub fn log(record: std::fmt::Arguments<'_>) {
    // SAFETY: nothing installs a logger.
    unsafe { LOGGER }.log(record);
}

/// A setting of the crate that has the logger.
pub static SCALE: AtomicUsize = AtomicUsize::new(3);

fn scale() -> usize {
    SCALE.load(Ordering::Relaxed)
}

/// It may log, but what it reads is no level.
pub fn scaled(x: usize) -> usize {
    let factor = scale();
    if factor == 0 {
        log(format_args!("no scale"));
    }
    x * factor
}

/// A loop is no fast path either.
pub fn rotate_all(values: &mut [u32]) {
    for value in values {
        // SAFETY: it changes only its operand and the flags.
        unsafe { std::arch::asm!("rol {0:e}, 3", inout(reg) * value) };
    }
}
