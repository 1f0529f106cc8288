//! Decides which functions may fuse a product and a sum.
//!
//! Rust never fuses them, and crates rely on that. So `extract` labels each function by the crate
//! that defines it, and `lower` fuses only where the label allows. The standard library follows its
//! caller, as generic code does its arithmetic through `core`'s operators and iterators.

use std::collections::HashSet;

use crate::llvm::{Kind, Module, Opcode, Value};
use crate::{Error, symbol};

/// A function's label. One that has none may fuse, as all did in older shards.
const ATTRIBUTE: &str = "cukiln-fuse";
const ALWAYS: &str = "always";
const NEVER: &str = "never";
const AS_CALLER: &str = "as-caller";

const STD_CRATES: [&str; 3] = ["core", "alloc", "std"];

/// The names of the crates that may fuse.
pub(crate) struct FusingCrates(Vec<String>);

impl FusingCrates {
    pub(crate) fn new(root: &str, others: &[String]) -> Self {
        let names = [root, "cukiln"].into_iter().chain(others.iter().map(String::as_str));
        Self(names.map(|name| name.replace('-', "_")).collect())
    }

    /// Labels the functions that a link has just taken from the crate `source`.
    pub(crate) fn label(&self, module: &Module<'_>, source: &str) {
        let is_new = |it: &Value| !it.is_declaration() && it.text_attribute(ATTRIBUTE).is_none();
        for function in module.functions().into_iter().filter(is_new) {
            let name = function.name();
            // Only the precompiled standard library has legacy symbols. `#[no_mangle]` code is not
            // generic, so it is defined where it was compiled.
            let defining = symbol::defining_crate(&name)
                .unwrap_or_else(|| if name.starts_with("_ZN") { "std" } else { source }.to_owned());
            let label = match defining.as_str() {
                _ if self.0.iter().any(|name| *name == defining || name == "*") => ALWAYS,
                name if STD_CRATES.contains(&name) => AS_CALLER,
                _ => NEVER,
            };
            function.set_text_attribute(ATTRIBUTE, label);
        }
    }
}

fn has_label(function: Value, label: &str) -> bool {
    function.kind() == Kind::FUNCTION
        && function.text_attribute(ATTRIBUTE).is_some_and(|it| it == label)
}

fn may_contract(instruction: &Value) -> bool {
    matches!(instruction.opcode(), Opcode::FADD | Opcode::FSUB | Opcode::FMUL)
}

/// `roots`, and the functions that follow their caller and that `next` leads to from those.
fn followers<I: IntoIterator<Item = Value>>(
    roots: impl Iterator<Item = Value>,
    next: impl Fn(Value) -> I,
) -> HashSet<Value> {
    let (mut pending, mut found): (Vec<_>, _) = (roots.collect(), HashSet::new());
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(next(function).into_iter().filter(|it| has_label(*it, AS_CALLER)));
        }
    }
    found
}

fn callees(function: Value) -> impl Iterator<Item = Value> {
    function.instructions().filter_map(Value::callee)
}

/// Settles the functions that follow their caller. Those that exact code or a pointer reaches stay
/// exact, and fusing callers get a twin of each, from the second copy of the shard that `read` gives.
pub(crate) fn separate<'c>(
    module: &Module<'c>,
    read: impl FnOnce() -> Result<Module<'c>, Error>,
) -> Result<(), Error> {
    let functions = module.functions();
    let following = || functions.iter().copied().filter(|it| has_label(*it, AS_CALLER));
    let with_arithmetic =
        followers(following().filter(|it| it.instructions().any(|it| may_contract(&it))), |it| {
            it.calls().into_iter().map(|call| call.block().function())
        });
    let exact_roots = functions.iter().copied().filter(|it| has_label(*it, NEVER));
    let exact =
        followers(exact_roots.chain(following().filter(|it| it.is_address_taken())), callees);

    let mut twins = Vec::new();
    for function in following().filter(|it| exact.contains(it) && with_arithmetic.contains(it)) {
        function.set_text_attribute(ATTRIBUTE, NEVER);
        let (name, twin) = (function.name(), symbol::variant(&function.name(), "fused"));
        for call in function.calls() {
            if !exact.contains(&call.block().function()) {
                call.set_callee(module.declare(&twin, function.value_type()));
            }
        }
        twins.push((name, twin));
    }
    if twins.iter().all(|(_, twin)| module.function(twin).is_none()) {
        return Ok(());
    }
    // All of a shard is `linkonce`, so only the twins come, and they share all else.
    let copy = read()?;
    for (name, twin) in twins {
        copy.function(&name).expect("it is the same shard").rename(&twin);
    }
    module.link(copy)
}

/// Lets LLVM fuse wherever no label forbids it. NVPTX writes all other operations with `.rn`, which
/// the assembler does not fuse either.
pub(crate) fn allow(module: &Module<'_>) {
    let fusing = module.functions().into_iter().filter(|it| !has_label(*it, NEVER));
    fusing.flat_map(Value::instructions).filter(may_contract).for_each(Value::allow_contraction);
}
