//! The formats of numbers that the copy engine and the tensor cores know.

use half::{bf16, f16};

/// One of those formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // They have PTX's names.
pub enum Number {
    U8,
    S8,
    U16,
    S16,
    U32,
    S32,
    U64,
    S64,
    E4m3,
    E5m2,
    F16,
    Bf16,
    F32,
    F64,
}

impl Number {
    pub(crate) const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::S8 | Self::E4m3 | Self::E5m2 => 1,
            Self::U16 | Self::S16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::S32 | Self::F32 => 4,
            Self::U64 | Self::S64 | Self::F64 => 8,
        }
    }

    /// The value of the low bits, if this is a format of integers.
    pub(crate) fn integer(self, bits: u64) -> Option<i128> {
        let unused = 64 - 8 * self.bytes();
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((bits << unused >> unused).into()),
            Self::S8 | Self::S16 | Self::S32 | Self::S64 => {
                Some(((bits << unused).cast_signed() >> unused).into())
            }
            _ => None,
        }
    }

    /// The value of the low bits. It is exact but for 64-bit integers.
    pub(crate) fn value(self, bits: u64) -> f64 {
        match self {
            Self::E4m3 if bits & 0x7f == 0x7f => f64::NAN,
            // With its fields in the places of `f16`'s, only the exponent's bias differs.
            Self::E4m3 => 256.0 * Self::F16.value((bits & 0x80) << 8 | (bits & 0x7f) << 7),
            Self::E5m2 => Self::F16.value(bits << 8),
            Self::F16 => f16::from_bits(bits as u16).to_f32_const().into(),
            Self::Bf16 => bf16::from_bits(bits as u16).to_f32_const().into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.integer(bits).unwrap_or_default() as f64,
        }
    }

    /// The same as a factor on the tensor cores, which ignore the 13 low bits of an `f32`.
    pub(crate) fn factor(self, bits: u64) -> f64 {
        self.value(if self == Self::F32 { bits & !0x1fff } else { bits })
    }
}
