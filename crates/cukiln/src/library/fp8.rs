//! The two 8-bit floats of tensor cores, and conversions of pairs of them packed in a `u16`.

use half::f16;

use crate::Zeroable;
use crate::number::Number;

const NAN: u8 = 0x7f;

/// The nearest finite value, with ties to even. `largest` is the bits of the largest.
fn narrow(number: Number, largest: u8, value: f32) -> u8 {
    if value.is_nan() {
        return NAN;
    }
    let (size, of) = (f64::from(value.abs()), |bits: u8| number.value(bits.into()));
    let is_enough = |bits: &u8| {
        let middle = of(*bits).midpoint(of(bits + 1));
        size < middle || size == middle && bits.is_multiple_of(2)
    };
    (0..largest).find(is_enough).unwrap_or(largest) | u8::from(value.is_sign_negative()) << 7
}

fn widen(number: Number, bits: u8) -> u32 {
    let value = number.value(bits.into());
    if value.is_nan() { 0x7fff } else { f16::from_f64(value).to_bits().into() }
}

macro_rules! formats {
    ($($name:ident($number:ident, $largest:literal): $doc:literal, $narrow:ident, $widen:ident;)*) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        // SAFETY: zero bits are the number zero.
        unsafe impl Zeroable for $name {}

        impl $name {
            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest finite value, or a NaN for a NaN.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self($narrow(value, 0.0) as u8)
            }

            /// Its value.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                f16::from_bits($widen(self.0.into()) as u16).to_f32()
            }
        }

        #[doc = concat!("Two of [`", stringify!($name), "::from_f32`], with `low` in the low bits.")]
        #[inline(never)]
        pub fn $narrow(low: f32, high: f32) -> u16 {
            u16::from_le_bytes([low, high].map(|value| narrow(Number::$number, $largest, value)))
        }

        #[doc = concat!("A pair of [`", stringify!($name), "`] as a pair of `f16`, which is exact.")]
        #[inline(never)]
        pub fn $widen(pair: u16) -> u32 {
            let [low, high] = pair.to_le_bytes().map(|bits| widen(Number::$number, bits));
            low | high << 16
        }
    )*};
}

formats! {
    E4m3(E4m3, 0x7e): "Four bits of exponent and three of fraction. It reaches 448, and has no infinity.",
        cvt_e4m3x2_f32, cvt_f16x2_e4m3x2;
    E5m2(E5m2, 0x7b): "Five bits of exponent and two of fraction. It reaches 57,344.",
        cvt_e5m2x2_f32, cvt_f16x2_e5m2x2;
}
