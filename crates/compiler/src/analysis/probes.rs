//! The ways in which host code asks the processor for its features.

use cukiln_catalog::FEATURE_TEST;

use crate::llvm::{Call, Callee};

const ASKING: [&str; 2] = ["cpuid", "xgetbv"];

/// Whether it runs `cpuid` or `xgetbv`, and does nothing else.
pub(crate) fn is_probe_instruction(call: Call<'_>) -> bool {
    match call.callee() {
        Callee::Function(function) => function.name() == "llvm.x86.xgetbv",
        Callee::Asm(template) => {
            let template = template.to_lowercase();
            let lines = template.split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty());
            let (asking, others): (Vec<_>, Vec<_>) = lines.partition(|line| ASKING.contains(line));
            !asking.is_empty() && others.into_iter().all(is_preparation)
        }
        Callee::Pointer => false,
    }
}

/// Whether it is such an instruction, or what `is_x86_feature_detected!` calls.
pub(crate) fn is_probe(call: Call<'_>) -> bool {
    is_probe_instruction(call) || call.called_function().is_some_and(|it| it.name() == FEATURE_TEST)
}

/// Whether a line of assembly only clears a register, or saves or restores `rbx`, which LLVM reserves and in
/// which `cpuid` answers.
fn is_preparation(line: &str) -> bool {
    let words: Vec<_> = line.split([' ', '\t', ',', '%']).filter(|word| !word.is_empty()).collect();
    match words[..] {
        _ if line.contains(['[', '(']) => false,
        ["xor" | "xorl" | "xorq", a, b] => a == b,
        [name, ref operands @ ..] => {
            ["mov", "xchg", "push", "pop"].contains(&name.trim_end_matches(['l', 'q']))
                && operands.iter().any(|it| ["rbx", "ebx"].contains(it))
        }
        [] => true,
    }
}
