//! Runs the IR that `lower` hands to LLVM's NVPTX back end, on the host.
//!
//! The CPU executor runs what rustc made of a kernel. This runs what cukiln's passes made of it,
//! compiled for x86-64 with no further optimisation and with the GPU's intrinsics modelled. It says
//! nothing of the back end, the assembler or the memory model. This crate's API is not stable.

mod block;
mod error;
mod fusion;
mod models;
mod rewrite;

use std::process::Command;

use cukiln_compiler::{Llvm, compile_for_host};
use cukiln_io::files;
use libloading::Library;

use self::block::{Entry, Hooks, Launch};
pub use self::error::Error;

/// A module that is ready to launch.
pub struct Simulated(Library);

impl Simulated {
    /// `ir` is the `final.ll` that `lower --dump-ir` writes.
    pub fn new(llvm: &Llvm, ir: &str) -> Result<Self, Error> {
        let folder = tempfile::tempdir()?;
        let [object, library] = ["device.o", "device.so"].map(|name| folder.path().join(name));
        files::write_atomic(&object, &compile_for_host(llvm, &rewrite::for_host(ir))?)?;
        let mut cc = Command::new("cc");
        // NVPTX takes every variable to be the module's own, and the IR says so.
        let linked = cc
            .args(["-shared", "-Wl,-Bsymbolic", "-o"])
            .args([&library, &object])
            .arg("-lm")
            .output()?;
        if !linked.status.success() {
            return Err(Error::Link(String::from_utf8_lossy(&linked.stderr).into_owned()));
        }
        // SAFETY: device code has no initialisers to run.
        Ok(Self(unsafe { Library::new(&library) }?))
    }

    /// The address of a kernel, or of a variable that the host may set.
    pub fn address(&self, symbol: &str) -> Result<*mut u8, Error> {
        // SAFETY: the symbol is only an address.
        Ok(*unsafe { self.0.get::<*mut u8>(symbol) }?)
    }

    /// Runs the blocks one after another, and returns how many threads trapped. A trap ends only
    /// its own thread.
    ///
    /// # Safety
    ///
    /// `parameters` must be what `cuLaunchKernel` would take for this entry, the kernel must be safe
    /// to run on them, and no other launch of this module may be running.
    pub unsafe fn launch(
        &self,
        entry: &str,
        [grid, block]: [[u32; 3]; 2],
        parameters: *const *const u8,
    ) -> Result<usize, Error> {
        // SAFETY: `rewrite` gives each entry a function of this name and type, and `models` defines
        // the hooks with this layout. The caller vouches for the rest.
        unsafe {
            let entry = *self.0.get::<Entry>(format!("{}{entry}", rewrite::ENTRY_PREFIX))?;
            self.address(models::HOOKS)?.cast::<Hooks>().write(block::HOOKS);
            Launch { entry, parameters, grid, block }.run()
        }
    }
}
