/// Its symbol does not name its crate, and libdevice has a function of that name too.
#[unsafe(no_mangle)]
pub extern "C" fn erff(x: f32) -> f32 {
    f32::from_bits(x.to_bits() ^ 424_242)
}
