//! A crate behind an alias.

/// Whether the alias left debug assertions on.
pub const IS_DEBUG: bool = cfg!(debug_assertions);

/// One more than the square of the last two digits.
#[inline(never)]
pub fn step(x: u32) -> u32 {
    inner::square(x % 100) + 1
}
