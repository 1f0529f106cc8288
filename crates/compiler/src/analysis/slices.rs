//! Which loads read a kernel's `&[T]` arguments.

use cukiln_formats::signature::{Carrier, ValueType};
use cukiln_formats::stage::Kernel;

use super::origins;
use crate::llvm::{Access, Function, Instruction, Value};
use crate::parameters;

/// A `&[T]` argument, as two of an entry's parameters.
#[derive(Clone, Copy)]
pub(crate) struct Slice<'m> {
    pub(crate) start: Value<'m>,
    pub(crate) len: Value<'m>,
    pub(crate) element: ValueType,
}

pub(crate) struct Slices<'m>(Vec<Slice<'m>>);

impl<'m> Slices<'m> {
    pub(crate) fn of(entry: Function<'m>, kernel: &Kernel) -> Self {
        let values: Vec<_> = entry.parameters().map(|parameter| parameter.value()).collect();
        let starts = parameters::of(kernel).enumerate().filter(|(_, (argument, carrier))| {
            *carrier == Carrier::Pointer && parameters::is_unchanging(kernel, argument)
        });
        let slices = starts.map(|(index, (argument, _))| Slice {
            start: values[index],
            len: values[index + 1],
            element: argument.ty,
        });
        Self(slices.collect())
    }

    /// A simple load that can read nothing but slices, with those that it may read.
    pub(crate) fn read_by(
        &self,
        instruction: Instruction<'m>,
    ) -> Option<(Access<'m>, Vec<Slice<'m>>)> {
        let load = instruction.as_load().filter(|load| load.is_simple())?;
        let slice = |origin| self.0.iter().copied().find(|slice| slice.start == origin);
        let slices: Vec<_> =
            origins::of(load.address()).into_iter().map(slice).collect::<Option<_>>()?;
        (!slices.is_empty()).then_some((load, slices))
    }
}
