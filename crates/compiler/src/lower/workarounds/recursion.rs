//! A warp does not keep together through a recursion, but the assembler takes it to. It then leaves
//! out the steps that gather the warp before a barrier or a shuffle, and shares registers among
//! threads that are apart.

use super::Rewriter;
use crate::graph::Graph;
use crate::llvm::{Kind, Linkage, Value};
use crate::symbol::address_space;

/// Never traps, as each thread has its own bit in the mask. After what may, the assembler no longer
/// takes the warp to be together. It does not after a call through a pointer either.
const MAY_DIVERGE: &str = r#"%r = call i32 asm sideeffect "{ .reg .pred cukiln_never; mov.u32 $0, %lanemask_eq; setp.eq.u32 cukiln_never, $0, 0; @cukiln_never trap; }", "=r"()"#;

pub(super) fn expect_divergence(rewriter: &mut Rewriter<'_>) {
    let (module, graph) = (rewriter.module, Graph::of(rewriter.module));
    let recursive: Vec<_> =
        module.functions().into_iter().filter(|it| graph.is_in_cycle(*it)).collect();
    // Within the function, it is enough that its address is taken.
    for (index, function) in recursive.iter().enumerate() {
        let name = format!("cukiln_recursive_{index}");
        let address = module.add_variable(&name, *function, address_space::GLOBAL);
        address.set_linkage(Linkage::EXTERNAL);
    }
    let may_recurse = |function: &Value| {
        let reach = graph.reach(*function);
        let mut callees = reach.order.iter().filter(|it| it.kind() == Kind::FUNCTION);
        callees.any(|it| recursive.contains(it) || calls_through_pointer(*it))
    };
    for call in module
        .functions()
        .into_iter()
        .filter(may_recurse)
        .flat_map(Value::calls)
        .collect::<Vec<_>>()
    {
        rewriter.insert(call.next(), module.integer_type(32), &[], MAY_DIVERGE);
    }
}

/// Such a call may close a cycle that the graph lacks, as through a `&dyn` argument.
fn calls_through_pointer(function: Value) -> bool {
    let mut callees = function.instructions().filter_map(Value::callee);
    callees.any(|callee| callee.kind() != Kind::FUNCTION && callee.as_assembly().is_none())
}
