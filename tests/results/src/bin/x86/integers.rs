//! The functions of SSE2 on integers, and add-with-carry.

use std::arch::x86_64::*;

use cukiln::Error;

use crate::comparison::{Comparison, exactly, low};

/// Calls a function with pieces of a number, each from one of these bits on.
macro_rules! spread {
    ($function:ident, $number:expr, $($shift:literal)*) => {
        $function($(low($number >> $shift)),*)
    };
}

/// The carry and the sum.
macro_rules! carrying {
    ($function:ident, $carry:expr, $a:ident, $b:ident) => {{
        let mut sum = 0;
        let carry = $function($carry, low($a), low($b), &mut sum);
        u128::from(carry) << 64 | u128::from(sum)
    }};
}

pub fn check(on: &mut Comparison) -> Result<(), Error> {
    compare!(on, exactly, unary:
        _mm_cvtsi128_si32, _mm_cvtsi128_si64, _mm_cvtsi128_si64x, _mm_cvtsi32_si128,
        _mm_cvtsi64_si128, _mm_cvtsi64x_si128, _mm_move_epi64, _mm_movemask_epi8, _mm_set1_epi16,
        _mm_set1_epi32, _mm_set1_epi64x, _mm_set1_epi8,
    );
    compare!(on, exactly, binary:
        _mm_add_epi16, _mm_add_epi32, _mm_add_epi64, _mm_add_epi8, _mm_adds_epi16, _mm_adds_epi8,
        _mm_adds_epu16, _mm_adds_epu8, _mm_and_si128, _mm_andnot_si128, _mm_avg_epu16, _mm_avg_epu8,
        _mm_cmpeq_epi16, _mm_cmpeq_epi32, _mm_cmpeq_epi8, _mm_cmpgt_epi16, _mm_cmpgt_epi32,
        _mm_cmpgt_epi8, _mm_cmplt_epi16, _mm_cmplt_epi32, _mm_cmplt_epi8,
    );
    compare!(on, exactly, binary:
        _mm_madd_epi16, _mm_max_epi16, _mm_max_epu8, _mm_min_epi16, _mm_min_epu8, _mm_mul_epu32,
        _mm_mulhi_epi16, _mm_mulhi_epu16, _mm_mullo_epi16, _mm_or_si128, _mm_packs_epi16,
        _mm_packs_epi32, _mm_packus_epi16, _mm_sad_epu8, _mm_set_epi64x, _mm_sll_epi16,
        _mm_sll_epi32, _mm_sll_epi64, _mm_sra_epi16, _mm_sra_epi32, _mm_srl_epi16,
    );
    compare!(on, exactly, binary:
        _mm_srl_epi32, _mm_srl_epi64, _mm_sub_epi16, _mm_sub_epi32, _mm_sub_epi64, _mm_sub_epi8,
        _mm_subs_epi16, _mm_subs_epi8, _mm_subs_epu16, _mm_subs_epu8, _mm_unpackhi_epi16,
        _mm_unpackhi_epi32, _mm_unpackhi_epi64, _mm_unpackhi_epi8, _mm_unpacklo_epi16,
        _mm_unpacklo_epi32, _mm_unpacklo_epi64, _mm_unpacklo_epi8, _mm_xor_si128,
    );
    compare!(on, exactly, unary:
        _mm_slli_epi16::<3>, _mm_slli_epi16::<16>, _mm_slli_epi32::<3>, _mm_slli_epi32::<32>,
        _mm_slli_epi64::<3>, _mm_slli_epi64::<64>, _mm_srli_epi16::<3>, _mm_srli_epi16::<16>,
        _mm_srli_epi32::<3>, _mm_srli_epi32::<32>, _mm_srli_epi64::<3>, _mm_srli_epi64::<64>,
        _mm_srai_epi16::<3>, _mm_srai_epi16::<16>, _mm_srai_epi32::<3>, _mm_srai_epi32::<32>,
    );
    compare!(on, exactly, unary:
        _mm_slli_si128::<3>, _mm_slli_si128::<16>, _mm_srli_si128::<3>, _mm_srli_si128::<16>,
        _mm_bslli_si128::<3>, _mm_bslli_si128::<16>, _mm_bsrli_si128::<3>, _mm_bsrli_si128::<16>,
        _mm_shuffle_epi32::<0b01_11_00_10>, _mm_shufflehi_epi16::<0b01_11_00_10>,
        _mm_shufflelo_epi16::<0b01_11_00_10>, _mm_extract_epi16::<5>,
    );
    compare!(
        on,
        exactly,
        |a, b| _mm_insert_epi16::<5>(low(a), low(b)),
        _mm_and_si128(_mm_undefined_si128(), _mm_setzero_si128()),
        spread!(_mm_set_epi32, a, 0 32 64 96),
        spread!(_mm_setr_epi32, a, 96 32 64 0),
        spread!(_mm_set_epi16, a, 0 16 32 48 64 80 96 112),
        spread!(_mm_setr_epi16, a, 1 15 30 45 60 75 90 105),
        spread!(_mm_set_epi8, a, 0 8 16 24 32 40 48 56 64 72 80 88 96 104 112 120),
        spread!(_mm_setr_epi8, a, 1 7 14 21 28 35 42 49 56 63 70 77 84 91 98 105),
    );
    // A byte of `b` as the carry is zero, one or more than one.
    compare!(
        on,
        exactly,
        |a, b| carrying!(_addcarry_u32, 0, a, b),
        carrying!(_addcarry_u32, 1, a, b),
        carrying!(_addcarry_u32, low(b >> 64), a, b),
        carrying!(_addcarry_u64, 0, a, b),
        carrying!(_addcarry_u64, 1, a, b),
        carrying!(_addcarry_u64, low(b >> 64), a, b),
        carrying!(_subborrow_u32, 0, a, b),
        carrying!(_subborrow_u32, 1, a, b),
        carrying!(_subborrow_u32, low(b >> 64), a, b),
        carrying!(_subborrow_u64, 0, a, b),
        carrying!(_subborrow_u64, 1, a, b),
        carrying!(_subborrow_u64, low(b >> 64), a, b),
    );
    if is_x86_feature_detected!("adx") {
        compare!(
            on,
            exactly,
            |a, b| carrying!(_addcarryx_u32, low(b >> 64), a, b),
            carrying!(_addcarryx_u64, low(b >> 64), a, b),
        );
    }
    Ok(())
}
