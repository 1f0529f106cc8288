//! A plain `rust_library` between the kernel libraries and the program.

/// Whether both sides of the diamond give their own results.
#[unsafe(no_mangle)]
pub extern "C" fn diamond_holds() -> bool {
    [left::value(), right::value()] == [15, 16]
}
