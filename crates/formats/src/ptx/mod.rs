//! Reads as much of PTX as it takes to list its kernels, to follow their symbols and to join modules.

pub(crate) mod lexer;
mod merge;
pub(crate) mod outline;
mod program;
mod prune;
mod rewrite;
pub(crate) mod sizes;

pub use self::merge::{MergeError, merge};
pub use self::outline::SyntaxError;
pub use self::program::Program;
pub use self::prune::without_unreached;
pub use self::rewrite::{canonical, trim, with_version};
use crate::arch::{Arch, Variant};

/// Whether PTX for the arch `ptx` can run on every GPU that an image for `output` must support.
pub fn can_target(ptx: Arch, output: Arch) -> bool {
    ptx.to_virtual().runs_on(output.cc)
        && match ptx.variant {
            Variant::Portable => true,
            Variant::Family => !output.is_virtual || output.variant != Variant::Portable,
            Variant::Specific => output.variant == Variant::Specific,
        }
}
