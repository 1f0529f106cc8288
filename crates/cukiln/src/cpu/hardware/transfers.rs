//! What one instruction of the copy engine moves.

use std::sync::Mutex;

use half::{bf16, f16};

use crate::lock::lock;
use crate::number::Number;
use crate::tensor_shape::{MAX_RANK, TensorShape, swizzled};

/// What a store does with the element that is there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Reduction {
    fn apply(self, number: Number, old: u64, new: u64) -> u64 {
        let is_less = |a, b| match number.integer(a).zip(number.integer(b)) {
            Some((a, b)) => a < b,
            None => number.value(a).total_cmp(&number.value(b)).is_lt(),
        };
        let sum = || number.value(old) as f32 + number.value(new) as f32;
        match (self, number) {
            (Self::Add, Number::F16) => f16::from_f32(sum()).to_bits().into(),
            (Self::Add, Number::Bf16) => bf16::from_f32(sum()).to_bits().into(),
            (Self::Add, Number::F32) => sum().to_bits().into(),
            (Self::Add, _) => old.wrapping_add(new),
            (Self::Min | Self::Max, _) if number.value(old).is_nan() => new,
            (Self::Min | Self::Max, _) if number.value(new).is_nan() => old,
            (Self::Min, _) if is_less(new, old) => new,
            (Self::Max, _) if is_less(old, new) => new,
            (Self::Min | Self::Max, _) => old,
            (Self::And, _) => old & new,
            (Self::Or, _) => old | new,
            (Self::Xor, _) => old ^ new,
        }
    }
}

/// The end of a copy that is not the issuing block's shared memory.
#[derive(Clone, Copy)]
pub(crate) enum Far {
    Bytes {
        address: usize,
        len: usize,
    },
    /// The window whose first element has these coordinates, the innermost first.
    Tensor(TensorShape, [i32; MAX_RANK]),
}

impl Far {
    pub(in crate::cpu) fn len(&self) -> usize {
        match self {
            Self::Bytes { len, .. } => *len,
            Self::Tensor(shape, _) => {
                shape.window.iter().product::<u32>() as usize * shape.number.bytes()
            }
        }
    }

    /// Refuses what the hardware would fault on.
    pub(in crate::cpu) fn check(&self, shared: usize, is_store: bool) -> Result<(), String> {
        let problem = match self {
            Self::Bytes { address, len } if !(address | len | shared).is_multiple_of(16) => {
                "a bulk copy's addresses and size must be multiples of 16 bytes"
            }
            Self::Tensor(shape, _) if !shared.is_multiple_of(8 * shape.swizzle) => {
                "the tile must start at a multiple of 128 bytes, and of eight swizzled rows"
            }
            Self::Tensor(shape, [first, ..])
                if first % 16 * shape.number.bytes() as i32 % 16 != 0 =>
            {
                "the innermost coordinate must be at a multiple of 16 bytes"
            }
            Self::Tensor(_, origin) if is_store && origin.iter().any(|it| *it < 0) => {
                "a store's coordinates cannot be negative"
            }
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    /// Visits each piece with its offset in shared memory, its far address if it has one, and its size.
    fn each_piece(&self, mut visit: impl FnMut(usize, Option<usize>, usize)) {
        let (shape, origin) = match self {
            Self::Bytes { address, len } => return visit(0, Some(*address), *len),
            Self::Tensor(shape, origin) => (shape, origin),
        };
        let (size, width) = (shape.number.bytes(), shape.window[0] as usize);
        let step = |dimension: usize, index: usize| {
            let at = u32::try_from(i64::from(origin[dimension]) + index as i64).ok()?;
            (at < shape.size[dimension]).then(|| at as usize * shape.strides[dimension] as usize)
        };
        for row in 0..self.len() / size / width {
            let (mut start, mut rest) = (Some(shape.address), row);
            for (dimension, len) in shape.window.iter().enumerate().skip(1) {
                start = start.zip(step(dimension, rest % *len as usize)).map(|(a, b)| a + b);
                rest /= *len as usize;
            }
            for col in 0..width {
                let far = start.zip(step(0, col)).map(|(a, b)| a + b);
                visit(swizzled((row * width + col) * size, shape.swizzle), far, size);
            }
        }
    }

    /// What lies outside a tensor reads as zero.
    ///
    /// # Safety
    ///
    /// Both ends must be valid.
    pub(super) unsafe fn load(&self, shared: usize) {
        self.each_piece(|offset, far, size| {
            let to = std::ptr::with_exposed_provenance_mut::<u8>(shared + offset);
            // SAFETY: the same contract.
            unsafe {
                match far {
                    Some(far) => to.copy_from(std::ptr::with_exposed_provenance(far), size),
                    None => to.write_bytes(0, size),
                }
            }
        });
    }

    /// # Safety
    ///
    /// This end must be valid for writes.
    pub(super) unsafe fn store(&self, contents: &[u8], reduction: Option<Reduction>) {
        /// Blocks on other cores may reduce into the same elements.
        static REDUCING: Mutex<()> = Mutex::new(());
        let _reducing = reduction.map(|_| lock(&REDUCING));
        let bits =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |high, low| high << 8 | u64::from(*low));
        self.each_piece(|offset, far, size| {
            let Some(far) = far.map(std::ptr::with_exposed_provenance_mut::<u8>) else { return };
            // SAFETY: the same contract.
            let (old, new) =
                (unsafe { std::slice::from_raw_parts_mut(far, size) }, &contents[offset..][..size]);
            if let (Self::Tensor(shape, _), Some(reduction)) = (self, reduction) {
                let result = reduction.apply(shape.number, bits(old), bits(new));
                old.copy_from_slice(&result.to_le_bytes()[..size]);
            } else {
                old.copy_from_slice(new);
            }
        });
    }
}
