//! Lets one kernel work on single numbers or on 16 bytes of them.

use cukiln::half::bf16;
use cukiln::vector::{Bf16x8, F32x4, Vector};

/// Numbers that a thread loads at once, and computes with in `f32`.
pub trait Pack: Copy + Default + Send + Sync + 'static {
    const LANES: usize;

    fn lane(&self, index: usize) -> f32;

    fn from_lanes(lane: impl Fn(usize) -> f32) -> Self;
}

/// An element of a tensor.
pub trait Float: Pack {
    type Vector: Pack + Vector<Element = Self>;
}

pub fn sum_lanes<P: Pack>(lane: impl Fn(usize) -> f32) -> f32 {
    (0..P::LANES).map(lane).sum()
}

macro_rules! floats {
    ($($float:ident in $vector:ident by $narrow:path),*) => {$(
        impl Float for $float {
            type Vector = $vector;
        }

        impl Pack for $float {
            const LANES: usize = 1;

            fn lane(&self, _: usize) -> f32 {
                f32::from(*self)
            }

            fn from_lanes(lane: impl Fn(usize) -> f32) -> Self {
                $narrow(lane(0))
            }
        }

        impl Pack for $vector {
            const LANES: usize = size_of::<Self>() / size_of::<$float>();

            fn lane(&self, index: usize) -> f32 {
                f32::from(self.0[index])
            }

            fn from_lanes(lane: impl Fn(usize) -> f32) -> Self {
                Self(std::array::from_fn(|index| $narrow(lane(index))))
            }
        }
    )*};
}

floats!(f32 in F32x4 by f32::from, bf16 in Bf16x8 by bf16::from_f32);
