//! Reads a shard, with its line tables as NVPTX must have them.
//!
//! Any emission kind but `DebugDirectivesOnly` marks the PTX as a debug build, which the assembler
//! does not optimise. This is a rewrite of text because the C API cannot change a compile unit.

use crate::error::Error;
use crate::llvm::{Context, Module};
use crate::shard::Shard;

pub(in crate::lower) fn read<'c>(shard: &Shard, context: &'c Context) -> Result<Module<'c>, Error> {
    let module = Module::parse(context, "the shard", &shard.bitcode).map_err(Error::blame_input)?;
    if !shard.kernels.line_info && shard.kernels.places.is_none() {
        return Ok(module);
    }
    let text = module
        .to_text()
        .replace("emissionKind: LineTablesOnly", "emissionKind: DebugDirectivesOnly");
    Module::parse(context, "the shard", text.as_bytes())
}
