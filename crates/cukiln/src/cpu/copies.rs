//! A thread's unfinished `cp.async` copies.

use std::collections::VecDeque;

struct Copy {
    to: *mut u8,
    from: *const u8,
    len: usize,
}

#[derive(Default)]
pub(crate) struct AsyncCopies {
    open: Vec<Copy>,
    groups: VecDeque<Vec<Copy>>,
}

impl AsyncCopies {
    /// # Safety
    ///
    /// Both addresses must stay valid for `len` bytes until the copy is finished.
    pub(crate) unsafe fn start(&mut self, to: *mut u8, from: *const u8, len: usize) {
        assert!((to.addr() | from.addr()).is_multiple_of(len), "cp.async needs aligned addresses");
        self.open.push(Copy { to, from, len });
    }

    pub(crate) fn commit(&mut self) {
        self.groups.push_back(std::mem::take(&mut self.open));
    }

    pub(crate) fn finish_all_but(&mut self, newest: usize) {
        let finished = self.groups.len().saturating_sub(newest);
        for Copy { to, from, len } in self.groups.drain(..finished).flatten() {
            // SAFETY: `start`'s caller vouched for the addresses.
            unsafe { to.copy_from(from, len) };
        }
    }
}
