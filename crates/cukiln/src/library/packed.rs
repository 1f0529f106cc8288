//! What the `f16x2` and `bf16x2` modules have in common.

macro_rules! packed_pair {
    ($half:ident: $fma:ident, $min:ident, $max:ident) => {
        /// Two values in one register, `low` in the low bits.
        #[inline(always)]
        pub fn pack(low: $half, high: $half) -> u32 {
            u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16
        }

        /// The low and the high value.
        #[inline(always)]
        pub fn unpack(pair: u32) -> ($half, $half) {
            ($half::from_bits(pair as u16), $half::from_bits((pair >> 16) as u16))
        }

        /// The CPU executor's arithmetic: in `f64`, then rounded.
        fn each<const N: usize>(pairs: [u32; N], operation: fn([f64; N]) -> f64) -> u32 {
            let low = operation(pairs.map(|pair| unpack(pair).0.to_f64()));
            let high = operation(pairs.map(|pair| unpack(pair).1.to_f64()));
            pack($half::from_f64_const(low), $half::from_f64_const(high))
        }

        /// `a * b + c` in each half, rounded once.
        #[inline(never)]
        pub fn $fma(a: u32, b: u32, c: u32) -> u32 {
            each([a, b, c], |[a, b, c]| a * b + c)
        }

        /// The smaller value in each half.
        #[inline(never)]
        pub fn $min(a: u32, b: u32) -> u32 {
            each([a, b], |[a, b]| a.min(b))
        }

        /// The larger value in each half.
        #[inline(never)]
        pub fn $max(a: u32, b: u32) -> u32 {
            each([a, b], |[a, b]| a.max(b))
        }
    };
}
pub(super) use packed_pair;
