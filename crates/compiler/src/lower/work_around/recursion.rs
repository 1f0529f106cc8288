//! A warp may diverge in a recursive call, but the assembler assumes that it stays converged. It
//! then leaves out the steps that gather the warp before a barrier or a shuffle, and uses uniform
//! registers in threads that are apart.

use crate::analysis::call_graph::CallGraph;
use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::{Builder, Function, Linkage};
use crate::lower::code::Code;
use crate::symbol::address_space;

/// A conditional trap that never fires, as `%lanemask_eq` always has the thread's own bit. After a
/// possible trap the assembler no longer takes the warp to be converged.
const MAY_DIVERGE: &str = r#"%r = call i32 asm sideeffect "{ .reg .pred cukiln_never; mov.u32 $0, %lanemask_eq; setp.eq.u32 cukiln_never, $0, 0; @cukiln_never trap; }", "=r"()"#;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let module = rewriter.module;
    let (references, graph) = (References::of(module), CallGraph::of(module));
    // The cycles here are of references. Unlike those of the call graph, they leave out a function
    // that can recurse only through a pointer: its address is taken already.
    let mut recursive = module.functions();
    recursive.retain(|function| references.is_in_cycle(function.global()));
    // The assembler assumes no convergence inside a function whose address is taken.
    for (index, function) in recursive.iter().enumerate() {
        let name = format!("cukiln_recursive_{index}");
        let address = module.add_variable(&name, function.constant(), address_space::GLOBAL);
        address.set_linkage(Linkage::External);
    }
    // A call through a pointer may close a cycle that the references lack, as through a `&dyn`.
    let mut may_recurse = module.functions();
    may_recurse.retain(|function| {
        let reach = references.reach(function.global());
        let mut reached = reach.order.iter().filter_map(|global| global.as_function());
        reached.any(|it| recursive.contains(&it) || graph.calls_through_pointer(it))
    });
    for call in may_recurse.into_iter().flat_map(Function::call_sites) {
        let word = module.context().integer_type(32);
        rewriter.insert(Builder::after(call.instruction()), word, &[], MAY_DIVERGE);
    }
    Ok(())
}
