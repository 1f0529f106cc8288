//! A library that is preloaded into rustc, so that a procedural macro's `HashMap`s and `HashSet`s
//! have the same order in both passes. It is a crate of its own.
//!
//! The standard library asks for their keys through a weak `getrandom`, which it leaves open to
//! interposition, and passes `GRND_INSECURE` for nothing else. Other random numbers stay random.

use std::ffi::{c_long, c_uint};
use std::hash::{DefaultHasher, Hash, Hasher};

const GRND_INSECURE: c_uint = 4;
/// On x86-64.
const SYS_GETRANDOM: c_long = 318;

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
}

/// # Safety
///
/// `buffer` must have room for `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn getrandom(buffer: *mut u8, len: usize, flags: c_uint) -> c_long {
    if flags != GRND_INSECURE {
        // SAFETY: the same contract.
        return unsafe { syscall(SYS_GETRANDOM, buffer, len, flags) };
    }
    // Crates get different keys, as a macro may make a symbol unique with them.
    let mut hasher = DefaultHasher::new();
    ["CARGO_CRATE_NAME", "CARGO_PKG_VERSION"].map(std::env::var_os).hash(&mut hasher);
    for index in 0..len {
        hasher.write_usize(index);
        // SAFETY: the caller vouches for the room.
        unsafe { buffer.add(index).write(hasher.finish() as u8) };
    }
    len as c_long
}
