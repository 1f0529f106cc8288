//! The library's plumbing, and functions of `std` that would ask the x86 processor.

use cukiln_formats::stage::{PANIC_MAILBOX_SYMBOL, PRINT_MAILBOX_SYMBOL};

use crate::builder::{entry, foreign, plumbing};
use crate::effects::Effects;
use crate::intrinsic::{ARCH_CONSTANT, FEATURE_TEST, Intrinsic, PROBE_CONSTANT};

fn mailbox(path: &str, symbol: &str) -> Intrinsic {
    plumbing(path, "ptr", &[])
        .ir(format!("ret ptr addrspacecast (ptr addrspace(1) @{symbol} to ptr)"))
}

pub(super) fn entries() -> Vec<Intrinsic> {
    vec![
        plumbing("arch::number", "i32", &[])
            .ir(format!("%r = load i32, ptr @{ARCH_CONSTANT}\nret i32 %r")),
        // `extract` has already replaced the static with its storage in GPU memory.
        plumbing("memory::address", "ptr", &["ptr"]).ir("ret ptr %a"),
        plumbing("shared::dynamic_address", "ptr", &[])
            .ir("ret ptr addrspacecast (ptr addrspace(3) @cukiln_dynamic_shared to ptr)"),
        plumbing("shared::align_for_tiles", "void", &[]).ir("ret void"),
        plumbing("ranks::assume", "void", &["i1"])
            .ir("br i1 %a, label %holds, label %never\nnever:\nunreachable\nholds:\nret void"),
        // The launcher makes these checks, once, for the kernels that reach them.
        plumbing("thread::require_1d_launch", "void", &[]).launch_dims(1).ir("ret void"),
        plumbing("thread::require_2d_launch", "void", &[]).launch_dims(2).ir("ret void"),
        entry("printf::vprintf", "vprintf", "void", &["ptr", "ptr"], Effects::WRITES)
            .reached_through("gpu_printf!")
            .ir("call i32 @vprintf(ptr %a, ptr %b)\nret void"),
        entry("runtime::heap::malloc", "malloc", "ptr", &["i64"], Effects::ATOMIC)
            .reached_through("std::alloc::alloc")
            .call("@malloc(i64 %a)"),
        entry("runtime::heap::free", "free", "void", &["ptr"], Effects::WRITES)
            .reached_through("std::alloc::dealloc")
            .call("@free(ptr %a)"),
        plumbing("runtime::heap::allow", "void", &[]).ir("ret void"),
        mailbox("runtime::panic::mailbox", PANIC_MAILBOX_SYMBOL),
        mailbox("runtime::print::mailbox", PRINT_MAILBOX_SYMBOL),
        // No x86 feature is there, so crates that ask take their portable path.
        foreign(FEATURE_TEST, "i1", &["i32"], Effects::PURE).ir(format!(
            "%byte = load i8, ptr @{PROBE_CONSTANT}\n%r = icmp ne i8 %byte, 0\nret i1 %r"
        )),
        // On the host this is x86's `pause`.
        foreign("core::hint::spin_loop", "void", &[], Effects::PURE).ir("ret void"),
    ]
}
