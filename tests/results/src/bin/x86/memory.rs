//! The loads, stores, fences and hints of SSE and SSE2.

use std::arch::x86_64::*;
use std::hint::black_box;

use cukiln::Error;

use crate::comparison::{Comparison, exactly, low};

macro_rules! compare_loads {
    ($on:ident, $($load:ident),* $(,)?) => {
        compare!($on, exactly, |a, _b| $($load(black_box(&raw const a).cast())),*)
    };
}

/// Each stores some of `b` over `a`.
macro_rules! compare_stores {
    ($on:ident, $($store:ident),* $(,)?) => {
        compare!($on, exactly, |a, b| $(after(a, |to| $store(to.cast(), low(b)))),*)
    };
}

/// What memory holds after a store.
fn after(mut memory: u128, store: impl Fn(*mut u8)) -> u128 {
    store(black_box(&raw mut memory).cast());
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_sfence() };
    memory
}

/// Accesses memory from its second byte on, which is not aligned.
fn straddling<T>(mut memory: [u128; 2], access: impl Fn(*mut u8) -> T) -> T {
    access(black_box(memory.as_mut_ptr()).cast::<u8>().wrapping_add(1))
}

#[rustfmt::skip]
#[expect(deprecated, reason = "crates still read MXCSR")]
pub fn check(on: &mut Comparison) -> Result<(), Error> {
    compare_loads!(on,
        _mm_load1_pd, _mm_load1_ps, _mm_load_pd, _mm_load_pd1, _mm_load_ps, _mm_load_ps1,
        _mm_load_sd, _mm_load_si128, _mm_load_ss, _mm_loadl_epi64, _mm_loadr_pd, _mm_loadr_ps,
        _mm_loadu_pd, _mm_loadu_ps, _mm_loadu_si128, _mm_loadu_si16, _mm_loadu_si32, _mm_loadu_si64,
    );
    compare_stores!(on,
        _mm_store1_pd, _mm_store1_ps, _mm_store_pd, _mm_store_pd1, _mm_store_ps, _mm_store_ps1,
        _mm_store_sd, _mm_store_si128, _mm_store_ss, _mm_storeh_pd, _mm_storel_epi64, _mm_storel_pd,
        _mm_storer_pd, _mm_storer_ps, _mm_storeu_pd, _mm_storeu_ps, _mm_storeu_si128,
        _mm_storeu_si16, _mm_storeu_si32, _mm_storeu_si64, _mm_stream_pd, _mm_stream_ps,
        _mm_stream_si128, _mm_stream_si32, _mm_stream_si64,
    );
    compare!(on, exactly, |a, b|
        _mm_loadh_pd(low(a), (&raw const b).cast()),
        _mm_loadl_pd(low(a), (&raw const b).cast()),
        straddling([a, b], |from| _mm_loadu_ps(from.cast())),
        straddling([a, b], |from| _mm_loadu_si128(from.cast())),
        // Floats that an instruction has just set, which are then stored in bytes.
        straddling([a, a], |to| {
            _mm_storeu_ps(to.cast(), _mm_cvtepi32_ps(low(b)));
            to.sub(1).cast::<u128>().read()
        }),
        straddling([a, a], |to| {
            _mm_storeu_pd(to.cast(), _mm_cvtepi32_pd(low(b)));
            to.sub(1).cast::<u128>().read()
        }),
        after(a, |to| _mm_storeu_si16(to, _mm_castps_si128(_mm_cvtepi32_ps(low(b >> 1))))),
        after(!a, |to| _mm_maskmoveu_si128(low(a), low(b), to.cast())),
        after(a, |address| {
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
            _mm_prefetch::<_MM_HINT_NTA>(std::ptr::null());
            _mm_clflush(address);
            _mm_pause();
            _mm_lfence();
            _mm_mfence();
        }),
        // The low six bits record exceptions, which a GPU does not.
        _mm_getcsr() >> 6,
        [_MM_GET_EXCEPTION_MASK(), _MM_GET_FLUSH_ZERO_MODE(), _MM_GET_ROUNDING_MODE()],
    );
    Ok(())
}
