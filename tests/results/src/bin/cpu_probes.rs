//! The ways in which crates ask the CPU for features and keep the answer. A kernel finds none, and takes
//! the portable path.

use std::arch::x86_64::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU8};
use std::sync::{LazyLock, OnceLock};

use cukiln::prelude::*;

/// Whether the processor has SSE4.2, as every host that runs these tests does.
fn ask() -> bool {
    #[inline(never)]
    fn leaf(number: u32) -> CpuidResult {
        __cpuid(number)
    }
    leaf(1).ecx & 1 << 20 != 0
}

fn in_an_atomic() -> bool {
    static CACHE: AtomicU8 = AtomicU8::new(u8::MAX);
    #[cold]
    fn fill() -> u8 {
        let answer = ask().into();
        CACHE.store(answer, Relaxed);
        answer
    }
    match CACHE.load(Relaxed) {
        u8::MAX => fill() == 1,
        known => known == 1,
    }
}

#[target_feature(enable = "sse4.2")]
fn fast(x: u32) -> u32 {
    _mm_crc32_u32(0, x) | 1
}

fn portable(x: u32) -> u32 {
    /// It has the name of a probe that rustc has answered, and is none.
    mod settings {
        pub fn init_get() -> bool {
            true
        }
    }
    if settings::init_get() { x * 2 } else { 0 }
}

/// The first call picks a function, and stores it for the later ones.
fn through_a_pointer(x: u32) -> u32 {
    type Chosen = unsafe fn(u32) -> u32;
    static CHOSEN: AtomicPtr<()> = AtomicPtr::new(choose as *mut ());
    fn choose(x: u32) -> u32 {
        let chosen: Chosen = if in_an_atomic() { fast } else { portable };
        CHOSEN.store(chosen as *mut (), Relaxed);
        // SAFETY: the processor has what the function needs.
        unsafe { chosen(x) }
    }
    // SAFETY: the static holds only such functions.
    unsafe { std::mem::transmute::<*mut (), Chosen>(CHOSEN.load(Relaxed))(x) }
}

static IN_A_ONCE_LOCK: OnceLock<bool> = OnceLock::new();
static IN_A_LAZY_LOCK: LazyLock<bool> = LazyLock::new(|| is_x86_feature_detected!("sse4.2"));
static SQUARES: LazyLock<[u32; 256]> = LazyLock::new(|| std::array::from_fn(|x| (x * x) as u32));

fn answers(x: u32) -> [u32; 5] {
    let once = *IN_A_ONCE_LOCK.get_or_init(ask);
    [
        in_an_atomic().into(),
        once.into(),
        (*IN_A_LAZY_LOCK).into(),
        through_a_pointer(x),
        SQUARES[x as usize % 256],
    ]
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn probe(mut output: DisjointSlice<[u32; 5]>) {
        output.iter_mut().for_each(|(index, out)| *out = answers(index as u32));
    }
}

fn main() -> Result<(), cukiln::Error> {
    const THREADS: u32 = 50_000;
    assert_eq!(answers(3), [1, 1, 1, through_a_pointer(3) | 1, 9]);
    let device = Device::from_env()?;
    let mut output = device.zeros(THREADS as usize)?;
    kernels::load(&device)?.probe(LaunchConfig::linear(50, 1000), &mut output)?;
    for (x, found) in (0u32..).zip(output.to_vec()?) {
        let expected =
            if device.is_gpu() { [0, 0, 0, 2 * x, (x % 256).pow(2)] } else { answers(x) };
        assert_eq!(found, expected);
    }
    Ok(())
}
