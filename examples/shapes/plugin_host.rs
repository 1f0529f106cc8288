//! Opens a plug-in with kernels, beside kernels of its own. Each finds its own bundle.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: plugin_host PLUGIN")?;
    // SAFETY: the plug-in runs no code when it is opened.
    let plugin = unsafe { libloading::Library::new(path.as_os_str()) }?;
    // SAFETY: this is the function's type in c_api.rs.
    let sum_of_squares = unsafe { plugin.get::<extern "C" fn(u32) -> i64>(b"sum_of_squares") }?;

    assert_eq!(sum_of_squares(10), 285);
    assert_eq!(doubler::double_floats(&[21.0])?, [42.0]);

    // The plug-in's threads and GPU context outlive this function.
    std::mem::forget(plugin);
    Ok(())
}
