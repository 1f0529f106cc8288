//! Evaluates expressions on the device and on the host, for each pair of inputs.

use cukiln::Error;
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply<R: Copy, F: Fn(u128, u128) -> R + Copy>(
        function: F,
        pairs: &[[u128; 2]],
        mut output: DisjointSlice<R>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = function(pairs[i][0], pairs[i][1]);
        }
    }
}

/// The low bits of an input, as any type.
///
/// # Safety
///
/// All bits must be a valid `T`.
pub unsafe fn low<T>(bits: u128) -> T {
    // SAFETY: the caller's promise. It panics if `T` is too large.
    unsafe { std::mem::transmute_copy(&bits) }
}

/// A result's bits, with zeros above them.
///
/// # Safety
///
/// `T` must have no padding.
pub unsafe fn bits<T>(value: T) -> u128 {
    const { assert!(size_of::<T>() <= 16 && align_of::<T>() <= 16) };
    let mut bits = 0u128;
    // SAFETY: it fits, and leaves every byte initialised.
    unsafe { (&raw mut bits).cast::<T>().write(value) };
    bits
}

/// Whether the device's result may stand for the host's, in that order.
pub type Agreement = fn(u128, u128) -> bool;

pub fn exactly(found: u128, wanted: u128) -> bool {
    found == wanted
}

pub struct Comparison {
    device: Device,
    pairs: Vec<[u128; 2]>,
    input: DeviceBuffer<[u128; 2]>,
    failures: Vec<String>,
}

impl Comparison {
    pub fn new(device: Device, pairs: Vec<[u128; 2]>) -> Result<Self, Error> {
        Ok(Self { input: device.upload(&pairs)?, device, pairs, failures: Vec::new() })
    }

    pub fn run<const N: usize>(
        &mut self,
        agree: Agreement,
        names: [&str; N],
        function: impl Fn(u128, u128) -> [u128; N] + Copy + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let mut output = self.device.upload(&vec![[0; N]; self.pairs.len()])?;
        let config = LaunchConfig::for_num_elems(self.pairs.len());
        kernels::load(&self.device)?.apply(config, function, &self.input, &mut output)?;
        let mut first_failures = [const { None }; N];
        for (&[a, b], found) in self.pairs.iter().zip(output.to_vec()?) {
            for (at, (found, wanted)) in found.into_iter().zip(function(a, b)).enumerate() {
                if !agree(found, wanted) {
                    first_failures[at].get_or_insert_with(|| {
                        format!("{} of {a:#x} and {b:#x} is {found:#x}, not {wanted:#x}", names[at])
                    });
                }
            }
        }
        self.failures.extend(first_failures.into_iter().flatten());
        Ok(())
    }

    pub fn finish(self) {
        assert!(self.failures.is_empty(), "{}", self.failures.join("\n"));
    }
}

/// Compares expressions of `a` and `b`, or functions of the low bits of one or both, in one kernel.
macro_rules! compare {
    ($on:ident, $agree:expr, unary: $($function:expr),* $(,)?) => {
        compare!($on, $agree, |a, _b| $($function($crate::comparison::low(a))),*)
    };
    ($on:ident, $agree:expr, binary: $($function:expr),* $(,)?) => {
        compare!($on, $agree, |a, b|
            $($function($crate::comparison::low(a), $crate::comparison::low(b))),*
        )
    };
    ($on:ident, $agree:expr, |$a:ident, $b:ident| $($value:expr),* $(,)?) => {
        $on.run($agree, [$(stringify!($value)),*], |$a, $b| {
            // SAFETY: every x86-64 has these instructions, operands and results are plain numbers,
            // assembly declares all that it changes, and addresses are those of aligned locals.
            unsafe { [$($crate::comparison::bits($value)),*] }
        })?
    };
}
