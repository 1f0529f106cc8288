//! Finds the kernels whose stack the assembler cannot size, and makes recursive functions check it.
//!
//! Only the assembler knows how large a frame is, so the finalizer does the sums.

use std::collections::BTreeSet;

use cukiln_formats::stage::{Calls, STACK_GUARD_SYMBOL};

use crate::analysis::call_graph::CallGraph;
use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::{Builder, Function};
use crate::lower::code::{Code, ptx_name};

const MARK_TOP: &str = "cukiln.stack.mark_top";
const CHECK: &str = "cukiln.stack.check";

/// Adds the checks, and describes each entry that recurses or calls through a pointer.
pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, mut loading) = (&code.module, std::mem::take(&mut code.loading));
    let (references, graph) = (References::of(module), CallGraph::of(module));
    let mut recursive = module.definitions();
    recursive.retain(|function| graph.may_call_itself(*function));

    let mut recursing_entries = Vec::new();
    for (_, entry) in code.entries() {
        let reach = references.reach(entry.global());
        let functions = || {
            let reached = reach.order.iter().filter_map(|global| global.as_function());
            reached.filter(|function| !function.is_declaration())
        };
        let own_recursive = recursive.iter().filter(|it| reach.contains(it.global()));
        let calls = Calls {
            functions: functions().map(|it| ptx_name(it.global())).collect(),
            recursive: own_recursive.map(|it| ptx_name(it.global())).collect(),
        };
        let recurses = !calls.recursive.is_empty();
        recursing_entries.extend(recurses.then_some(entry));
        if recurses || functions().any(|it| graph.calls_through_pointer(it)) {
            loading.calls.insert(entry.name(), calls);
        }
    }
    if !loading.calls.is_empty() {
        loading.private_functions = private_functions(code, &graph);
    }

    if !recursing_entries.is_empty() {
        for (name, callers) in [(MARK_TOP, recursing_entries), (CHECK, recursive)] {
            let helper = module.declare(name, module.context().procedure_type(&[]));
            for caller in callers {
                Builder::before(caller.first_after_allocas()).call(helper, &[]);
            }
        }
        code.module.link_helpers(&helpers())?;
    }
    code.loading = loading;
    Ok(())
}

/// The functions that only direct calls from this module's entries reach. Other code may call an
/// exported function, and one kernel may leave a function pointer in memory for another.
fn private_functions<'m>(code: &'m Code<'_>, graph: &CallGraph<'m>) -> BTreeSet<String> {
    let mut functions = code.module.definitions();
    functions.retain(|it| code.job.kernels.iter().all(|kernel| kernel.entry != it.name()));
    let (open, closed): (Vec<Function<'m>>, Vec<_>) =
        functions.into_iter().partition(|it| it.is_exported() || it.is_address_taken());
    let reached = graph.called_from(&open);
    closed.into_iter().filter(|it| !reached.contains(*it)).map(|it| ptx_name(it.global())).collect()
}

/// Local addresses are the same in every thread, and the stack grows down. So one variable can hold
/// the top for all of them. The room starts unlimited, for an image that cukiln did not load.
fn helpers() -> String {
    let probe = r#"call i32 asm sideeffect "{ .local .b32 cukiln_stack_probe; mov.u32 $0, cukiln_stack_probe; }", "=r"()"#;
    let field = |offset: u32| {
        format!(
            "ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @{STACK_GUARD_SYMBOL}, i64 {offset})"
        )
    };
    let (overflowed, top, room, unlimited) = (field(0), field(8), field(12), i32::MAX);
    format!(
        r#"@{STACK_GUARD_SYMBOL} = addrspace(1) externally_initialized global
          {{ i64, i32, i32 }} {{ i64 0, i32 0, i32 {unlimited} }}, align 16
        declare void @llvm.trap()

        define void @{MARK_TOP}() alwaysinline nounwind {{
          %here = {probe}
          %top = load i32, {top}, align 8
          %is_known = icmp eq i32 %top, %here
          br i1 %is_known, label %done, label %mark
        mark:
          store i32 %here, {top}, align 8
          br label %done
        done:
          ret void
        }}

        define void @{CHECK}() alwaysinline nounwind {{
          %here = {probe}
          %top = load i32, {top}, align 8
          %room = load i32, {room}, align 4
          %used = sub i32 %top, %here
          %fits = icmp sle i32 %used, %room
          br i1 %fits, label %done, label %overflow
        overflow:
          %flag = load ptr, {overflowed}, align 16
          store volatile i32 1, ptr %flag, align 4
          fence seq_cst
          call void @llvm.trap()
          unreachable
        done:
          ret void
        }}"#
    )
}
