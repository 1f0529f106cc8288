//! The functions of SSE and SSE2 on floats.

use std::arch::x86_64::*;

use cukiln::Error;

use crate::comparison::{Comparison, exactly, low};

/// Whether the first `count` lanes agree by `agree`, and the others exactly.
fn lanes_agree(
    [found, wanted]: [u128; 2],
    bits: u32,
    count: u32,
    agree: impl Fn(u64, u64) -> bool,
) -> bool {
    (0..128 / bits).all(|at| {
        let [found, wanted] =
            [found, wanted].map(|it| (it >> (bits * at)) as u64 & u64::MAX >> (64 - bits));
        found == wanted || at < count && agree(found, wanted)
    })
}

/// `core::arch` writes these as Rust's own arithmetic, which leaves a NaN's sign and payload open.
fn up_to_nans<const BITS: u32, const LANES: u32>(found: u128, wanted: u128) -> bool {
    let is_nan = |bits| {
        if BITS == 32 {
            f32::from_bits(bits as u32).is_nan()
        } else {
            f64::from_bits(bits).is_nan()
        }
    };
    lanes_agree([found, wanted], BITS, LANES, |found, wanted| is_nan(found) && is_nan(wanted))
}

/// Normal results within the documented bound, and all others exactly.
fn approximately<const LANES: u32>(found: u128, wanted: u128) -> bool {
    const BOUND: f32 = 1.5 / 4096.0 + 2.0 * f32::EPSILON;
    lanes_agree([found, wanted], 32, LANES, |found, wanted| {
        let [found, wanted] = [found, wanted].map(|bits| f32::from_bits(bits as u32));
        // Where results turn to zero is left to the processor, within the same bound.
        let is_at_edge = (found * wanted == 0.0
            && found.is_sign_negative() == wanted.is_sign_negative())
            && ((found + wanted).abs() / f32::MIN_POSITIVE - 1.0).abs() <= BOUND;
        is_at_edge || found.is_normal() && (wanted / found - 1.0).abs() <= BOUND
    })
}

pub fn check(on: &mut Comparison) -> Result<(), Error> {
    compare!(on, up_to_nans::<32, 4>, binary: _mm_add_ps, _mm_div_ps, _mm_mul_ps, _mm_sub_ps);
    compare!(on, up_to_nans::<32, 4>, unary: _mm_cvtpd_ps, _mm_sqrt_ps);
    compare!(on, up_to_nans::<32, 1>, binary: _mm_add_ss, _mm_div_ss, _mm_mul_ss, _mm_sub_ss);
    compare!(on, up_to_nans::<32, 1>, unary: _mm_sqrt_ss);
    compare!(on, up_to_nans::<64, 2>, binary: _mm_add_pd, _mm_div_pd, _mm_mul_pd, _mm_sub_pd);
    compare!(on, up_to_nans::<64, 2>, unary: _mm_cvtps_pd, _mm_sqrt_pd);
    compare!(on, up_to_nans::<64, 1>, binary:
        _mm_add_sd, _mm_cvtss_sd, _mm_div_sd, _mm_mul_sd, _mm_sqrt_sd, _mm_sub_sd,
    );
    compare!(on, approximately::<4>, unary: _mm_rcp_ps, _mm_rsqrt_ps);
    compare!(on, approximately::<1>, unary: _mm_rcp_ss, _mm_rsqrt_ss);
    compare!(on, exactly, unary:
        _mm_castpd_ps, _mm_castpd_si128, _mm_castps_pd, _mm_castps_si128, _mm_castsi128_pd,
        _mm_castsi128_ps, _mm_cvt_ss2si, _mm_cvtepi32_pd, _mm_cvtepi32_ps, _mm_cvtpd_epi32,
        _mm_cvtps_epi32, _mm_cvtsd_f64, _mm_cvtsd_si32, _mm_cvtsd_si64, _mm_cvtsd_si64x,
        _mm_cvtss_f32, _mm_cvtss_si32,
    );
    compare!(on, exactly, unary:
        _mm_cvtss_si64, _mm_cvtt_ss2si, _mm_cvttpd_epi32, _mm_cvttps_epi32, _mm_cvttsd_si32,
        _mm_cvttsd_si64, _mm_cvttsd_si64x, _mm_cvttss_si32, _mm_cvttss_si64, _mm_movemask_pd,
        _mm_movemask_ps, _mm_set1_pd, _mm_set1_ps, _mm_set_pd1, _mm_set_ps1, _mm_set_sd, _mm_set_ss,
    );
    compare!(on, exactly, binary:
        _mm_and_pd, _mm_and_ps, _mm_andnot_pd, _mm_andnot_ps, _mm_cmpeq_pd, _mm_cmpeq_ps,
        _mm_cmpeq_sd, _mm_cmpeq_ss, _mm_cmpge_pd, _mm_cmpge_ps, _mm_cmpge_sd, _mm_cmpge_ss,
        _mm_cmpgt_pd, _mm_cmpgt_ps, _mm_cmpgt_sd, _mm_cmpgt_ss, _mm_cmple_pd, _mm_cmple_ps,
        _mm_cmple_sd, _mm_cmple_ss, _mm_cmplt_pd, _mm_cmplt_ps, _mm_cmplt_sd, _mm_cmplt_ss,
        _mm_cmpneq_pd, _mm_cmpneq_ps, _mm_cmpneq_sd,
    );
    compare!(on, exactly, binary:
        _mm_cmpneq_ss, _mm_cmpnge_pd, _mm_cmpnge_ps, _mm_cmpnge_sd, _mm_cmpnge_ss, _mm_cmpngt_pd,
        _mm_cmpngt_ps, _mm_cmpngt_sd, _mm_cmpngt_ss, _mm_cmpnle_pd, _mm_cmpnle_ps, _mm_cmpnle_sd,
        _mm_cmpnle_ss, _mm_cmpnlt_pd, _mm_cmpnlt_ps, _mm_cmpnlt_sd, _mm_cmpnlt_ss, _mm_cmpord_pd,
        _mm_cmpord_ps, _mm_cmpord_sd, _mm_cmpord_ss, _mm_cmpunord_pd, _mm_cmpunord_ps,
        _mm_cmpunord_sd, _mm_cmpunord_ss, _mm_comieq_sd, _mm_comieq_ss,
    );
    compare!(on, exactly, binary:
        _mm_comige_sd, _mm_comige_ss, _mm_comigt_sd, _mm_comigt_ss, _mm_comile_sd, _mm_comile_ss,
        _mm_comilt_sd, _mm_comilt_ss, _mm_comineq_sd, _mm_comineq_ss, _mm_cvt_si2ss, _mm_cvtsd_ss,
        _mm_cvtsi32_sd, _mm_cvtsi32_ss, _mm_cvtsi64_sd, _mm_cvtsi64_ss, _mm_cvtsi64x_sd, _mm_max_pd,
        _mm_max_ps, _mm_max_sd, _mm_max_ss, _mm_min_pd, _mm_min_ps, _mm_min_sd, _mm_min_ss,
        _mm_move_sd, _mm_move_ss,
    );
    compare!(on, exactly, binary:
        _mm_movehl_ps, _mm_movelh_ps, _mm_or_pd, _mm_or_ps, _mm_set_pd, _mm_setr_pd, _mm_ucomieq_sd,
        _mm_ucomieq_ss, _mm_ucomige_sd, _mm_ucomige_ss, _mm_ucomigt_sd, _mm_ucomigt_ss,
        _mm_ucomile_sd, _mm_ucomile_ss, _mm_ucomilt_sd, _mm_ucomilt_ss, _mm_ucomineq_sd,
        _mm_ucomineq_ss, _mm_unpackhi_pd, _mm_unpackhi_ps, _mm_unpacklo_pd, _mm_unpacklo_ps,
        _mm_xor_pd, _mm_xor_ps,
    );
    compare!(
        on,
        exactly,
        |a, b| _mm_shuffle_ps::<0b01_11_00_10>(low(a), low(b)),
        _mm_shuffle_pd::<0b01>(low(a), low(b)),
        _mm_set_ps(low(a), low(b), low(a >> 32), low(b >> 32)),
        _mm_setr_ps(low(a), low(b), low(a >> 32), low(b >> 32)),
        _mm_or_ps(_mm_setzero_ps(), _mm_and_ps(_mm_undefined_ps(), _mm_setzero_ps())),
        _mm_or_pd(_mm_setzero_pd(), _mm_and_pd(_mm_undefined_pd(), _mm_setzero_pd())),
        {
            let [mut w, mut x, mut y, mut z] = [a, b, !a, !b].map(|it| low(it));
            _MM_TRANSPOSE4_PS(&mut w, &mut x, &mut y, &mut z);
            _mm_xor_ps(_mm_movelh_ps(w, x), _mm_movehl_ps(y, z))
        },
        // The forms that an optimiser may take for the GPU's own `neg`, `abs`, `min` and `max`.
        _mm_xor_ps(low(a), _mm_set1_ps(-0.0)),
        _mm_andnot_ps(_mm_set1_ps(-0.0), low(a)),
        _mm_xor_pd(low(a), _mm_set1_pd(-0.0)),
        _mm_andnot_pd(_mm_set1_pd(-0.0), low(a)),
        _mm_min_ps(low(a), _mm_set1_ps(1.0)),
        _mm_min_ps(_mm_set1_ps(1.0), low(a)),
        _mm_max_ps(low(a), _mm_setzero_ps()),
        _mm_max_pd(_mm_setzero_pd(), low(a)),
        _mm_min_ps(_mm_max_ps(low(a), _mm_setzero_ps()), _mm_set1_ps(1.0)),
    );
    // Alone in their kernels, so that no other operation has the vectors split.
    compare!(on, exactly, |a, b| _mm_extract_epi16::<2>(_mm_castps_si128(_mm_cvtepi32_ps(low(
        a ^ b
    )))));
    compare!(on, exactly, |a, _b| _mm_xor_ps(low(a), _mm_set1_ps(-0.0)));
    compare!(on, up_to_nans::<32, 4>, |a, b| exact::multiply_add_lanes(low(a), low(b), low(a)));
    Ok(())
}
