//! Settles whether each function of the standard library may fuse; see `crate::fusion`.
//!
//! One that exact code or a pointer reaches stays exact, and callers that fuse get a twin of it.

use crate::analysis::call_graph::CallGraph;
use crate::analysis::references::Reach;
use crate::error::Error;
use crate::fusion::{Label, is_fusable};
use crate::llvm::{Function, Module};
use crate::lower::code::Code;
use crate::lower::text::line_tables;
use crate::symbol;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let twins = if code.job.fma { redirect_to_twins(&code.module) } else { Vec::new() };
    if twins.iter().all(|(_, twin)| code.module.function(twin).is_none()) {
        return Ok(());
    }
    // The C API cannot clone a function, so the twins come from a second copy of the shard. All of
    // that is `linkonce`, so the link takes only them, and they share everything else.
    let copy = line_tables::read(code.job.shard, code.module.context())?;
    for (name, twin) in twins {
        copy.function(&name).expect("it is the same shard").rename(&twin);
    }
    code.module.link(copy)
}

/// Returns the name of each function that stays exact, with that of its twin.
fn redirect_to_twins<'m>(module: &'m Module<'m>) -> Vec<(String, String)> {
    let (functions, graph) = (module.functions(), CallGraph::of(module));
    let follows_caller = |function: &Function<'m>| Label::AsCaller.is_on(*function);
    let following = || functions.iter().copied().filter(follows_caller);

    let computing = following().filter(|it| it.instructions().any(|it| is_fusable(&it)));
    let with_arithmetic = Reach::search(computing, |function| {
        function.call_sites().into_iter().map(|call| call.function()).filter(follows_caller)
    });
    let labelled_exact = functions.iter().copied().filter(|it| Label::Never.is_on(*it));
    let exact_roots = labelled_exact.chain(following().filter(|it| it.is_address_taken()));
    let exact = Reach::search(exact_roots, |it| graph.direct_callees(it).filter(follows_caller));

    let mut twins = Vec::new();
    for function in following().filter(|it| exact.contains(*it) && with_arithmetic.contains(*it)) {
        Label::Never.put_on(function);
        let (name, twin) = (function.name(), symbol::variant(&function.name(), "fused"));
        for call in function.call_sites().into_iter().filter(|it| !exact.contains(it.function())) {
            call.set_callee(module.declare(&twin, function.function_type()));
        }
        twins.push((name, twin));
    }
    twins
}
