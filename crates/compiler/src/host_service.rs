//! Recognises the ways into the operating system, by their Rust paths.

use crate::symbol;

/// What the operating system gives the host and nothing gives a GPU.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum HostService {
    /// The C library's allocator. Rust's own is the device runtime's.
    Malloc,
    Io,
    ThreadLocal,
}

/// The service that the function at `path` is the way into.
pub(crate) fn host_service(path: &str) -> Option<HostService> {
    const HEAP: [&str; 6] = ["malloc", "calloc", "realloc", "free", "posix_memalign", "mmap"];
    const IO: [&str; 11] = [
        "std::io::stdio::",
        "std::fs::",
        "std::net::tcp::",
        "std::net::udp::",
        "std::env::",
        "std::process::",
        "std::thread::",
        "std::time::",
        "std::os::",
        "std::sys::",
        "std::backtrace::",
    ];
    let owner = symbol::owner(path);
    if HEAP.contains(&path) {
        Some(HostService::Malloc)
    } else if owner.starts_with("std::sys::thread_local::") {
        Some(HostService::ThreadLocal)
    } else if path == "std::process::abort" || owner.starts_with(symbol::ONCE) {
        // One is a trap, as a panic is, and the other spins.
        None
    } else if owner.starts_with("std::thread::local::") {
        // It leads to the variable itself, which has the name that the user knows.
        None
    } else {
        IO.iter().any(|prefix| owner.starts_with(prefix)).then_some(HostService::Io)
    }
}
