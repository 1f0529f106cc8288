//! Gives the device its own copy of a static that only caches what a fixed function computes: a
//! `LazyLock`, or a `OnceLock` that a probe of the CPU fills. The first thread to need it fills it.
//!
//! The host may put anything in another `OnceLock`, and may change a value that has a lock or an atomic
//! in it. Those stay refused.

use cukiln_catalog::PROBE_CONSTANT;

use crate::analysis::origins;
use crate::analysis::references::{References, collect_globals, held_by};
use crate::error::Error;
use crate::llvm::{Function, Instruction, Opcode, Value, Variable};
use crate::lower::code::Code;
use crate::symbol::{self, ONCE, RUNTIME};

/// The size of a `OnceLock` of some flags, or of a function.
const LARGEST_ANSWER: u64 = 16;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.job.is_debug {
        // Its calls are not inlined, so it shows no cache. But it is judged by the optimised code.
        let has_value =
            |name: &str| code.module.variable(name).is_some_and(|it| !it.is_declaration());
        code.suspects.acquit(&code.module, has_value);
        return Ok(());
    }
    let mut functions = code.module.definitions();
    functions
        .retain(|it| symbol::owner(&it.name()).starts_with(ONCE) && it.name().ends_with("::call"));
    if functions.is_empty() {
        return Ok(());
    }
    let references = References::of(&code.module);
    let calls: Vec<_> = functions.into_iter().flat_map(Function::call_sites).collect();
    let states: Vec<_> = calls.iter().map(|call| call.operand(0)).collect();
    for call in &calls {
        let Some(lazy) = host_static_in(call.operand(0)).filter(|it| !it.is_declaration()) else {
            continue;
        };
        // The closure's vtable is among the later arguments, and its methods are named after it.
        let tables = || call.arguments().skip(1).filter_map(Value::as_variable);
        let is_lazy_lock = tables().flat_map(held_by).any(|method| {
            method.name().contains("std::sync::lazy_lock::LazyLock<")
                && method.name().contains(">>::force::{closure}")
        });
        let closure = references.reach_all(tables().map(|table| table.global()));
        let holds_answer = code.module.size_of(lazy.value_type()) <= LARGEST_ANSWER
            && closure.order.iter().any(|it| it.name() == PROBE_CONSTANT);
        let may_change = code.entries().any(|(_, entry)| {
            let reach = references.reach(entry.global());
            let mut own =
                reach.order.iter().filter_map(|it| it.as_function()).filter(|it| !is_exempt(*it));
            reach.contains(lazy.global())
                && own.any(|it| {
                    it.instructions().any(|it| is_atomic_of_unknown_memory(it, entry, &states))
                })
        });
        if (is_lazy_lock || holds_answer) && !may_change {
            code.suspects.acquit(&code.module, |name| name == lazy.name());
        }
    }
    Ok(())
}

fn host_static_in(address: Value<'_>) -> Option<Variable<'_>> {
    let mut globals = Vec::new();
    collect_globals(address, &mut globals);
    globals.into_iter().filter_map(|it| it.as_variable()).find(|it| it.is_host_static())
}

fn is_exempt(function: Function<'_>) -> bool {
    [ONCE, RUNTIME].iter().any(|path| symbol::owner(&function.name()).starts_with(path))
}

/// Whether it is an atomic access that could be to a lazy value. Safe code changes a static only so.
fn is_atomic_of_unknown_memory<'m>(
    instruction: Instruction<'m>,
    entry: Function<'m>,
    states: &[Value<'m>],
) -> bool {
    let is_lazy = |variable| states.iter().any(|state| host_static_in(*state) == Some(variable));
    let is_known = |origin: Value<'m>| {
        origin.is(Opcode::Alloca)
            || origin.as_argument().is_some_and(|it| it.function() == entry)
            || origin.as_constant().is_some()
                && host_static_in(origin).is_none_or(|it| !is_lazy(it))
    };
    let access = instruction.as_access().filter(|it| it.atomic_scope().is_some());
    access.is_some_and(|it| {
        !states.contains(&it.address()) && !origins::of(it.address()).into_iter().all(is_known)
    })
}
