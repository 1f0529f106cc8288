//! A cache of a CPU probe costs nothing. A static that is shared with the host is refused, however much it
//! looks like a cache, a lazy constant or a log level.
// FAIL:
// COUNT: 10 error: kernel

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{LazyLock, OnceLock};

use cukiln::prelude::*;

static HAS_RUN: AtomicU32 = AtomicU32::new(0);
static MODE: AtomicU32 = AtomicU32::new(5);
static MIXED: AtomicU32 = AtomicU32::new(0);
static FILLED_BY_HOST: AtomicU32 = AtomicU32::new(0);
pub static SETTING: OnceLock<u32> = OnceLock::new();
pub static BOTH: (OnceLock<u32>, fn()) = (OnceLock::new(), || {});
pub static COUNTER: LazyLock<AtomicU32> = LazyLock::new(|| AtomicU32::new(1));
static LEVEL: AtomicUsize = AtomicUsize::new(0);
pub static mut LOGGER: &dyn Fn() = &|| {};

fn probe() -> u32 {
    is_x86_feature_detected!("avx2").into()
}

fn level() -> usize {
    LEVEL.load(Relaxed)
}

pub fn fill() {
    FILLED_BY_HOST.store(probe(), Relaxed);
    LEVEL.store(1, Relaxed);
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: flag_beside_a_probe
    // HAS: mutable host static `host_statics::HAS_RUN`
    #[kernel]
    pub fn flag_beside_a_probe(out: &[AtomicU32]) {
        out[0].store(probe() + HAS_RUN.load(Relaxed), Relaxed);
        HAS_RUN.store(1, Relaxed);
    }

    // KERNEL: more_than_a_probe
    // HAS: mutable host static `host_statics::MIXED`
    #[kernel]
    pub fn more_than_a_probe(x: u32) {
        MIXED.store(probe() + x, Relaxed);
    }

    // KERNEL: seldom_stored
    // HAS: mutable host static `host_statics::MODE`
    #[kernel]
    pub fn seldom_stored(out: &[AtomicU32]) {
        if out.len() == 99 {
            MODE.store(probe(), Relaxed);
        }
        out[0].store(MODE.load(Relaxed), Relaxed);
    }

    // KERNEL: once_beside_a_function
    // HAS: mutable host static `host_statics::BOTH`
    #[kernel]
    pub fn once_beside_a_function(out: &[AtomicU32]) {
        out[0].store(*BOTH.0.get_or_init(|| 7), Relaxed);
    }

    // KERNEL: more_than_cpuid
    // HAS: uses x86 assembly
    #[kernel]
    pub fn more_than_cpuid(mut x: u32) {
        // SAFETY: it never runs.
        unsafe { std::arch::asm!("xor {x:e}, 7", "cpuid", x = inout(reg) x, out("eax") _, out("ecx") _, out("edx") _) };
        assert_ne!(x, 0);
    }

    // KERNEL: only_the_host_probes
    // HAS: mutable host static `host_statics::FILLED_BY_HOST`
    #[kernel]
    pub fn only_the_host_probes(out: &[AtomicU32]) {
        out[0].store(FILLED_BY_HOST.load(Relaxed), Relaxed);
    }

    // KERNEL: setting
    // HAS: mutable host static `host_statics::SETTING`
    #[kernel]
    pub fn setting(out: &[AtomicU32]) {
        out[0].store(*SETTING.get_or_init(|| 7), Relaxed);
    }

    // KERNEL: lazy_counter
    // HAS: mutable host static `host_statics::COUNTER`
    #[kernel]
    pub fn lazy_counter(out: &[AtomicU32]) {
        out[0].store(COUNTER.load(Relaxed), Relaxed);
    }

    // KERNEL: own_level
    // HAS: mutable host static `host_statics::LEVEL`
    // HAS: mutable host static `host_statics::LOGGER`
    #[kernel]
    pub fn own_level() {
        if level() > 0 {
            // SAFETY: it never runs.
            unsafe { LOGGER() };
        }
    }
}
