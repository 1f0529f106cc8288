//! Which function may call which. A call through a pointer may reach any of its type whose address is
//! taken.

use std::collections::{HashMap, HashSet};

use super::references::Reach;
use crate::llvm::{Callee, Function, FunctionType, Module};

/// It holds only the functions that have a body.
pub(crate) struct CallGraph<'m> {
    callees: HashMap<Function<'m>, Vec<Function<'m>>>,
    /// The types of each function's calls through pointers.
    indirect_calls: HashMap<Function<'m>, HashSet<FunctionType<'m>>>,
    address_taken: Vec<Function<'m>>,
}

impl<'m> CallGraph<'m> {
    pub(crate) fn of(module: &'m Module<'m>) -> Self {
        let (callees, indirect_calls, address_taken) = Default::default();
        let mut graph = Self { callees, indirect_calls, address_taken };
        for function in module.definitions() {
            for call in function.calls() {
                match call.callee() {
                    Callee::Function(callee) if !callee.is_declaration() => {
                        graph.callees.entry(function).or_default().push(callee);
                    }
                    Callee::Pointer => {
                        graph
                            .indirect_calls
                            .entry(function)
                            .or_default()
                            .insert(call.called_type());
                    }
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
        self.indirect_calls.contains_key(&caller)
    }

    fn targets(&self, caller: Function<'m>) -> impl Iterator<Item = Function<'m>> {
        let indirect = self.indirect_calls.get(&caller).into_iter().flat_map(|types| {
            self.address_taken.iter().copied().filter(|it| types.contains(&it.function_type()))
        });
        self.direct_callees(caller).chain(indirect)
    }

    /// All that `callers` may call, directly or not.
    pub(crate) fn called_from(&self, callers: &[Function<'m>]) -> Reach<Function<'m>> {
        Reach::search(callers.iter().flat_map(|it| self.targets(*it)), |it| self.targets(it))
    }

    pub(crate) fn may_call_itself(&self, function: Function<'m>) -> bool {
        self.called_from(&[function]).contains(function)
    }
}
