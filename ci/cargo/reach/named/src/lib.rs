/// Its symbol does not name its crate.
#[unsafe(no_mangle)]
pub extern "C" fn named_step(x: u32) -> u32 {
    x ^ 424_242
}
