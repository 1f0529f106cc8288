/// The host's build of this checks for overflow, and the device's must not.
#[inline]
pub fn step(x: u32) -> u32 {
    x * 77_777
}
