use cukiln::prelude::*;

#[kernel]
struct NotAFunction;

#[cuda_module]
fn not_a_module() {}

#[cuda_module(arch = "sm_90")]
mod with_arguments {}

#[cuda_module]
mod kernels {
    #[launch_bounds(256)]
    fn not_a_kernel() {}

    #[kernel(256)]
    fn mark_with_arguments() {}

    #[kernel]
    #[kernel]
    fn marked_twice() {}
}

#[device]
struct NotAStatic;

#[constant]
static mut MUTABLE: ConstantMemory<u32> = ConstantMemory::UNINIT;

#[constant]
static WRITABLE: ConstantMemory<std::sync::atomic::AtomicU32> = ConstantMemory::UNINIT;

#[device]
unsafe extern "C" {
    static NOT_A_FUNCTION: u32;
}

fn main() {}
