//! Values that collectives can pass between threads.

use half::{bf16, f16};

use super::vector::{Bf16x8, F16x8, F32x4, F64x2, I32x4, U8x16, U32x4};

/// A value that can pass from lane to lane, 32 bits at a time.
///
/// Numbers, `bool`, vectors, and arrays, tuples and `Option`s of those have it. A struct passes on
/// its fields:
///
/// ```
/// #[derive(Clone, Copy)]
/// struct Best {
///     score: f32,
///     index: u32,
/// }
///
/// impl cukiln::warp::Shuffle for Best {
///     fn shuffle(self, word: impl Fn(u32) -> u32 + Copy) -> Self {
///         let (score, index) = (self.score, self.index).shuffle(word);
///         Self { score, index }
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot pass between threads in a collective",
    note = "pass its fields as a tuple or an array, or implement `cukiln::warp::Shuffle` for it"
)]
pub trait Shuffle: Copy + Send + 'static {
    /// Puts each of the value's words through `word`, which gives another lane's in return. Every
    /// value of the type must make the same calls.
    fn shuffle(self, word: impl Fn(u32) -> u32 + Copy) -> Self;
}

macro_rules! shuffle_as {
    ($($($type:ty),+ => $to:expr, $from:expr;)*) => {$($(
        impl Shuffle for $type {
            #[inline(always)]
            #[allow(clippy::redundant_closure_call)]
            fn shuffle(self, word: impl Fn(u32) -> u32 + Copy) -> Self {
                $from(Shuffle::shuffle($to(self), word))
            }
        }
    )+)*};
}

impl Shuffle for u32 {
    #[inline(always)]
    fn shuffle(self, word: impl Fn(u32) -> u32 + Copy) -> Self {
        word(self)
    }
}

shuffle_as! {
    u8, i8, u16, i16, i32 => |value| value as u32, |word| word as Self;
    bool => u32::from, |word| word != 0;
    u64 => |value| (value as u32, (value >> 32) as u32), |(low, high)| low as Self | (high as Self) << 32;
    i64, usize, isize => |value| value as u64, |bits| bits as Self;
    u128 => |value| (value as u64, (value >> 64) as u64), |(low, high)| low as Self | (high as Self) << 64;
    i128 => i128::cast_unsigned, u128::cast_signed;
    f16, bf16, f32, f64 => Self::to_bits, Self::from_bits;
    F32x4, F64x2, U32x4, I32x4, U8x16, F16x8, Bf16x8 => |Self(lanes)| lanes, Self;
}

impl<T: Shuffle, const N: usize> Shuffle for [T; N] {
    #[inline(always)]
    fn shuffle(mut self, word: impl Fn(u32) -> u32 + Copy) -> Self {
        for element in &mut self {
            super::hint::unroll(0);
            *element = element.shuffle(word);
        }
        self
    }
}

impl<T: Shuffle + Default> Shuffle for Option<T> {
    #[inline(always)]
    fn shuffle(self, word: impl Fn(u32) -> u32 + Copy) -> Self {
        let (is_some, value) = (self.is_some(), self.unwrap_or_default()).shuffle(word);
        is_some.then_some(value)
    }
}

macro_rules! tuples {
    ($(($($type:ident $field:tt),*))*) => {$(
        impl<$($type: Shuffle),*> Shuffle for ($($type,)*) {
            #[inline(always)]
            fn shuffle(self, word: impl Fn(u32) -> u32 + Copy) -> Self {
                ($(self.$field.shuffle(word),)*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
