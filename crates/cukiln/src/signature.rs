//! A kernel's signature as a constant.

use std::any::TypeId;
use std::marker::PhantomData;

use cukiln_formats::descriptor::write_entry_name;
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

/// A signature from the constants that the macro builds with the functions below.
pub const fn signature(
    entry: &'static [u8],
    arguments: &'static [Argument],
    carriers: &'static [Carrier],
) -> Signature {
    let Ok(entry) = str::from_utf8(entry) else { panic!("entry names are ASCII") };
    Signature { entry, arguments, carriers }
}

/// The entry name of the kernel at `path`.
pub const fn entry_name<const LEN: usize>(path: &str) -> [u8; LEN] {
    let mut name = [0; LEN];
    write_entry_name(path, &mut name);
    name
}

/// Writes the carriers of `arguments` to as much of `out` as there is, and counts them.
const fn write_carriers(mut arguments: &[Argument], out: &mut [Carrier]) -> usize {
    let mut count = 0;
    while let [argument, rest @ ..] = arguments {
        let first = count;
        while let Some(carrier) = argument.carrier(count - first) {
            if count < out.len() {
                out[count] = carrier;
            }
            count += 1;
        }
        arguments = rest;
    }
    count
}

/// How many carriers `arguments` have.
pub const fn carrier_count(arguments: &[Argument]) -> usize {
    write_carriers(arguments, &mut [])
}

/// The carriers of `arguments`.
pub const fn carriers<const LEN: usize>(arguments: &[Argument]) -> [Carrier; LEN] {
    let mut carriers = [Carrier::Pointer; LEN];
    write_carriers(arguments, &mut carriers);
    carriers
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
    /// The type's layout, with what `SCALAR` resolved to.
    pub const fn value_type(scalar: Option<Scalar>) -> ValueType {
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
