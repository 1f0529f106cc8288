//! A kernel's arguments as its source declares them, and their carriers: the PTX parameters that a
//! launch passes for them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A primitive type. rustc resolves it, so an alias of `f32` counts as `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)] // Each is the Rust type of that name.
pub enum Scalar {
    // Descriptors store these numbers, so new variants go last.
    Bool = 1,
    U8,
    U16,
    U32,
    U64,
    U128,
    Usize,
    I8,
    I16,
    I32,
    I64,
    I128,
    Isize,
    F16,
    Bf16,
    F32,
    F64,
    /// A thin raw pointer.
    Pointer,
}

impl Scalar {
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        use Scalar::*;
        let all = [
            Bool, U8, U16, U32, U64, U128, Usize, I8, I16, I32, I64, I128, Isize, F16, Bf16, F32,
            F64, Pointer,
        ];
        all.into_iter().find(|scalar| *scalar as u32 == number)
    }
}

/// The type of a value, or of a slice's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueType {
    /// The primitive that the type resolves to, or `None` where it is opaque.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scalar: Option<Scalar>,
    /// Size in bytes.
    pub size: u32,
    /// Alignment in bytes.
    pub align: u32,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Some(scalar) => f.write_str(&format!("{scalar:?}").to_lowercase()),
            None => write!(f, "opaque(size {}, align {})", self.size, self.align),
        }
    }
}

/// How a kernel takes an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ArgumentKind {
    // Descriptors store these numbers, so new variants go last.
    /// `T`, copied to every thread.
    Value = 1,
    /// `#[grid_constant] &T`, read in place.
    GridConstant,
    /// `&[T]` that nothing changes during the launch.
    Slice,
    /// `&[T]` whose elements may change through a shared reference, as atomics do.
    AtomicSlice,
    /// `DisjointSlice<T>`.
    DisjointSlice,
}

impl ArgumentKind {
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        [Self::Value, Self::GridConstant, Self::Slice, Self::AtomicSlice, Self::DisjointSlice]
            .into_iter()
            .find(|kind| *kind as u32 == number)
    }
}

/// One argument of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Argument<Name = String> {
    /// The name in the source, without `r#`.
    pub name: Name,
    /// How it is taken.
    pub kind: ArgumentKind,
    /// The value's type, or the element type of a slice.
    #[serde(rename = "type")]
    pub ty: ValueType,
}

impl<Name> Argument<Name> {
    #[doc(hidden)]
    pub const fn new(name: Name, kind: ArgumentKind, ty: ValueType) -> Self {
        Self { name, kind, ty }
    }

    /// The carrier at `index` among those of this argument. A slice has two, and a value of no
    /// size has none.
    pub const fn carrier(&self, index: usize) -> Option<Carrier> {
        if index < 2 { self.carrier_pair()[index] } else { None }
    }

    #[doc(hidden)]
    pub const fn carrier_pair(&self) -> [Option<Carrier>; 2] {
        match self.kind {
            ArgumentKind::Value | ArgumentKind::GridConstant => {
                [if self.ty.size > 0 { Some(Carrier::Value(self.ty)) } else { None }, None]
            }
            _ => [Some(Carrier::Pointer), Some(Carrier::Length)],
        }
    }

    /// What a launch passes for this argument, in order.
    pub fn carriers(&self) -> impl Iterator<Item = Carrier> {
        (0..).map_while(|index| self.carrier(index))
    }
}

impl<Name: fmt::Display> fmt::Display for Argument<Name> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, kind, ty } = self;
        match kind {
            ArgumentKind::Value => write!(f, "{name}: {ty}"),
            ArgumentKind::GridConstant => write!(f, "#[grid_constant] {name}: &{ty}"),
            ArgumentKind::Slice => write!(f, "{name}: &[{ty}]"),
            ArgumentKind::AtomicSlice => write!(f, "{name}: &[atomic {ty}]"),
            ArgumentKind::DisjointSlice => write!(f, "{name}: DisjointSlice<{ty}>"),
        }
    }
}

/// One parameter of a kernel's entry, as `cuLaunchKernel` receives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Carrier {
    /// The device address of a slice.
    Pointer,
    /// The number of elements in a slice.
    Length,
    /// The bytes of a value.
    Value(ValueType),
}

impl Carrier {
    /// Size in bytes.
    pub const fn size(self) -> u32 {
        match self {
            Self::Pointer | Self::Length => 8,
            Self::Value(ty) => ty.size,
        }
    }

    /// Alignment in bytes.
    pub const fn align(self) -> u32 {
        match self {
            Self::Pointer | Self::Length => 8,
            Self::Value(ty) => ty.align,
        }
    }
}
