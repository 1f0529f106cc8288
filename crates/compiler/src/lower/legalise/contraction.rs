//! Sets LLVM's `contract` flag wherever no label forbids fusion; see `crate::fusion`.
//!
//! NVPTX writes all other operations with `.rn`, which the assembler does not fuse either.

use crate::error::Error;
use crate::fusion::{Label, is_fusable};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut fusing = code.module.definitions();
    fusing.retain(|function| code.job.fma && !Label::Never.is_on(*function));
    for instruction in fusing.into_iter().flat_map(|it| it.instructions()).filter(is_fusable) {
        instruction.allow_contraction();
    }
    Ok(())
}
