//! Memory fences with an explicit scope. `core::sync::atomic::fence` covers the whole device.

use crate::cpu::operations::{barriers, copies};

/// Orders this thread's accesses as the other threads of its block see them.
#[inline(never)]
pub fn threadfence_block() {
    barriers::thread_fence();
}

/// Orders this thread's accesses as every thread on the device sees them.
#[inline(never)]
pub fn threadfence() {
    barriers::thread_fence();
}

/// Orders this thread's accesses as the host and other devices see them.
#[inline(never)]
pub fn threadfence_system() {
    barriers::thread_fence();
}

/// Orders this thread's accesses as the other threads of its cluster see them.
#[inline(never)]
pub fn threadfence_cluster() {
    barriers::thread_fence();
}

/// Makes the `Mbarrier`s that this thread has initialised visible to its cluster, at the next barrier.
#[inline(never)]
pub fn mbarrier_init() {}

/// Orders this thread's accesses to shared memory with those of later copies and `wgmma`s.
#[inline(never)]
pub fn proxy_async_shared() {
    copies::proxy_fence();
}

/// The same for global memory too.
#[inline(never)]
pub fn proxy_async() {
    proxy_async_shared();
}
