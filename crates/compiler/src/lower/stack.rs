//! Finds the kernels whose stack the assembler cannot size, and makes recursive functions check it.
//!
//! Only the assembler knows how large a frame is, so the finalizer does the sums.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cukiln_formats::entry_name::entry_name;
use cukiln_formats::stage::{Calls, Kernel, Loading, STACK_GUARD_SYMBOL};

use super::pipeline::Optimised;
use crate::Error;
use crate::llvm::{Kind, Linkage, Module, Opcode, Value};

const MARK_TOP: &str = "cukiln.stack.mark_top";
const CHECK: &str = "cukiln.stack.check";

/// The symbol that a function or variable has in the PTX.
pub(super) fn ptx_name(global: Value) -> String {
    let name = global.name();
    if global.is_exported() { name } else { entry_name(&format!("{name}::local")) }
}

/// Adds the checks, and describes each entry that recurses or calls through a pointer.
pub(super) fn guard(code: &Optimised<'_>, kernels: &[Kernel]) -> Result<Loading, Error> {
    let Optimised { module, machine, graph, .. } = code;
    let call_graph = CallGraph::of(module);
    let mut recursive: Vec<_> = module.functions();
    recursive.retain(|function| call_graph.may_call_itself(*function));

    let (mut described, mut recursing_entries) = (BTreeMap::new(), Vec::new());
    for entry in kernels.iter().filter_map(|kernel| module.function(&kernel.entry)) {
        let reach = graph.reach(entry);
        let functions = || reach.order.iter().copied().filter(|it| is_defined_function(*it));
        let own_recursive = recursive.iter().copied().filter(|it| reach.contains(*it));
        let calls = Calls {
            functions: functions().map(ptx_name).collect(),
            recursive: own_recursive.map(ptx_name).collect(),
        };
        let recurses = !calls.recursive.is_empty();
        recursing_entries.extend(recurses.then_some(entry));
        if recurses || functions().any(|it| call_graph.calls_through_pointer.contains(&it)) {
            described.insert(entry.name(), calls);
        }
    }

    let private_functions = if described.is_empty() {
        BTreeSet::new()
    } else {
        call_graph.private_functions(module, kernels)
    };

    if !recursing_entries.is_empty() {
        module.link_text(&helpers(), machine)?;
        for (name, callers) in [(MARK_TOP, recursing_entries), (CHECK, recursive)] {
            let helper = module.function(name).expect("it was just linked");
            helper.set_linkage(Linkage::INTERNAL);
            for caller in callers {
                // After the `alloca`s, which must stay in the first block when the helper is inlined.
                let first = caller.instructions().find(|it| !it.is(Opcode::ALLOCA));
                first.expect("a block has a terminator").insert_call_before(helper, &[]);
            }
        }
    }
    Ok(Loading { calls: described, private_functions, ..Loading::default() })
}

fn is_defined_function(value: Value) -> bool {
    value.kind() == Kind::FUNCTION && !value.is_declaration()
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

/// Who may call whom. A call through a pointer may reach any function whose address is taken.
struct CallGraph {
    callees: HashMap<Value, Vec<Value>>,
    calls_through_pointer: HashSet<Value>,
    address_taken: Vec<Value>,
}

impl CallGraph {
    fn of(module: &Module<'_>) -> Self {
        let (callees, calls_through_pointer, address_taken) = Default::default();
        let mut graph = Self { callees, calls_through_pointer, address_taken };
        for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
            for callee in function.instructions().filter_map(Value::callee) {
                if is_defined_function(callee) {
                    graph.callees.entry(function).or_default().push(callee);
                } else if callee.kind() != Kind::FUNCTION && callee.as_assembly().is_none() {
                    graph.calls_through_pointer.insert(function);
                }
            }
            // Each direct call is one use.
            let direct_calls: HashSet<_> = function.calls().into_iter().collect();
            if function.users().len() > direct_calls.len() {
                graph.address_taken.push(function);
            }
        }
        graph
    }

    fn targets(&self, caller: Value) -> impl Iterator<Item = Value> {
        let indirect = self.calls_through_pointer.contains(&caller).then_some(&self.address_taken);
        self.callees.get(&caller).into_iter().chain(indirect).flatten().copied()
    }

    fn may_call_itself(&self, function: Value) -> bool {
        self.called_from(vec![function]).contains(&function)
    }

    /// Other code may call an exported function, and one kernel may leave a pointer for another.
    fn private_functions(&self, module: &Module<'_>, kernels: &[Kernel]) -> BTreeSet<String> {
        let mut functions = module.functions();
        functions.retain(|it| {
            !it.is_declaration() && kernels.iter().all(|kernel| kernel.entry != it.name())
        });
        let (open, closed): (Vec<_>, Vec<_>) = functions
            .into_iter()
            .partition(|it| it.is_exported() || self.address_taken.contains(it));
        let reached = self.called_from(open);
        closed.into_iter().filter(|it| !reached.contains(it)).map(ptx_name).collect()
    }

    fn called_from(&self, mut pending: Vec<Value>) -> HashSet<Value> {
        let mut seen = HashSet::new();
        while let Some(caller) = pending.pop() {
            pending.extend(self.targets(caller).filter(|target| seen.insert(*target)));
        }
        seen
    }
}
