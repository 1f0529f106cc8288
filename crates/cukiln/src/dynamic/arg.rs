//! The arguments of a launch by name, and their check.

use std::alloc::Layout;

use cukiln_formats::manifest::Image;
use cukiln_formats::signature::{Argument, ArgumentKind, Carrier, Scalar, ValueType};
use cukiln_plumbing::report::list;

use crate::argument::{Bound, sealed};
use crate::signature::value_type_of;
use crate::{Device, Error, SliceArg, SliceArgMut};

enum ArgSource<'a> {
    Value(*const u8, Layout),
    Slice(Box<dyn sealed::Bind + 'a>),
}

#[derive(Clone, Copy, PartialEq)]
enum ArgKind {
    Value,
    Slice,
    SliceMut,
    Pointer,
}

/// One argument of [`Kernel::launch`](crate::Kernel::launch).
pub struct Arg<'a> {
    kind: ArgKind,
    ty: ValueType,
    source: ArgSource<'a>,
}

const POINTER: ValueType = ValueType { scalar: Some(Scalar::Pointer), size: 8, align: 8 };

impl<'a> Arg<'a> {
    /// A value, for a parameter by value or a `#[grid_constant]` one.
    pub fn value<T: Copy + 'static>(value: &'a T) -> Self {
        let source = ArgSource::Value(std::ptr::from_ref(value).cast(), Layout::new::<T>());
        Self { kind: ArgKind::Value, ty: value_type_of::<T>(), source }
    }

    /// A buffer's address and length, for a `&[T]`.
    pub fn slice<T: 'static>(buffer: impl SliceArg<T> + 'a) -> Self {
        Self::buffer(ArgKind::Slice, value_type_of::<T>(), buffer)
    }

    /// A buffer's address and length, for a `DisjointSlice<T>` or a slice of atomics.
    pub fn slice_mut<T: 'static>(buffer: &'a mut impl SliceArgMut<T>) -> Self {
        Self::buffer(ArgKind::SliceMut, value_type_of::<T>(), buffer)
    }

    /// A buffer's address alone, for a `const T*`.
    pub fn pointer<T>(buffer: impl SliceArg<T> + 'a) -> Self {
        Self::buffer(ArgKind::Pointer, POINTER, buffer)
    }

    /// A buffer's address alone, for a `T*`.
    pub fn pointer_mut<T>(buffer: &'a mut impl SliceArgMut<T>) -> Self {
        Self::buffer(ArgKind::Pointer, POINTER, buffer)
    }

    fn buffer(kind: ArgKind, ty: ValueType, buffer: impl sealed::Bind + 'a) -> Self {
        Self { kind, ty, source: ArgSource::Slice(Box::new(buffer)) }
    }

    pub(super) fn bind<'b>(&'b mut self, device: &'b Device) -> Result<Bound<'b>, Error> {
        Ok(match &mut self.source {
            ArgSource::Value(..) if self.ty.size == 0 => Bound::Nothing,
            ArgSource::Value(value, layout) => Bound::Value(*value, *layout),
            ArgSource::Slice(slice) => {
                let slice = slice.bind(device)?;
                if self.kind == ArgKind::Pointer {
                    Bound::Address(slice)
                } else {
                    Bound::Slice(slice)
                }
            }
        })
    }

    /// How a kernel would declare it.
    fn declared(&self) -> Argument<&'static str> {
        let kind = match self.kind {
            ArgKind::Value | ArgKind::Pointer => ArgumentKind::Value,
            ArgKind::Slice => ArgumentKind::Slice,
            ArgKind::SliceMut => ArgumentKind::DisjointSlice,
        };
        Argument::new("_", kind, self.ty)
    }

    fn carriers(&self) -> Vec<Carrier> {
        self.declared().carriers().collect()
    }

    fn fits(&self, expected: &Argument) -> bool {
        use ArgumentKind::{AtomicSlice, DisjointSlice, GridConstant, Slice, Value};
        let kind_fits = matches!(
            (self.declared().kind, expected.kind),
            (Value, Value | GridConstant)
                | (Slice, Slice)
                | (DisjointSlice, DisjointSlice | AtomicSlice)
        );
        // A type parameter has no scalar type in the signature, and `Arg::value` finds none for a
        // raw pointer. Those two are compared by layout alone.
        let is_pointer = expected.ty == POINTER && self.ty.scalar.is_none();
        let scalar_fits = is_pointer || [None, self.ty.scalar].contains(&expected.ty.scalar);
        let layout = |ty: ValueType| (ty.size, ty.align);
        kind_fits && scalar_fits && layout(self.ty) == layout(expected.ty)
    }
}

/// What a kernel is known to take.
pub(super) enum Expected {
    Signature(Vec<Argument>),
    Sizes(Vec<u32>),
}

impl Expected {
    pub(super) fn sizes(image: &Image, entry: &str) -> Self {
        Self::Sizes(image.parameters.get(entry).cloned().unwrap_or_default())
    }

    pub(super) fn check(&self, given: &[Arg<'_>]) -> Result<(), String> {
        match self {
            Self::Signature(expected) if expected.len() != given.len() => {
                Err(format!("it takes ({}), but got {} arguments", list(expected), given.len()))
            }
            Self::Signature(expected) => {
                match expected.iter().zip(given).find(|(expected, given)| !given.fits(expected)) {
                    Some((expected, given)) => {
                        Err(format!("it takes `{expected}`, but got `{}`", given.declared()))
                    }
                    None => Ok(()),
                }
            }
            Self::Sizes(expected) => {
                let sizes: Vec<_> =
                    given.iter().flat_map(Arg::carriers).map(Carrier::size).collect();
                if sizes == *expected {
                    return Ok(());
                }
                Err(format!("its parameters have sizes {expected:?}, but the arguments {sizes:?}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scale() -> Expected {
        let float = value_type_of::<f32>();
        let argument = |name: &str, kind| Argument::new(name.to_owned(), kind, float);
        Expected::Signature(vec![
            argument("factor", ArgumentKind::Value),
            argument("data", ArgumentKind::DisjointSlice),
        ])
    }

    #[test]
    fn arguments_are_checked_against_the_signature() {
        let device = Device::cpu();
        let mut floats = device.zeros::<f32>(4).unwrap();
        let mut words = device.zeros::<u32>(4).unwrap();
        assert_eq!(scale().check(&[Arg::value(&2f32), Arg::slice_mut(&mut floats)]), Ok(()));
        let refused = |given: &[Arg<'_>], expected: &str| {
            let message = scale().check(given).unwrap_err();
            assert!(message.contains(expected), "{message}");
        };
        refused(&[Arg::value(&2f32)], "but got 1 arguments");
        refused(
            &[Arg::value(&2u32), Arg::slice_mut(&mut floats)],
            "`factor: f32`, but got `_: u32`",
        );
        refused(&[Arg::value(&2f32), Arg::slice_mut(&mut words)], "got `_: DisjointSlice<u32>`");
        refused(&[Arg::value(&2f32), Arg::slice(&floats)], "got `_: &[f32]`");
        refused(&[Arg::value(&[0u8; 4]), Arg::slice_mut(&mut floats)], "opaque(size 4, align 1)");
    }

    #[test]
    fn foreign_kernels_are_checked_by_size() {
        let mut buffer = Device::cpu().zeros::<u32>(4).unwrap();
        let fill = Expected::Sizes(vec![8, 4]);
        assert_eq!(fill.check(&[Arg::pointer_mut(&mut buffer), Arg::value(&1i32)]), Ok(()));
        let refused = fill.check(&[Arg::slice_mut(&mut buffer), Arg::value(&1i32)]).unwrap_err();
        assert!(refused.contains("[8, 4], but the arguments [8, 8, 4]"), "{refused}");
    }
}
