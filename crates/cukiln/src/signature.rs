//! A kernel's signature as a constant.

use std::any::TypeId;
use std::marker::PhantomData;

use cukiln_formats::descriptor::{Declared, EntryFn, RawKernel, write_entry_name};
use cukiln_formats::signature::{ArgumentKind, Carrier, Scalar, ValueType};

/// One argument of a kernel, as its source declares it.
pub type Argument = cukiln_formats::signature::Argument<&'static str>;

/// What `#[kernel] fn step` exports as `step_CUDA_SIGNATURE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The kernel's symbol in its images.
    pub entry: &'static str,
    /// The source's arguments, in order.
    pub arguments: &'static [Argument],
    /// What the launcher passes for them, in order. A slice is a pointer and a length, and a value
    /// of no size is nothing.
    pub carriers: &'static [Carrier],
}

/// All that is known of a kernel with no type or const parameter.
///
/// rustc checks and evaluates each constant by itself, which for many kernels is most of a build.
/// So there is one for each kernel, with room to spare instead of computed lengths.
#[repr(C)]
pub struct Concrete<const ARGUMENTS: usize, const TEXT: usize> {
    /// Comes first, where codegen looks for it.
    pub descriptor: RawKernel<ARGUMENTS, TEXT>,
    arguments: [Argument; ARGUMENTS],
    carriers: [[Carrier; 2]; ARGUMENTS],
    carrier_count: usize,
}

impl<const ARGUMENTS: usize, const TEXT: usize> Concrete<ARGUMENTS, TEXT> {
    /// Takes what [`RawKernel::new`] takes.
    pub const fn new(
        id: TypeId,
        entry: EntryFn,
        type_probe: *const (),
        declared: Declared,
        arguments: [Argument; ARGUMENTS],
        text: &str,
    ) -> Self {
        let descriptor = RawKernel::new(id, entry, type_probe, declared, arguments, text);
        let (mut carriers, mut carrier_count) = ([[Carrier::Pointer; 2]; ARGUMENTS], 0);
        let (out, mut rest) = (carriers.as_flattened_mut(), arguments.as_slice());
        while let [argument, later @ ..] = rest {
            let first = carrier_count;
            while let Some(carrier) = argument.carrier(carrier_count - first) {
                out[carrier_count] = carrier;
                carrier_count += 1;
            }
            rest = later;
        }
        Self { descriptor, arguments, carriers, carrier_count }
    }

    /// Its signature. The name is not part of `self`: clippy crashes on a `&str` into a static.
    pub const fn signature(&'static self, name: &'static EntryName<TEXT>) -> Signature {
        // SAFETY: entry names are ASCII.
        let entry =
            unsafe { str::from_utf8_unchecked(name.room.as_flattened().split_at(name.len).0) };
        let carriers = self.carriers.as_flattened().split_at(self.carrier_count).0;
        Signature { entry, arguments: &self.arguments, carriers }
    }
}

/// The entry name of a kernel whose path is at most `TEXT` bytes long.
pub struct EntryName<const TEXT: usize> {
    /// Mangling makes a path less than four times as long.
    room: [[u8; TEXT]; 4],
    len: usize,
}

impl<const TEXT: usize> EntryName<TEXT> {
    /// Mangles `path`.
    pub const fn of(path: &str) -> Self {
        let mut room = [[0; TEXT]; 4];
        Self { len: write_entry_name(path, room.as_flattened_mut()), room }
    }
}

/// Asks the compiler about `T`.
///
/// `Probe::<T>::SCALAR` resolves to the inherent constant where `T` meets that impl's bound, and to
/// the one in [`Unresolved`] where it does not.
pub struct Probe<T>(PhantomData<T>);

/// The answers for a type of which nothing is known.
pub trait Unresolved {
    /// Opaque.
    const SCALAR: Option<Scalar> = None;
    /// Its elements may change behind a shared reference.
    const SLICE: ArgumentKind = ArgumentKind::AtomicSlice;
}

impl<T> Unresolved for Probe<T> {}

impl<T> Probe<T> {
    /// An argument of this type, given what `SCALAR` resolved to.
    pub const fn argument(
        name: &'static str,
        kind: ArgumentKind,
        scalar: Option<Scalar>,
    ) -> Argument {
        Argument::new(name, kind, Self::value_type(scalar))
    }

    const fn value_type(scalar: Option<Scalar>) -> ValueType {
        assert!(size_of::<T>() <= u32::MAX as usize, "this type is too large for a kernel");
        ValueType { scalar, size: size_of::<T>() as u32, align: align_of::<T>() as u32 }
    }
}

impl<T: Primitive> Probe<T> {
    /// The primitive that `T` is.
    pub const SCALAR: Option<Scalar> = Some(T::SCALAR);
}

impl<T: Copy> Probe<T> {
    /// A `Copy` type holds no `UnsafeCell`, so a shared slice of it is read-only.
    pub const SLICE: ArgumentKind = ArgumentKind::Slice;
}

/// A type that is a [`Scalar`].
pub trait Primitive {
    /// Which one.
    const SCALAR: Scalar;
}

impl<T> Primitive for *const T {
    const SCALAR: Scalar = Scalar::Pointer;
}

impl<T> Primitive for *mut T {
    const SCALAR: Scalar = Scalar::Pointer;
}

macro_rules! primitives {
    ($($type:ty: $scalar:ident),*) => {
        $(impl Primitive for $type {
            const SCALAR: Scalar = Scalar::$scalar;
        })*

        /// The type of a value in a dynamic launch.
        pub(crate) fn value_type_of<T: 'static>() -> ValueType {
            let known = [$((TypeId::of::<$type>(), Scalar::$scalar)),*];
            let found = known.into_iter().find(|(id, _)| *id == TypeId::of::<T>());
            Probe::<T>::value_type(found.map(|(_, scalar)| scalar))
        }
    };
}

primitives!(
    bool: Bool, u8: U8, u16: U16, u32: U32, u64: U64, u128: U128, usize: Usize,
    i8: I8, i16: I16, i32: I32, i64: I64, i128: I128, isize: Isize,
    half::f16: F16, half::bf16: Bf16, f32: F32, f64: F64
);
