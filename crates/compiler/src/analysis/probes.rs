//! The ways in which host code asks the processor for its features.

use cukiln_catalog::FEATURE_TEST;

use crate::llvm::{Call, Callee};

const ASKING: [&str; 2] = ["cpuid", "xgetbv"];
/// What stands around those, as LLVM reserves `rbx`, in which `cpuid` answers.
const SAVING: [&str; 5] = ["mov", "xchg", "xor", "push", "pop"];

/// Whether it runs `cpuid` or `xgetbv`, and does nothing else.
pub(crate) fn is_probe_instruction(call: Call<'_>) -> bool {
    match call.callee() {
        Callee::Function(function) => function.name() == "llvm.x86.xgetbv",
        Callee::Asm(template) => {
            let template = template.to_lowercase();
            let lines = template.split(['\n', ';']).filter_map(|it| it.split_whitespace().next());
            let (asking, others): (Vec<_>, Vec<_>) = lines.partition(|it| ASKING.contains(it));
            let saves = |word: &&str| SAVING.contains(&word.trim_end_matches(['l', 'q']));
            !asking.is_empty() && others.iter().all(saves) && !template.contains(['[', '('])
        }
        Callee::Pointer => false,
    }
}

/// Whether it is such an instruction, or what `is_x86_feature_detected!` calls.
pub(crate) fn is_probe(call: Call<'_>) -> bool {
    is_probe_instruction(call) || call.called_function().is_some_and(|it| it.name() == FEATURE_TEST)
}
