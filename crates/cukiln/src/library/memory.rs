//! Maps a `SharedArray`, `DeviceGlobal` or `ConstantMemory` static to its storage.
//!
//! Its layout differs between rustc's two passes. In the device pass it starts with a header, and
//! codegen replaces it with a GPU variable. In the host pass it starts with the CPU executor's
//! storage. Either way its address is that of its contents, so a kernel may cast the address.

use std::mem::{forget, transmute_copy};

use cukiln_formats::descriptor::MemoryHeader;

use crate::cpu;

pub(super) const IS_DEVICE_PASS: bool = option_env!("CUKILN_DEVICE_PASS").is_some();

pub(super) struct Pass<const IS_DEVICE: bool>;

pub(super) trait Choose {
    type Of<Device, Host>;
}

impl Choose for Pass<true> {
    type Of<Device, Host> = Device;
}

impl Choose for Pass<false> {
    type Of<Device, Host> = Host;
}

/// The type for the pass that is being compiled.
pub(super) type PerPass<Device, Host> = <Pass<IS_DEVICE_PASS> as Choose>::Of<Device, Host>;

/// The value for the pass that is being compiled.
pub(super) const fn per_pass<Device, Host>(device: Device, host: Host) -> PerPass<Device, Host> {
    // SAFETY: each arm copies a value to its own type, and the originals are forgotten.
    let chosen =
        unsafe { if IS_DEVICE_PASS { transmute_copy(&device) } else { transmute_copy(&host) } };
    forget((device, host));
    chosen
}

/// The address of the storage that `header` describes.
///
/// On the GPU the argument already points to the storage and no header is there, so callers must
/// not read through it. The CPU executor gets only the headers of `shared_array!`.
///
/// # Safety
///
/// `header` must point to a whole static or constant that starts with the header.
#[inline(never)]
pub(crate) unsafe fn address(header: *const MemoryHeader) -> *mut u8 {
    // SAFETY: the same contract.
    cpu::with_thread(|thread| thread.shared().of_site(unsafe { &*header }))
}
