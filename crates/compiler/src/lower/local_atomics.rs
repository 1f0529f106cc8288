//! Lets an atomic live in a local variable, where a GPU has no atomic instruction.
//!
//! No other thread can reach a thread's stack, so plain loads and stores do the same there.

use super::origins;
use crate::Error;
use crate::llvm::{Kind, Linkage, Machine, Module, Opcode, Value};

/// Makes each atomic operation that may get such an address test for it. The caller is to inline
/// what this adds.
pub(super) fn guard(module: &Module<'_>, machine: &Machine) -> Result<(), Error> {
    if !module.instructions().any(|instruction| instruction.is(Opcode::ALLOCA)) {
        return Ok(());
    }
    let operations = module.instructions().filter(|it| it.atomic_scope().is_some());
    let operations = operations.filter_map(|it| Some((it, address_operand(it)?)));
    let unsure: Vec<_> = operations.filter(|(it, index)| may_be_local(*it, *index)).collect();
    for (number, (operation, address)) in unsure.into_iter().enumerate() {
        let name = format!("cukiln.atomic.{number}");
        module.link_text(&dispatcher(&name, operation, address), machine)?;
        let [either, plain, atomic] = ["", ".plain", ".atomic"].map(|suffix| {
            let function = module.function(&format!("{name}{suffix}")).expect("it was linked");
            function.set_linkage(Linkage::INTERNAL);
            function
        });
        [plain, atomic].into_iter().for_each(|function| fill(function, operation));
        module.run_on(Some(plain), "lower-atomic", None)?;
        let operands: Vec<_> = operation.operands().collect();
        operation.replace_with(operation.insert_call_before(either, &operands));
    }
    Ok(())
}

/// `None` for a fence.
fn address_operand(operation: Value) -> Option<u32> {
    operation.operands().next().map(|_| operation.is(Opcode::STORE).into())
}

fn may_be_local(operation: Value, address: u32) -> bool {
    let (address, is_in_entry) =
        (operation.operand(address), operation.block().function().is_exported());
    let is_elsewhere = |origin: Value| match origin.kind() {
        Kind::ARGUMENT => is_in_entry,
        Kind::INSTRUCTION => false,
        _ => true,
    };
    address.address_space() == 0 && !origins::of(address).into_iter().all(is_elsewhere)
}

/// `name`, which takes an operation's operands, and the two empty functions that it chooses from.
fn dispatcher(name: &str, operation: Value, address: u32) -> String {
    let operands =
        operation.operands().zip(0..).map(|(it, index)| format!("{} %p{index}", it.ty()));
    let (operands, ty) = (operands.collect::<Vec<_>>().join(", "), operation.ty().to_string());
    let result = |value: &str| if ty == "void" { ty.clone() } else { format!("{ty} {value}") };
    let arm = |kind: &str| {
        let assign = if ty == "void" { String::new() } else { format!("%{kind}.result =") };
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
         }}"
    )
}

/// Makes an empty function do `operation` on its parameters.
fn fill(function: Value, operation: Value) {
    let end = function.instructions().next().expect("it returns");
    let copy = end.insert_clone_before(operation, &function.parameters().collect::<Vec<_>>());
    copy.remove_metadata("dbg");
    if end.operands().next().is_some() {
        end.set_operand(0, copy);
    }
}
