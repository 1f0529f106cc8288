//! Gives each chain of inlined calls a made-up line, which the back end then writes in its `.loc`s.
//!
//! It would write only an instruction's innermost line, which for most Rust is one of `core`.

use std::collections::HashMap;

use crate::error::Error;
use crate::llvm::Frame;
use crate::lower::code::Code;

/// The PTX version that has `inlined_at`.
const PTX_VERSION: u32 = 72;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let shard = &code.job.shard.kernels;
    // A traced shard has only the user's lines already, and a debug build shows no inlined calls.
    if !shard.line_info || shard.places.is_some() || code.job.is_debug {
        return Ok(());
    }
    let mut lines = HashMap::new();
    for function in code.module.definitions() {
        let is_entry = code.job.kernels.iter().any(|kernel| kernel.entry == function.name());
        for instruction in function.instructions() {
            let mut chain = instruction.frames();
            if is_entry {
                drop_generated(&mut chain);
            }
            // LLVM gives line 0 to code that it has merged, which still belongs to the calls around it.
            chain.retain(|frame| frame.line > 0);
            if !chain.is_empty() {
                let line =
                    lines.entry(chain).or_insert_with_key(|it| code.inline_chains.add(it.clone()));
                instruction.set_line(*line);
            }
        }
    }
    code.require_ptx(PTX_VERSION)
}

/// A kernel's own function lies within its entry and the macro's, both at the line of `#[cuda_module]`.
/// Those stay only for what they do themselves, which is to read the arguments.
fn drop_generated(chain: &mut Vec<Frame>) {
    let is_kernels = matches!(&chain[..], [_, wrapper, inner, ..] if inner.path == wrapper.path);
    chain.drain(..if is_kernels { 2 } else { chain.len().saturating_sub(1).min(1) });
}
