//! `print!` and `eprint!`: the text goes in pieces through a ring in host memory, which
//! `gpu::console` empties.
//!
//! CUDA's `printf` has no standard error, loses text when its buffer is full, and would mix the
//! pieces of long lines.

use std::fmt::{self, Arguments};
use std::sync::atomic::Ordering::Relaxed;

use super::{Mailbox, only_on_gpu};
use crate::library::fence::threadfence_system;

pub(crate) const SLOTS: u64 = 4096;
const TEXT_BYTES: usize = 109;

/// Starts zeroed. Pieces are numbered from 1, and each goes in the slot of its number modulo [`SLOTS`].
///
/// Stored images write it, so another layout needs another mailbox.
#[repr(C)]
pub(crate) struct Ring {
    slots: [Slot; SLOTS as usize],
    /// The number of the last piece that the host has taken.
    pub(crate) taken: u64,
}

impl Ring {
    pub(crate) fn slot(ring: *mut Self, number: u64) -> *mut Slot {
        ring.cast::<Slot>().wrapping_add((number % SLOTS) as usize)
    }
}

#[repr(C)]
pub(crate) struct Slot {
    /// Written after the piece.
    pub(crate) number: u64,
    pub(crate) piece: Piece,
}

/// Some of the text of one `print!`. It has no padding.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    /// The number of that call's first piece, by which the host joins them.
    pub(crate) first: u64,
    pub(crate) len: u8,
    pub(crate) is_last: u8,
    pub(crate) is_error: u8,
    pub(crate) text: [u8; TEXT_BYTES],
}

#[inline(never)]
fn mailbox() -> *const Mailbox<Ring> {
    only_on_gpu()
}

/// For `std::io::stdio::_print`.
#[inline(never)]
pub fn to_output(text: Arguments<'_>) {
    print(text, false);
}

/// For `std::io::stdio::_eprint`.
#[inline(never)]
pub fn to_error(text: Arguments<'_>) {
    print(text, true);
}

fn print(text: Arguments<'_>, is_error: bool) {
    let mut piece =
        Piece { first: 0, len: 0, is_last: 0, is_error: is_error.into(), text: [0; TEXT_BYTES] };
    let result = fmt::write(&mut piece, text);
    piece.is_last = 1;
    piece.send();
    assert!(result.is_ok(), "a formatting trait implementation returned an error");
}

impl Piece {
    /// Waits for a free slot, and leaves this piece there.
    #[inline(never)]
    fn send(&mut self) {
        // SAFETY: codegen defines the mailbox.
        let &Mailbox { host: ring, ref turn } = unsafe { &*mailbox() };
        if !ring.is_null() {
            let number = turn.fetch_add(1, Relaxed) + 1;
            if self.first == 0 {
                self.first = number;
            }
            // SAFETY: the loader made the ring, and the slot is this thread's from when the host has
            // taken the piece that was there until its number is written. A piece is whole words.
            unsafe {
                while number > (&raw const (*ring).taken).read_volatile() + SLOTS {}
                let slot = Ring::slot(ring, number);
                let (from, to) = ((&raw const *self).cast::<u64>(), &raw mut (*slot).piece);
                for word in 0..size_of::<Self>() / 8 {
                    to.cast::<u64>().add(word).write_volatile(from.add(word).read());
                }
                threadfence_system();
                (&raw mut (*slot).number).write_volatile(number);
                // A trap may come next.
                threadfence_system();
            }
        }
        self.len = 0;
    }
}

impl fmt::Write for Piece {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            if usize::from(self.len) >= TEXT_BYTES {
                self.send();
            }
            // SAFETY: the piece had room, or has just been emptied.
            unsafe { *self.text.get_unchecked_mut(usize::from(self.len)) = byte };
            self.len += 1;
        }
        Ok(())
    }
}
