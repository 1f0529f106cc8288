//! Lets an atomic live in a local variable, where a GPU has no atomic instruction.
//!
//! No other thread can reach a thread's stack, so plain loads and stores do the same there.

use crate::analysis::origins;
use crate::error::Error;
use crate::llvm::{Access, Builder, Function, Module, Opcode, Value};
use crate::lower::code::Code;

/// Guards each atomic operation that may point into local memory with `isspacep.local`.
pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &mut code.module;
    let name = |number: usize| format!("cukiln.atomic.{number}");
    let operations = unsure_operations(module).into_iter().enumerate();
    let texts: Vec<_> = operations.map(|(number, it)| dispatcher(&name(number), it)).collect();
    if texts.is_empty() {
        return Ok(());
    }
    module.link_helpers(&texts.concat())?;
    // No handle lives through a link, so the same operations are found again.
    module.run_on("lower-atomic", None, |module| {
        let operations = unsure_operations(module).into_iter().enumerate();
        operations.map(|(number, operation)| dispatch(operation, &name(number))).collect()
    })
}

fn unsure_operations<'m>(module: &'m Module<'m>) -> Vec<Access<'m>> {
    let instructions = module.instructions();
    if !instructions.iter().any(|instruction| instruction.is(Opcode::Alloca)) {
        return Vec::new();
    }
    let atomics = instructions.into_iter().filter(|it| it.atomic_scope().is_some());
    atomics.filter_map(|it| it.as_access()).filter(|it| may_be_local(*it)).collect()
}

fn may_be_local(operation: Access<'_>) -> bool {
    let (address, is_in_entry) = (operation.address(), operation.function().is_exported());
    let is_elsewhere = |origin: Value<'_>| {
        origin.as_constant().is_some() || is_in_entry && origin.as_argument().is_some()
    };
    address.ty().address_space() == Some(0) && !origins::of(address).into_iter().all(is_elsewhere)
}

/// Replaces an operation with a call of its dispatcher `name`, and returns the function whose copy
/// of it is to become plain loads and stores.
fn dispatch<'m>(operation: Access<'m>, name: &str) -> Function<'m> {
    let [either, plain, atomic] = ["", ".plain", ".atomic"].map(|suffix| {
        operation.module().function(&format!("{name}{suffix}")).expect("it was linked")
    });
    [plain, atomic].into_iter().for_each(|function| fill(function, operation));
    let operands: Vec<_> = operation.operands().collect();
    operation
        .replace_with(Builder::before(operation.instruction()).call(either, &operands).value());
    plain
}

/// `name`, which takes an operation's operands, and the two empty functions that it chooses from.
fn dispatcher(name: &str, operation: Access<'_>) -> String {
    let address = operation.address_index();
    let operands =
        operation.operands().zip(0..).map(|(it, index)| format!("{} %p{index}", it.ty()));
    let (operands, ty) = (operands.collect::<Vec<_>>().join(", "), operation.ty().to_string());
    let result =
        |value: &str| if operation.ty().is_void() { ty.clone() } else { format!("{ty} {value}") };
    let arm = |kind: &str| {
        let assign =
            if operation.ty().is_void() { String::new() } else { format!("%{kind}.result =") };
        let result = result(&format!("%{kind}.result"));
        format!("{kind}:\n{assign} call {ty} @{name}.{kind}({operands})\nret {result}")
    };
    let (plain, atomic, nothing) = (arm("plain"), arm("atomic"), result("poison"));
    format!(
        "define {ty} @{name}.plain({operands}) alwaysinline {{ ret {nothing} }}
         define {ty} @{name}.atomic({operands}) alwaysinline {{ ret {nothing} }}
         define {ty} @{name}({operands}) alwaysinline {{
         %is_local = call i1 @llvm.nvvm.isspacep.local(ptr %p{address})
         br i1 %is_local, label %plain, label %atomic
         {plain}
         {atomic}
         }}\n"
    )
}

/// Makes an empty function do `operation` on its parameters.
fn fill<'m>(function: Function<'m>, operation: Access<'m>) {
    let end = function.first_after_allocas();
    let parameters: Vec<_> = function.parameters().map(|parameter| parameter.value()).collect();
    let copy = Builder::before(end).copy(operation.instruction(), &parameters);
    copy.remove_metadata("dbg");
    if end.operands().next().is_some() {
        end.set_operand(0, copy.value());
    }
}
