//! An entry's parameters: one for each carrier of each of the kernel's arguments.

use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::signature::{Argument, ArgumentKind, Carrier};
use cukiln_formats::stage::Kernel;

/// The first arch that reads a parameter in place, or takes more than [`SMALL_BYTES`] of them.
pub(crate) const LARGE_FROM_CC: ComputeCapability = ComputeCapability::from_number(70);
pub(crate) const SMALL_BYTES: u64 = 4096;
pub(crate) const LARGE_BYTES: u64 = 32764;

/// Each parameter's carrier, with the argument that it carries a part of.
pub(crate) fn of(kernel: &Kernel) -> impl Iterator<Item = (&Argument, Carrier)> {
    kernel.arguments.iter().flat_map(|argument| argument.carriers().map(move |it| (argument, it)))
}

/// The size of a kernel's parameters, padding included.
pub(crate) fn bytes(kernel: &Kernel) -> u64 {
    kernel.carriers().fold(0, |end, carrier| {
        end.next_multiple_of(carrier.align().into()) + u64::from(carrier.size())
    })
}

/// Whether it is a slice that nothing writes while the kernel runs. With a dependent launch, the kernel
/// before may.
pub(crate) fn is_unchanging(kernel: &Kernel, argument: &Argument) -> bool {
    argument.kind == ArgumentKind::Slice && !kernel.launch.dependent
}
