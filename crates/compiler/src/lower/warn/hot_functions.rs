//! Finds the functions in which a cliff matters: those that a kernel calls for its own work, and not to
//! panic, print or allocate.

use std::collections::HashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::references::Reach;
use crate::error::Error;
use crate::llvm::Function;
use crate::lower::code::{Code, ptx_name};

const RUNTIME: &str = "cukiln::library::runtime::";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let definitions = code.module.definitions().into_iter();
    let callees: HashMap<_, _> = definitions.map(|it| (it, hot_callees(it))).collect();
    let reach = |entry| Reach::search([entry], |it| callees[&it].iter().copied()).order;
    let reached: Vec<_> = code.entries().map(|(_, entry)| reach(entry)).collect();
    let names = reached.iter().map(|all| all.iter().map(|it| it.name()).collect()).collect();
    let symbols =
        reached.iter().flat_map(|all| &all[1..]).map(|it| ptx_name(it.global())).collect();
    (code.hot_functions, code.hot_callees) = (names, symbols);
    Ok(())
}

fn hot_callees(function: Function<'_>) -> Vec<Function<'_>> {
    // The pass `formatting` has marked `core::fmt` as `minsize`.
    let is_hot = |callee: Function<'_>| {
        !callee.is_declaration()
            && !callee.has_attribute("minsize")
            && !callee.name().starts_with(RUNTIME)
    };
    let mut calls: Vec<_> =
        function.calls().filter(|call| call.called_function().is_some_and(is_hot)).collect();
    if !calls.is_empty() {
        let cfg = Cfg::of(function);
        let goes_on = cfg.goes_on();
        calls.retain(|call| goes_on[cfg.number_of(call.instruction())]);
    }
    calls.into_iter().filter_map(|call| call.called_function()).collect()
}
