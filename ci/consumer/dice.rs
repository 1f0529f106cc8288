//! An ordinary library, over a third-party crate, that a kernel calls.

/// The face that a die shows for `seed`.
pub fn roll(seed: u64) -> u32 {
    fastrand::Rng::with_seed(seed).u32(1..=6)
}
