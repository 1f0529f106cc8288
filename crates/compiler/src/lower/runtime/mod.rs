//! What the host takes from libm, libc and compiler-rt. The pass `maths` links it.

pub(super) mod libc;
pub(super) mod libdevice;
pub(super) mod wide_casts;

/// Whether device code may call the function with this name.
pub(super) fn provides(name: &str) -> bool {
    libdevice::name_for(name).is_some() || libc::definition(name).is_some()
}
