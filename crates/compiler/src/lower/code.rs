//! What each pass is given: the module, and all that one pass leaves for a later one.

use std::collections::BTreeSet;

use cukiln_formats::cliff::Loss;
use cukiln_formats::entry_name::entry_name;
use cukiln_formats::stage::{Cliff, Kernel, Loading, Place};

use super::inline_chains::InlineChains;
use super::job::Job;
use super::rewriter::{Rewriter, Snippets};
use super::suspects::Suspects;
use crate::error::Error;
use crate::finding::Finding;
use crate::llvm::{Function, Global, Linkage, Machine, Module};
use crate::symbol::address_space;

pub(crate) struct Code<'a> {
    pub(super) job: Job<'a>,
    pub(crate) module: Module<'a>,
    pub(super) machine: Machine,
    ptx_version: u32,
    pub(super) suspects: Suspects,
    /// Why kernels cannot be built. If there are any, no pass after the `check` phase runs.
    pub(crate) findings: Vec<Finding>,
    /// The count and the line of each `hint::unroll`.
    pub(super) unroll_hints: Vec<(u64, Option<Place>)>,
    /// For each kernel, the names of the functions in which a cliff matters.
    pub(super) hot_functions: Vec<Vec<String>>,
    /// Those that are no entries, by their symbols in the PTX.
    pub(super) hot_callees: BTreeSet<String>,
    pub(super) cliffs: Vec<Cliff>,
    pub(super) loading: Loading,
    pub(super) snippets: Snippets,
    /// The variables that `cyclic_statics` declared ahead of their definitions.
    pub(super) declared_ahead: Vec<String>,
    pub(super) inline_chains: InlineChains,
    /// Empty until the back end has run.
    pub(super) ptx: String,
}

impl<'a> Code<'a> {
    pub(super) fn new(job: Job<'a>, module: Module<'a>, machine: Machine) -> Self {
        Self {
            job,
            module,
            machine,
            ptx_version: 0,
            suspects: Suspects::default(),
            findings: Vec::new(),
            unroll_hints: Vec::new(),
            hot_functions: Vec::new(),
            hot_callees: BTreeSet::new(),
            cliffs: Vec::new(),
            loading: Loading::default(),
            snippets: Snippets::default(),
            declared_ahead: Vec::new(),
            inline_chains: InlineChains::default(),
            ptx: String::new(),
        }
    }

    /// Each kernel with its entry, once the pass `entries` has defined those.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&'a Kernel, Function<'_>)> {
        let entry =
            |kernel: &Kernel| self.module.function(&kernel.entry).expect("it is never removed");
        self.job.kernels.iter().map(move |kernel| (kernel, entry(kernel)))
    }

    /// Notes the losses that `find` sees in each kernel's hot functions.
    pub(super) fn note_cliffs(
        &mut self,
        find: impl Fn(Function<'_>) -> Vec<(Loss, Option<Place>)>,
    ) {
        let mut found = Vec::new();
        for (kernel, names) in self.job.kernels.iter().zip(&self.hot_functions) {
            let losses = names.iter().filter_map(|name| self.module.function(name)).flat_map(&find);
            found.extend(losses.map(|(loss, place)| (kernel, loss, place)));
        }
        found.into_iter().for_each(|(kernel, loss, place)| self.note_cliff(kernel, loss, place));
    }

    /// Notes a loss once, unless the kernel allows it.
    pub(super) fn note_cliff(&mut self, kernel: &Kernel, loss: Loss, place: Option<Place>) {
        // With line info alone, a place may be the standard library's.
        let cliff = kernel.cliff(loss, place.filter(|_| self.job.shard.kernels.places.is_some()));
        self.cliffs.extend(cliff.filter(|cliff| !self.cliffs.contains(cliff)));
    }

    /// Raises the module's PTX version, given times ten, if it is lower.
    pub(super) fn require_ptx(&mut self, version: u32) -> Result<(), Error> {
        if version > self.ptx_version {
            (self.ptx_version, self.machine) = (version, self.job.machine(version)?);
        }
        Ok(())
    }

    /// Runs LLVM's passes, in `opt`'s syntax, with what they know of NVPTX.
    pub(super) fn run_llvm(&mut self, pipeline: &str) -> Result<(), Error> {
        self.module.run(pipeline, Some(&self.machine))
    }

    /// Runs LLVM's function passes on the functions of these names.
    pub(super) fn run_llvm_on(&mut self, pipeline: &str, names: &[String]) -> Result<(), Error> {
        self.module.run_on(pipeline, Some(&self.machine), |module| {
            names.iter().filter_map(|name| module.function(name)).collect()
        })
    }

    /// Calls `change` on each function with a body, and gives the names of those that it says it changed.
    pub(super) fn change_functions(
        &mut self,
        change: impl for<'m> Fn(&mut Rewriter<'m>, Function<'m>) -> bool,
    ) -> Vec<String> {
        let mut rewriter = self.rewriter();
        let functions = rewriter.module.definitions().into_iter();
        functions.filter(|it| change(&mut rewriter, *it)).map(|it| it.name()).collect()
    }

    pub(super) fn rewriter(&mut self) -> Rewriter<'_> {
        Rewriter::new(&self.module, &mut self.snippets)
    }

    /// Puts the instructions of each snippet so far in its place, and simplifies nothing.
    pub(super) fn inline_snippets(&mut self) -> Result<(), Error> {
        if self.snippets.is_empty() {
            return Ok(());
        }
        self.snippets.link(&mut self.module)?;
        self.run_llvm("always-inline,globaldce")
    }

    /// Leaves only the entries visible, so that LLVM may remove or change all else.
    pub(super) fn internalise(&self) {
        for global in self.module.globals().into_iter().filter(|global| !global.is_declaration()) {
            global.set_linkage(Linkage::Internal);
        }
        self.entries().for_each(|(_, entry)| entry.set_linkage(Linkage::External));
    }

    /// Exports the variables that the host looks up by name.
    pub(super) fn export_variables(&self) {
        for variable in self.module.variables() {
            let is_on_device = [address_space::GLOBAL, address_space::CONSTANT]
                .contains(&variable.address_space());
            if is_on_device && variable.is_externally_initialized() {
                variable.set_linkage(Linkage::External);
            }
        }
    }
}

/// The symbol that a function or variable will have in the PTX.
pub(super) fn ptx_name(global: Global<'_>) -> String {
    let name = global.name();
    if global.is_exported() { name } else { entry_name(&format!("{name}::local")) }
}
