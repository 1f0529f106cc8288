//! A crate that is reached only through another.

/// It is neither generic nor inline, so a kernel needs this crate's own bitcode.
#[inline(never)]
pub fn square(x: u32) -> u32 {
    x * x
}
