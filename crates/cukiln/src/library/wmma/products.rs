//! `mma.sync`: products of matrices that the lanes of a warp hold in registers.

use half::f16;

use crate::cpu;
use crate::library::warp::lane_id;
use crate::number::Number;

/// An element type of A and B.
#[derive(Clone, Copy)]
enum Factor {
    Whole(Number),
    S4,
    U4,
}

impl Factor {
    fn bits(self) -> usize {
        if let Self::Whole(number) = self { 8 * number.bytes() } else { 4 }
    }

    fn value(self, bits: u64) -> f64 {
        match self {
            Self::Whole(number) => number.factor(bits),
            Self::S4 => f64::from((bits as i8) << 4 >> 4),
            Self::U4 => f64::from(bits as u8 & 15),
        }
    }
}

/// A register of a fragment.
trait Register: Copy {
    fn bits(self) -> u64;

    /// Adds the next products to the sums in it.
    fn add(&mut self, next: &mut dyn FnMut() -> f64);
}

macro_rules! registers {
    ($($type:ty: $bits:expr, |$sum:ident, $next:ident| $add:expr;)*) => {$(
        impl Register for $type {
            fn bits(self) -> u64 {
                $bits(self)
            }

            fn add(&mut self, $next: &mut dyn FnMut() -> f64) {
                let $sum = *self;
                *self = $add;
            }
        }
    )*};
}

registers! {
    f32: |it: f32| it.to_bits().into(), |sum, next| (f64::from(sum) + next()) as f32;
    f64: f64::to_bits, |sum, next| sum + next();
    i32: |it: i32| it as u64, |sum, next| sum.wrapping_add(next() as i32);
    u32: u64::from, |pair, next| {
        let mut half = |bits| u32::from(f16::from_f64(Number::F16.value(bits) + next()).to_bits());
        half(pair.into()) | half((pair >> 16).into()) << 16
    };
}

fn accumulate_on_cpu<R: Register>(
    [m, k]: [usize; 2],
    factor: Factor,
    c: &mut [impl Register],
    a: &[R],
    b: &[R],
) {
    let [a, b] = [a, b].map(|own| {
        cpu::warp_exchange(
            "wmma::mma",
            u32::MAX,
            &own.iter().map(|it| it.bits()).collect::<Vec<_>>(),
        )
    });
    // The four lanes of a group take turns along K, a register each. `halves` registers go by before the next turn.
    let run = (32 / factor.bits()).max(1);
    let element = |lanes: &cpu::Lanes, (group, half, halves): (usize, usize, usize), at: usize| {
        let register =
            lanes.of_whole_warp((4 * group + at / run % 4) as u32)[at / (4 * run) * halves + half];
        factor.value(register >> (at % run * factor.bits()))
    };
    let (lane, mut index) = (lane_id() as usize, 0);
    let mut next = || {
        let (row, col) = ((lane / 4, index / 2, m / 8), (lane % 4 * 2 + index % 2, 0, 1));
        index += 1;
        (0..k).map(|at| element(&a, row, at) * element(&b, col, at)).sum()
    };
    c.iter_mut().for_each(|register| register.add(&mut next));
}

macro_rules! products {
    ($($factor:expr, $what:literal {
        $($name:ident via $accumulate:ident: $m:literal x $k:literal, $c:ty, $a:ty, $b:ty;)*
    })*) => {$($(
        #[inline(never)]
        fn $accumulate(c: &mut $c, a: &$a, b: &$b) {
            accumulate_on_cpu([$m, $k], $factor, c, a, b);
        }

        #[doc = concat!("`A × B + C` for a ", $m, " × ", $k, " `A` by rows and a ", $k, " × 8 `B` by ")]
        #[doc = concat!("columns, both of ", $what, ".")]
        ///
        /// # Safety
        ///
        /// All 32 lanes must make this call together.
        #[inline(always)]
        pub unsafe fn $name(mut c: $c, a: $a, b: $b) -> $c {
            $accumulate(&mut c, &a, &b);
            c
        }
    )*)*};
}

products! {
    Factor::Whole(Number::F16), "`f16`" {
        mma_m16n8k8_f32_f16 via accumulate_m16n8k8_f32_f16: 16 x 8, [f32; 4], [u32; 2], [u32; 1];
        mma_m16n8k16_f32_f16 via accumulate_m16n8k16_f32_f16: 16 x 16, [f32; 4], [u32; 4], [u32; 2];
    }
    Factor::Whole(Number::F16), "`f16`, with pairs of those as sums" {
        mma_m16n8k8_f16_f16 via accumulate_m16n8k8_f16_f16: 16 x 8, [u32; 2], [u32; 2], [u32; 1];
        mma_m16n8k16_f16_f16 via accumulate_m16n8k16_f16_f16: 16 x 16, [u32; 2], [u32; 4], [u32; 2];
    }
    Factor::Whole(Number::Bf16), "`bf16`" {
        mma_m16n8k8_f32_bf16 via accumulate_m16n8k8_f32_bf16: 16 x 8, [f32; 4], [u32; 2], [u32; 1];
        mma_m16n8k16_f32_bf16 via accumulate_m16n8k16_f32_bf16: 16 x 16, [f32; 4], [u32; 4], [u32; 2];
    }
    Factor::Whole(Number::F32), "tf32" {
        mma_m16n8k4_f32_tf32 via accumulate_m16n8k4_f32_tf32: 16 x 4, [f32; 4], [u32; 2], [u32; 1];
        mma_m16n8k8_f32_tf32 via accumulate_m16n8k8_f32_tf32: 16 x 8, [f32; 4], [u32; 4], [u32; 2];
    }
    Factor::Whole(Number::E4m3), "`E4m3`" {
        mma_m16n8k32_f32_e4m3 via accumulate_m16n8k32_f32_e4m3: 16 x 32, [f32; 4], [u32; 4], [u32; 2];
    }
    Factor::Whole(Number::E5m2), "`E5m2`" {
        mma_m16n8k32_f32_e5m2 via accumulate_m16n8k32_f32_e5m2: 16 x 32, [f32; 4], [u32; 4], [u32; 2];
    }
    Factor::Whole(Number::F64), "`f64`" {
        mma_m8n8k4_f64_f64 via accumulate_m8n8k4_f64_f64: 8 x 4, [f64; 2], [f64; 1], [f64; 1];
        mma_m16n8k4_f64_f64 via accumulate_m16n8k4_f64_f64: 16 x 4, [f64; 4], [f64; 2], [f64; 1];
        mma_m16n8k8_f64_f64 via accumulate_m16n8k8_f64_f64: 16 x 8, [f64; 4], [f64; 4], [f64; 2];
        mma_m16n8k16_f64_f64 via accumulate_m16n8k16_f64_f64: 16 x 16, [f64; 4], [f64; 8], [f64; 4];
    }
    Factor::Whole(Number::S8), "`i8`" {
        mma_m8n8k16_s32_s8 via accumulate_m8n8k16_s32_s8: 8 x 16, [i32; 2], [u32; 1], [u32; 1];
        mma_m16n8k16_s32_s8 via accumulate_m16n8k16_s32_s8: 16 x 16, [i32; 4], [u32; 2], [u32; 1];
        mma_m16n8k32_s32_s8 via accumulate_m16n8k32_s32_s8: 16 x 32, [i32; 4], [u32; 4], [u32; 2];
    }
    Factor::Whole(Number::U8), "`u8`" {
        mma_m8n8k16_s32_u8 via accumulate_m8n8k16_s32_u8: 8 x 16, [i32; 2], [u32; 1], [u32; 1];
        mma_m16n8k16_s32_u8 via accumulate_m16n8k16_s32_u8: 16 x 16, [i32; 4], [u32; 2], [u32; 1];
        mma_m16n8k32_s32_u8 via accumulate_m16n8k32_s32_u8: 16 x 32, [i32; 4], [u32; 4], [u32; 2];
    }
    Factor::S4, "signed 4-bit integers" {
        mma_m8n8k32_s32_s4 via accumulate_m8n8k32_s32_s4: 8 x 32, [i32; 2], [u32; 1], [u32; 1];
        mma_m16n8k32_s32_s4 via accumulate_m16n8k32_s32_s4: 16 x 32, [i32; 4], [u32; 2], [u32; 1];
        mma_m16n8k64_s32_s4 via accumulate_m16n8k64_s32_s4: 16 x 64, [i32; 4], [u32; 4], [u32; 2];
    }
    Factor::U4, "unsigned 4-bit integers" {
        mma_m8n8k32_s32_u4 via accumulate_m8n8k32_s32_u4: 8 x 32, [i32; 2], [u32; 1], [u32; 1];
        mma_m16n8k32_s32_u4 via accumulate_m16n8k32_s32_u4: 16 x 32, [i32; 4], [u32; 2], [u32; 1];
        mma_m16n8k64_s32_u4 via accumulate_m16n8k64_s32_u4: 16 x 64, [i32; 4], [u32; 4], [u32; 2];
    }
}
