//! A kernel's signature as a constant.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::slice_from_raw_parts;

use cukiln_formats::entry_name::write_entry_name;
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

/// What a [`Signature`] points to.
///
/// rustc const-evaluates this for every kernel in every build, and calls are the slowest part of
/// that. So the name arrives already mangled, in two parts, and the carriers get a fixed two slots
/// for each argument, which need no counting first.
#[repr(C)]
pub struct SignatureParts<const ARGUMENTS: usize, const MODULE: usize, const REST: usize> {
    entry: EntryName<MODULE, REST>,
    arguments: [Argument; ARGUMENTS],
    carriers: [[Carrier; 2]; ARGUMENTS],
    carrier_count: usize,
}

#[repr(C)]
struct EntryName<const MODULE: usize, const REST: usize>([u8; MODULE], [u8; REST]);

impl<const ARGUMENTS: usize, const MODULE: usize, const REST: usize>
    SignatureParts<ARGUMENTS, MODULE, REST>
{
    /// `rest` is what follows `module` in the entry's name.
    ///
    /// # Safety
    ///
    /// Both must be ASCII.
    pub const unsafe fn new(
        module: [u8; MODULE],
        rest: &[u8; REST],
        arguments: [Argument; ARGUMENTS],
    ) -> Self {
        let (mut carriers, mut count, mut index) = ([[Carrier::Pointer; 2]; ARGUMENTS], 0, 0);
        while index < ARGUMENTS {
            let mut rest = arguments[index].carrier_pair();
            while let [Some(carrier), next] = rest {
                carriers[count / 2][count % 2] = carrier;
                (count, rest) = (count + 1, [next, None]);
            }
            index += 1;
        }
        Self { entry: EntryName(module, *rest), arguments, carriers, carrier_count: count }
    }

    /// The signature.
    pub const fn signature(&'static self) -> Signature {
        let entry = slice_from_raw_parts(&raw const self.entry as *const u8, MODULE + REST);
        let carriers = &raw const self.carriers as *const Carrier;
        // SAFETY: the name's two arrays of ASCII adjoin, and the count is within the carriers' room.
        let (entry, carriers) = unsafe {
            (&*(entry as *const str), &*slice_from_raw_parts(carriers, self.carrier_count))
        };
        Signature { entry, arguments: &self.arguments, carriers }
    }
}

/// The length of [`entry_prefix`].
pub const fn entry_prefix_len(module: &str) -> usize {
    write_entry_name(module, &mut []) - "E".len()
}

/// What the entry name of each kernel in `module` starts with.
pub const fn entry_prefix<const LEN: usize>(module: &str) -> [u8; LEN] {
    let mut prefix = [0; LEN];
    write_entry_name(module, &mut prefix);
    prefix
}

/// The bytes of a text whose length is `LEN`.
pub const fn text_bytes<const LEN: usize>(text: &str) -> [u8; LEN] {
    *text.as_bytes().first_chunk().expect("LEN is the text's length")
}

/// Finds a type's `ValueType` and `ArgumentKind` at compile time, without specialisation.
///
/// `Probe::<T>::TYPE` resolves to the inherent constant where `T` meets that impl's bound, and to
/// the one in [`Unresolved`] where it does not.
pub struct Probe<T>(PhantomData<T>);

/// The fallbacks of [`Probe`], for a type that is not primitive or not `Copy`.
pub trait Unresolved {
    /// A size and an alignment, with no scalar type.
    const TYPE: ValueType;
    /// A type that is not `Copy` may have interior mutability, as atomics do.
    const SLICE: ArgumentKind = ArgumentKind::AtomicSlice;
}

impl<T> Unresolved for Probe<T> {
    const TYPE: ValueType = Self::value_type(None);
}

impl<T> Probe<T> {
    const fn value_type(scalar: Option<Scalar>) -> ValueType {
        assert!(size_of::<T>() <= u32::MAX as usize, "this type is too large for a kernel");
        ValueType { scalar, size: size_of::<T>() as u32, align: align_of::<T>() as u32 }
    }
}

impl<T: Primitive> Probe<T> {
    /// The primitive that `T` is.
    pub const TYPE: ValueType = Self::value_type(Some(T::SCALAR));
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
