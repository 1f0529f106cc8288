//! Copies from global to shared memory that bypass the registers.
//!
//! The CPU executor delays each copy until a wait covers it, so a missing wait gives stale data.

use crate::cpu;

macro_rules! copies {
    ($($name:ident: $bytes:literal, $cache:literal;)*) => {$(
        #[doc = concat!("Starts a copy of ", $bytes, " bytes, cached ", $cache, ".")]
        ///
        /// # Safety
        ///
        /// `shared` must point into shared memory and `global` into global memory, both valid for
        /// and aligned to the size of the copy. Nothing may use the destination until a wait covers
        /// the copy.
        #[inline(never)]
        pub unsafe fn $name(shared: *mut u32, global: *const u32) {
            // SAFETY: the caller vouches for both addresses.
            cpu::with_thread(|thread| unsafe {
                thread.copies().start(shared.cast(), global.cast(), $bytes)
            });
        }
    )*};
}

copies! {
    cp_async_ca_4: 4, "at all levels";
    cp_async_ca_8: 8, "at all levels";
    cp_async_ca_16: 16, "at all levels";
    cp_async_cg_16: 16, "in L2 only";
}

/// Closes a group of the copies that this thread has started since the last group.
#[inline(never)]
pub fn cp_async_commit_group() {
    cpu::with_thread(|thread| thread.copies().commit());
}

/// Waits until at most `max_pending` of this thread's groups are unfinished.
#[inline(never)]
pub fn cp_async_wait_group(max_pending: u32) {
    cpu::with_thread(|thread| thread.copies().finish_all_but(max_pending as usize));
}

/// Waits for every copy that this thread has started.
#[inline(never)]
pub fn cp_async_wait_all() {
    cp_async_commit_group();
    cp_async_wait_group(0);
}
