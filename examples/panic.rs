//! A panic in a kernel fails the launch. With line info, the error says where it was, and why.

use cukiln::ErrorKind;
use cukiln::cudarc::driver::{result, sys};
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    /// # Safety
    ///
    /// `output` must be valid for a write, and the launch must have one thread.
    #[kernel]
    #[allow(clippy::get_unwrap)]
    pub unsafe fn fetch(input: &[u32], index: usize, output: *mut u32) {
        let value = *input.get(index).unwrap();
        // SAFETY: the caller vouches for it.
        unsafe { output.write(value) };
    }
}

/// Host memory that a kernel can write. Unlike a buffer, it can still be read after a GPU traps.
fn shared_word(device: &Device) -> Result<*mut u32, cukiln::Error> {
    if !device.is_gpu() {
        return Ok(Box::into_raw(Box::new(0)));
    }
    // SAFETY: the word is written before it is read.
    Ok(unsafe { result::malloc_host(4, sys::CU_MEMHOSTALLOC_DEVICEMAP) }?.cast())
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    let (config, input, output) =
        (LaunchConfig::linear(1, 1), device.upload(&[7, 8])?, shared_word(&device)?);
    // SAFETY: the word is valid, each launch has one thread, and each is over when it returns.
    let (error, stored) = unsafe {
        module.fetch(config, &input, 1, output)?;
        assert_eq!(output.read_volatile(), 8);
        (module.fetch(config, &input, 2, output).unwrap_err(), output.read_volatile())
    };
    assert_eq!((error.kind(), stored), (ErrorKind::KernelFailed, 8), "{error}");
    let message = error.to_string();
    assert!(
        message.contains("`panic::kernels::fetch`") && message.contains("panicked"),
        "{message}"
    );
    if let Some((_, place)) = message.split_once("panicked at ") {
        let line =
            include_str!("panic.rs").lines().position(|line| line.contains("input.get(index)"));
        assert!(place.contains(&format!("panic.rs:{}:", line.unwrap() + 1)), "{message}");
    }
    if !message.contains("or trapped") {
        assert!(message.contains("called `Option::unwrap()` on a `None` value"), "{message}");
    }
    println!("as it should, on {device}: {message}");
    Ok(())
}
