//! Calls every intrinsic that `examples/device_library.rs` leaves out. Each result is held to a value
//! worked out on the host, so the same program proves the CPU executor in CI and the lowerings on a GPU.
// RUN: --arch sm_90a
// USES-EVERY-INTRINSIC: hopper

mod barriers;
mod copies;
mod fragments;
mod inline_ptx;
mod launches;
mod products;

use cukiln::{Device, Error};

type Part = fn(&Device) -> Result<(), Error>;

/// Public, so that the codegen case, which builds this file as a library, has the instances.
pub fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let parts: [(&str, Part); 7] = [
        ("fragments", fragments::check),
        ("inline_ptx", inline_ptx::check),
        ("barriers", barriers::check),
        ("launches", launches::check),
        ("products", products::check),
        ("copies", copies::check),
        // A failed kernel leaves a GPU's context unusable.
        ("panic", barriers::check_panic),
    ];
    for (name, check) in parts {
        if std::env::args().nth(1).is_none_or(|wanted| wanted == name) {
            check(&device)?;
            println!("{name}: passed on {device}");
        }
    }
    Ok(())
}
