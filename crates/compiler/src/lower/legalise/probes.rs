//! Turns `cpuid` and `xgetbv` into loads of a constant that is still unknown. `probe_caches` makes it
//! zero, once it has seen which statics depend on it.

use cukiln_catalog::PROBE_CONSTANT;

use crate::analysis::probes::is_probe_instruction;
use crate::error::Error;
use crate::llvm::Builder;
use crate::lower::code::Code;

/// More than all the registers that an `asm!` can have as outputs.
pub(in crate::lower) const PROBE_BYTES: u64 = 256;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &code.module;
    let unknown = module.undef(module.context().bytes_type(PROBE_BYTES));
    let answers = module.add_constant(PROBE_CONSTANT, unknown);
    answers.drop_initializer();
    answers.set_constant(true);
    for call in module.calls().into_iter().filter(|call| is_probe_instruction(*call)) {
        if call.ty().is_void() {
            call.erase();
        } else if module.size_of(call.ty()) <= PROBE_BYTES {
            let answer = Builder::before(call.instruction()).load(call.ty(), answers.value(), 1);
            call.replace_with(answer.value());
        }
    }
    Ok(())
}
