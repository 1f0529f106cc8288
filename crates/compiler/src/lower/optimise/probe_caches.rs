//! Makes each CPU probe find no feature, and folds the statics that cache a probe's result.
//!
//! A static is such a cache if it is stored to only after a test of its own value, and if what is stored
//! varies while the probes' answers are unknown but is one constant once they are known. Its loads then get
//! that constant, as they do on a host after the first call. Any other mutable static keeps its markers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cukiln_catalog::PROBE_CONSTANT;

use super::simplify::PIPELINE;
use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::references::{collect_globals, held_by, used_by};
use crate::error::Error;
use crate::llvm::{Access, Instruction, Kind, Module, Opcode, Value, Variable};
use crate::lower::code::Code;
use crate::lower::legalise::probes::PROBE_BYTES;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.module.variable(PROBE_CONSTANT).is_none() {
        return Ok(());
    }
    // The same passes run before and after, so that nothing but the answers can make a difference.
    let pipeline = format!("ipsccp,{PIPELINE}");
    code.module.run(&pipeline, None)?;
    while mark_probes_for_inlining(&code.module) {
        code.module.run(&pipeline, None)?;
    }
    let mut varying: BTreeSet<_> = caches(&code.module)
        .into_iter()
        .filter_map(|(name, cache)| {
            (cache.values().is_none() && cache.is_filled_on_demand(&name)).then_some(name)
        })
        .collect();
    code.module.replace_globals(|module| {
        let zeros = || module.add_constant("no_features", module.bytes(&[0; PROBE_BYTES as usize]));
        Vec::from_iter(module.variable(PROBE_CONSTANT).map(|it| (it.global(), zeros().global())))
    });
    // One cache may depend on another.
    loop {
        code.module.run(&pipeline, None)?;
        let count = varying.len();
        for (name, cache) in caches(&code.module) {
            if varying.contains(&name) && cache.fold() {
                code.suspects.acquit(&code.module, |it| it == name);
                varying.remove(&name);
            }
        }
        if varying.len() == count {
            return Ok(());
        }
    }
}

/// Crates keep `cpuid` out of line, and it answers through memory, which constant propagation does not
/// follow. Returns whether it found a small function that probes and was not marked yet.
fn mark_probes_for_inlining(module: &Module<'_>) -> bool {
    const SMALL: usize = 200;
    let Some(answers) = module.variable(PROBE_CONSTANT) else { return false };
    let mut probing = module.definitions();
    probing.retain(|function| {
        !function.has_attribute("alwaysinline")
            && !function.call_sites().is_empty()
            && function.instructions().count() < SMALL
            && function.instructions().flat_map(used_by).any(|it| it == answers.global())
    });
    for function in &probing {
        function.remove_attribute("noinline");
        function.add_attribute("alwaysinline");
    }
    !probing.is_empty()
}

/// All accesses to one static, each with its offset.
#[derive(Default)]
struct Cache<'m> {
    loads: Vec<(u64, Access<'m>)>,
    stores: Vec<(u64, Access<'m>)>,
}

/// The mutable statics that are stored to, and whose addresses only plain or atomic loads and stores use.
fn caches<'m>(module: &'m Module<'m>) -> BTreeMap<String, Cache<'m>> {
    let held = module.variables().into_iter().flat_map(held_by);
    let mut found: HashMap<_, Option<Cache<'m>>> =
        held.filter_map(|global| Some((global.as_variable()?, None))).collect();
    for instruction in module.instructions() {
        for (index, operand) in (0..).zip(instruction.operands()) {
            let mut globals = Vec::new();
            collect_globals(operand, &mut globals);
            for variable in globals.into_iter().filter_map(|global| global.as_variable()) {
                let slot = found.entry(variable).or_insert_with(|| Some(Cache::default()));
                match (slot.as_mut(), access_at(instruction, index, variable)) {
                    (Some(cache), Some(it)) if it.1.is(Opcode::Load) => cache.loads.push(it),
                    (Some(cache), Some(it)) if it.1.is(Opcode::Store) => cache.stores.push(it),
                    _ => *slot = None,
                }
            }
        }
    }
    let statics = found.into_iter().filter(|(variable, _)| variable.is_host_static());
    let named = statics.filter_map(|(variable, cache)| Some((variable.name(), cache?)));
    named.filter(|(_, cache)| !cache.stores.is_empty()).collect()
}

/// The offset in `variable` of an access whose address is the operand `index`.
fn access_at<'m>(
    instruction: Instruction<'m>,
    index: u32,
    variable: Variable<'m>,
) -> Option<(u64, Access<'m>)> {
    let access = instruction.as_access().filter(|access| access.address_index() == index)?;
    // InstCombine leaves a constant GEP with one index, in bytes.
    match access.address().as_constant()?.parts().collect::<Vec<_>>()[..] {
        [] => Some((0, access)),
        [base, offset] if base == variable.constant() => Some((offset.as_integer()?, access)),
        _ => None,
    }
}

impl<'m> Cache<'m> {
    /// Whether each store follows a test of the static, or is in the function that it points to at first.
    fn is_filled_on_demand(&self, name: &str) -> bool {
        self.stores.iter().all(|(_, store)| {
            let first = store.module().variable(name).map(held_by).unwrap_or_default();
            first.contains(&store.function().global()) || self.follows_test(store.instruction(), 2)
        })
    }

    /// It looks through up to `depth` levels of callers.
    fn follows_test(&self, instruction: Instruction<'m>, depth: u32) -> bool {
        let (function, cfg) = (instruction.function(), Cfg::of(instruction.function()));
        let (dominators, calls) = (Dominators::of(&cfg), function.call_sites());
        let above =
            std::iter::successors(Some(cfg.number_of(instruction)), |it| dominators.immediate(*it));
        let mut conditions =
            above.skip(1).filter_map(|block| cfg.blocks[block].terminator().operands().next());
        conditions.any(|condition| self.is_loaded(condition, 4))
            || depth > 0
                && !function.is_address_taken()
                && !calls.is_empty()
                && calls.into_iter().all(|call| self.follows_test(call.instruction(), depth - 1))
    }

    /// Whether a value comes from a load of the static, in up to `depth` steps.
    fn is_loaded(&self, value: Value<'m>, depth: u32) -> bool {
        let step =
            value.as_instruction().filter(|it| depth > 0 && it.opcode().is_integer_arithmetic());
        self.loads.iter().any(|(_, load)| load.value() == value)
            || step
                .is_some_and(|it| it.operands().any(|operand| self.is_loaded(operand, depth - 1)))
    }

    /// The one constant that is stored at each offset, if there is one.
    fn values(&self) -> Option<BTreeMap<u64, Value<'m>>> {
        let mut values = BTreeMap::new();
        for (offset, store) in &self.stores {
            let value = store.operand(0);
            let is_known = value.as_constant().is_some() && value.kind() != Kind::Poison;
            if !is_known || *values.entry(*offset).or_insert(value) != value {
                return None;
            }
        }
        Some(values)
    }

    /// Replaces the loads and erases the stores, if each load has its constant.
    fn fold(&self) -> bool {
        let Some(values) = self.values() else { return false };
        let end = |(offset, value): (&u64, &Value<'m>)| offset + value.module().size_of(value.ty());
        let are_apart =
            values.iter().map(end).zip(values.keys().skip(1)).all(|(end, next)| end <= *next);
        let has_value = |(offset, load): &(u64, Access<'m>)| {
            values.get(offset).is_some_and(|value| value.ty() == load.ty())
        };
        if !are_apart || !self.loads.iter().all(has_value) {
            return false;
        }
        self.loads.iter().for_each(|(offset, load)| load.replace_with(values[offset]));
        self.stores.iter().for_each(|(_, store)| store.erase());
        true
    }
}
