//! Compiles IR for the host, so that a test can run what codegen wrote without a GPU.

use crate::error::Error;
use crate::llvm::{Context, Llvm, Machine, Module};

/// Compiles text IR to a position-independent x86-64 ELF object, with no optimisation.
pub fn compile_for_host(llvm: &Llvm, ir: &str) -> Result<Vec<u8>, Error> {
    let (context, machine) = (Context::new(llvm), Machine::host(llvm)?);
    let mut module = Module::parse(&context, "the IR for the host", ir.as_bytes())?;
    module.retarget(&machine);
    module.verify()?;
    module.emit_object(&machine)
}
