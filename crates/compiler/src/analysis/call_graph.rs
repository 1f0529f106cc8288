//! Which function may call which. A call through a pointer may reach any whose address is taken.

use std::collections::{HashMap, HashSet};

use super::references::Reach;
use crate::llvm::{Callee, Function, Module};

/// It holds only the functions that have a body.
pub(crate) struct CallGraph<'m> {
    callees: HashMap<Function<'m>, Vec<Function<'m>>>,
    with_indirect_calls: HashSet<Function<'m>>,
    address_taken: Vec<Function<'m>>,
}

impl<'m> CallGraph<'m> {
    pub(crate) fn of(module: &'m Module<'m>) -> Self {
        let (callees, with_indirect_calls, address_taken) = Default::default();
        let mut graph = Self { callees, with_indirect_calls, address_taken };
        for function in module.definitions() {
            for call in function.calls() {
                match call.callee() {
                    Callee::Function(callee) if !callee.is_declaration() => {
                        graph.callees.entry(function).or_default().push(callee);
                    }
                    Callee::Pointer => drop(graph.with_indirect_calls.insert(function)),
                    _ => {}
                }
            }
            graph.address_taken.extend(function.is_address_taken().then_some(function));
        }
        graph
    }

    pub(crate) fn direct_callees(
        &self,
        caller: Function<'m>,
    ) -> impl Iterator<Item = Function<'m>> {
        self.callees.get(&caller).into_iter().flatten().copied()
    }

    pub(crate) fn calls_through_pointer(&self, caller: Function<'m>) -> bool {
        self.with_indirect_calls.contains(&caller)
    }

    fn targets(&self, caller: Function<'m>) -> impl Iterator<Item = Function<'m>> {
        let indirect = self.calls_through_pointer(caller).then_some(&self.address_taken);
        self.direct_callees(caller).chain(indirect.into_iter().flatten().copied())
    }

    /// All that `callers` may call, directly or not.
    pub(crate) fn called_from(&self, callers: &[Function<'m>]) -> Reach<Function<'m>> {
        Reach::search(callers.iter().flat_map(|it| self.targets(*it)), |it| self.targets(it))
    }

    pub(crate) fn may_call_itself(&self, function: Function<'m>) -> bool {
        self.called_from(&[function]).contains(function)
    }
}
