//! Leaves the level of a logging facade at its first value, which is "off", so that its macros fold
//! to nothing. A logger is host code, so on a GPU none is ever installed.
//!
//! A facade is a dependency that keeps its logger in a mutable static, as a trait object that starts
//! with no size. Its level is a mutable static that only a getter reads, for callers that only
//! compare it, and go on to the logger. The logger itself stays refused, so a wrong guess that does not cut it off fails the build.

use std::collections::{HashMap, HashSet};

use crate::analysis::intrinsics::llvm_name;
use crate::analysis::references::{References, held_by, used_by};
use crate::constant::{Flattened, has_data};
use crate::llvm::{Function, Instruction, Module, Opcode, Variable};
use crate::symbol;

pub(super) fn freeze<'m>(module: &'m Module<'m>, kernel_crates: &[String]) {
    let crate_of = |variable: &Variable<'_>| symbol::defining_crate(&variable.name());
    let mut statics = module.variables();
    statics.retain(|it| {
        it.is_host_static()
            && !it.is_declaration()
            && crate_of(it).is_some_and(|name| !kernel_crates.contains(&name))
    });
    let (loggers, others): (Vec<_>, Vec<_>) = statics.into_iter().partition(|it| is_logger(*it));
    if loggers.is_empty() {
        return;
    }
    let (references, uses) = (References::of(module), uses_by_variable(module));
    let held: HashSet<_> = module.variables().into_iter().flat_map(held_by).collect();
    for level in others.into_iter().filter(|it| !held.contains(&it.global())) {
        let logs = |function: Function<'m>| {
            let reach = references.reach(function.global());
            loggers.iter().any(|it| crate_of(it) == crate_of(&level) && reach.contains(it.global()))
        };
        let is_gate = |user: &Instruction<'m>| {
            let getter = user.function();
            only_loads(*user)
                && getter.parameters().next().is_none()
                && !getter.is_address_taken()
                && !logs(getter)
                && getter
                    .call_sites()
                    .into_iter()
                    .all(|call| logs(call.function()) && is_only_compared(call.instruction()))
        };
        if uses.get(&level).is_some_and(|users| users.iter().all(is_gate)) {
            level.set_constant(true);
        }
    }
}

/// A vtable is the address of `drop`, a size, an alignment, and then the methods.
fn is_logger(variable: Variable<'_>) -> bool {
    let tables = held_by(variable).into_iter().filter_map(|it| it.as_variable());
    tables.filter(|table| table.is_constant() && has_data(*table)).map(Flattened::of).any(|table| {
        table.address_at(24).is_some_and(|method| method.as_function().is_some())
            && table.address_at(8).is_none()
            && table.bytes[8..24] == (1u128 << 64).to_le_bytes()
    })
}

/// Unoptimised code spills a value to the stack, and compares an enum by reference.
fn is_only_compared(value: Instruction<'_>) -> bool {
    let is_comparison = |user: Instruction<'_>| {
        let callee = user.as_call().and_then(|call| call.called_function());
        let path = callee.map(|callee| symbol::demangle(&callee.name())).unwrap_or_default();
        user.is(Opcode::ICmp) || path.contains(" as core::cmp::Partial")
    };
    let is_spill = |store: Instruction<'_>| {
        let slot = store.as_op(Opcode::Store).and_then(|it| it.operand(1).as_op(Opcode::Alloca));
        let is_harmless = |user: Instruction<'_>| {
            user == store
                || is_comparison(user)
                || llvm_name(user).is_some_and(|name| name.starts_with("lifetime"))
                || user.is(Opcode::Load) && user.users().into_iter().all(is_comparison)
        };
        slot.is_some_and(|slot| slot.users().into_iter().all(is_harmless))
    };
    value.users().into_iter().all(|user| is_comparison(user) || is_spill(user))
}

fn only_loads(user: Instruction<'_>) -> bool {
    let callee = user.as_call().and_then(|call| call.called_function());
    let path = callee.map(|callee| symbol::demangle(&callee.name())).unwrap_or_default();
    user.as_load().is_some()
        || symbol::owner(&path).starts_with("core::sync::atomic::") && path.ends_with("::load")
}

fn uses_by_variable<'m>(module: &'m Module<'m>) -> HashMap<Variable<'m>, Vec<Instruction<'m>>> {
    let mut uses: HashMap<_, Vec<_>> = HashMap::new();
    for instruction in module.instructions() {
        for variable in used_by(instruction).into_iter().filter_map(|it| it.as_variable()) {
            uses.entry(variable).or_default().push(instruction);
        }
    }
    uses
}
