//! Memory fences with an explicit scope. `core::sync::atomic::fence` covers the whole device.

use crate::cpu;

/// Orders this thread's accesses as the other threads of its block see them.
#[inline(never)]
pub fn threadfence_block() {
    cpu::fence();
}

/// Orders this thread's accesses as every thread on the device sees them.
#[inline(never)]
pub fn threadfence() {
    cpu::fence();
}

/// Orders this thread's accesses as the host and other devices see them.
#[inline(never)]
pub fn threadfence_system() {
    cpu::fence();
}
