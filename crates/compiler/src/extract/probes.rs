//! Prepares CPU probes for `lower`, where they find no feature.

use std::collections::HashSet;

use crate::analysis::probes::is_probe;
use crate::analysis::references::Reach;
use crate::llvm::{Function, Module, Opcode};
use crate::symbol::{self, BODY_PREFIX, PROBES_ATTRIBUTE};

/// Makes a probe find nothing even where rustc has answered it, as it does for SSE2. The fast path behind
/// it may be in a library of assembly.
///
/// Such a probe is only a `true`. So in a dependency that has other probes, this goes by the two functions
/// that probing macros of the usual form define there.
pub(super) fn unanswer(module: &Module<'_>) {
    for function in module
        .definitions()
        .into_iter()
        .filter(|it| it.string_attribute(PROBES_ATTRIBUTE).is_some())
    {
        let path = symbol::demangle(&function.name());
        let is_named = path.ends_with("::init_get") || path.ends_with("::InitToken>::get");
        let mut returns = function.instructions().filter(|it| it.is(Opcode::Ret));
        if let (true, Some(only), None) = (is_named, returns.next(), returns.next())
            && let Some(answer) = only.operands().next()
            && answer.ty().bits() == Some(1)
            && answer.as_integer() == Some(1)
            && function.calls().next().is_none()
        {
            only.set_operand(0, module.integer(answer.ty(), 0).value());
        }
    }
}

/// Labels the functions of each dependency that probes the CPU itself; see `lower::fast_paths`.
///
/// Under `-Ctarget-cpu` or `-Ctarget-feature` rustc answers some probes with yes, and their fast paths
/// do run. So then there are no labels.
pub(super) fn label_probing_crates(module: &Module<'_>, kernel_crates: &[String]) {
    let functions = module.definitions();
    let others = probing_functions(module).into_iter();
    let mut crates: HashSet<_> =
        others.filter_map(|it| symbol::defining_crate(&it.name())).collect();
    crates.retain(|name| !kernel_crates.contains(name));
    let is_baseline = |body: &Function<'_>| {
        body.string_attribute("target-cpu").is_none_or(|cpu| cpu == "x86-64")
            && body.string_attribute("target-features").is_none_or(|it| !it.contains('+'))
    };
    if !crates.is_empty()
        && functions.iter().filter(|it| it.name().starts_with(BODY_PREFIX)).all(is_baseline)
    {
        let is_theirs = |it: &&Function<'_>| {
            symbol::defining_crate(&it.name()).is_some_and(|it| crates.contains(&it))
        };
        functions
            .iter()
            .filter(is_theirs)
            .for_each(|it| it.set_string_attribute(PROBES_ATTRIBUTE, ""));
    }
}

/// The functions outside the standard library that probe the CPU, themselves or through it.
pub(super) fn probing_functions<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    let direct = module.definitions().into_iter().filter(|function| function.calls().any(is_probe));
    let is_library = |function: Function<'_>| {
        let name = symbol::defining_crate(&function.name());
        name.is_none_or(|name| ["core", "std", "std_detect"].contains(&&*name))
    };
    let probing = Reach::search(direct, |function| {
        let callers = is_library(function).then(|| function.call_sites()).into_iter().flatten();
        callers.map(|call| call.function())
    });
    probing.order.into_iter().filter(|function| !is_library(*function)).collect()
}
