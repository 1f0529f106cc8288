//! Expands a small aligned `memcpy` into loads and stores of up to 16 bytes. The back end would use
//! 8 at most, and would not take them from the read-only cache.

use crate::error::Error;
use crate::llvm::Builder;
use crate::lower::code::Code;

/// The longest copy that is worth its instructions.
const MAX_COPY_BYTES: u64 = 128;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, context) = (&code.module, code.module.context());
    for copy in module.calls_of("llvm.memcpy.p0.p0.i64") {
        let [to, from, len, is_volatile] = [0, 1, 2, 3].map(|index| copy.operand(index));
        let is_small = |len: &u64| (1..=MAX_COPY_BYTES).contains(len);
        let (Some(len), Some(0)) = (len.as_integer().filter(is_small), is_volatile.as_integer())
        else {
            continue;
        };
        let align = copy.argument_alignment(0).min(copy.argument_alignment(1));
        let Some(piece) = [16, 8, 4].into_iter().find(|piece| *piece <= align && len % piece == 0)
        else {
            continue;
        };
        let (builder, ty) =
            (Builder::before(copy.instruction()), context.words_type(piece as u32 / 4));
        for index in 0..len / piece {
            let index = module.integer(context.integer_type(32), index).value();
            let [to, from] = [to, from].map(|base| builder.element_address(ty, base, index));
            builder.store(builder.load(ty, from, piece as u32).value(), to, piece as u32);
        }
        copy.erase();
    }
    Ok(())
}
