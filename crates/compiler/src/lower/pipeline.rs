//! The order of the steps from a shard to optimised device code.

use std::path::Path;

use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::stage::Kernel;
use cukiln_io::files;

use super::refusal::{Floor, Suspects};
use super::{
    atomics, by_value, checks, compares, cyclic_statics, entry, foreign, intrinsics, loads,
    local_atomics, maths, ordered_loads, panic, read_ahead, resources, stack, unroll, workarounds,
};
use crate::extract::Shard;
use crate::graph::Graph;
use crate::llvm::{Context, Kind, Linkage, Machine, Module};
use crate::symbol::{BODY_PREFIX, address_space};
use crate::target::{self, Limits};
use crate::{Error, Finding, Llvm, constant, fusion};

/// Runs with no target. LLVM turns jump threading off for GPUs, but it is what makes the `Option`
/// of every `for` loop go away. It never copies a barrier.
const SIMPLIFY: &str = "always-inline,cgscc(inline,function(sroa,early-cse,jump-threading,simplifycfg,\
    instcombine<no-verify-fixpoint>,jump-threading,simplifycfg)),globaldce";

/// Some kernels of a shard, and an arch to build them for.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) llvm: &'a Llvm,
    pub(crate) shard: &'a Shard,
    pub(crate) arch: Arch,
    pub(crate) kernels: &'a [Kernel],
    pub(crate) fma: bool,
    /// Without it, maths functions stay undefined.
    pub(crate) libdevice: Option<&'a [u8]>,
    pub(crate) dump_ir: Option<&'a Path>,
}

/// Device code whose calls are all resolved or marked as refused.
struct Prepared<'a> {
    module: Module<'a>,
    machine: Machine,
    suspects: Suspects,
}

pub(crate) struct Optimised<'a> {
    pub(crate) module: Module<'a>,
    pub(super) machine: Machine,
    kernels: &'a [Kernel],
    dump_ir: Option<&'a Path>,
    pub(crate) graph: Graph,
    pub(crate) findings: Vec<Finding>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(llvm: &'a Llvm, shard: &'a Shard, arch: Arch, kernels: &'a [Kernel]) -> Self {
        Self { llvm, shard, arch, kernels, fma: true, libdevice: None, dump_ir: None }
    }

    pub(crate) fn optimise<'c>(&self, context: &'c Context) -> Result<Optimised<'c>, Error>
    where
        'a: 'c,
    {
        let prepared = self.prepare(context, Floor::Requested(self.arch))?;
        let mut optimised = self.finish(prepared)?;
        let Optimised { module, graph, findings, .. } = &mut optimised;
        findings.extend(resources::check(module, graph, self.kernels, self.arch)?);
        Ok(optimised)
    }

    /// What the kernels reach that a GPU of the capability that they claim lacks.
    pub(crate) fn check_claim(&self, claim: ComputeCapability) -> Result<Vec<Finding>, Error> {
        let context = Context::new(self.llvm);
        let job = Job { libdevice: None, dump_ir: None, ..*self };
        let prepared = job.prepare(&context, Floor::Claimed(claim))?;
        let arch = Arch::real(claim);
        let may_not_fit =
            Limits::of(arch).is_ok() && self.kernels.iter().any(resources::depends_on_arch);
        if prepared.suspects.is_empty() && !may_not_fit {
            return Ok(Vec::new());
        }
        let Optimised { module, graph, mut findings, .. } = job.finish(prepared)?;
        if may_not_fit {
            findings.extend(resources::check(&module, &graph, self.kernels, arch)?);
        }
        Ok(findings)
    }

    fn machine(&self, ptx_version: u32) -> Result<Machine, Error> {
        let lowest = Limits::of(self.arch)?.lowest_ptx(self.arch.variant);
        target::require_llvm(self.arch, self.llvm.major_version())?;
        // LLVM 21 writes jump tables even for a version that has none.
        let lowest = if self.llvm.major_version() == 21 { lowest.max(60) } else { lowest };
        Machine::new(self.llvm, &self.arch.to_real().to_string(), ptx_version.max(lowest))
    }

    fn prepare<'c>(&self, context: &'c Context, floor: Floor) -> Result<Prepared<'c>, Error> {
        let cc = floor.cc();
        let machine = self.machine(0)?;
        let module = self.read(context)?;
        if self.fma {
            fusion::separate(&module, || self.read(context))?;
        }
        module.retarget(&machine);
        by_value::copy_in_callers(&module);
        entry::link(self.llvm, &module, &machine, self.kernels, cc)?;
        panic::link(&module, &machine)?;
        self.internalise(&module);
        module.run("globaldce", None)?;

        let requests = foreign::requests(&module)?;
        let suspects = Suspects::mark(&module, self.kernels, &requests, floor);
        unroll::apply(&module)?;
        let ptx_version = [
            entry::ptx_version(self.kernels, cc),
            constant::ptx_version(&module),
            foreign::link(&module, &machine, &requests, cc)?,
            intrinsics::link(&module, &machine, cc)?,
        ];
        atomics::keep_orderings(&module, cc);
        if self.fma {
            fusion::allow(&module);
        }
        let machine = self.machine(ptx_version.into_iter().max().unwrap_or(0))?;
        Ok(Prepared { module, machine, suspects })
    }

    fn read<'c>(&self, context: &'c Context) -> Result<Module<'c>, Error> {
        let module =
            Module::parse(context, "the shard", &self.shard.bitcode).map_err(Error::blame_input)?;
        if !self.shard.kernels.line_info {
            return Ok(module);
        }
        // Any other kind marks the PTX as a debug build, which the assembler does not optimise.
        // The C API cannot change it.
        let text = module
            .to_text()
            .replace("emissionKind: LineTablesOnly", "emissionKind: DebugDirectivesOnly");
        Module::parse(context, "the shard", text.as_bytes())
    }

    fn finish<'c>(&self, prepared: Prepared<'c>) -> Result<Optimised<'c>, Error>
    where
        'a: 'c,
    {
        let Prepared { module, machine, suspects } = prepared;
        self.internalise(&module);
        module.run("globaldce", None)?;
        export_globals(&module);
        mark_for_device(&module);
        dump(self.dump_ir, &module, "before.ll")?;
        module.verify()?;
        module.run(SIMPLIFY, None)?;
        // Only now: threading would turn libdevice's selects into branches that diverge.
        maths::link(&module, &machine, self.libdevice, self.arch.cc)?;
        self.internalise(&module);
        export_globals(&module);
        module.run("default<O3>", Some(&machine))?;
        module.functions().into_iter().for_each(checks::merge);
        module.run("function(simplifycfg)", Some(&machine))?;
        loads::widen_copies(&module);
        panic::name_kernels(&module, self.kernels);
        dump(self.dump_ir, &module, "after.ll")?;
        let graph = Graph::of(&module);
        let findings = suspects.confirm(&module, &graph, self.kernels);
        Ok(Optimised {
            module,
            machine,
            kernels: self.kernels,
            dump_ir: self.dump_ir,
            graph,
            findings,
        })
    }

    /// Leaves only the entries visible.
    fn internalise(&self, module: &Module<'_>) {
        for global in module.globals().into_iter().filter(|global| !global.is_declaration()) {
            global.set_linkage(Linkage::INTERNAL);
        }
        for entry in self.kernels.iter().filter_map(|kernel| module.function(&kernel.entry)) {
            entry.set_linkage(Linkage::EXTERNAL);
        }
    }
}

fn dump(folder: Option<&Path>, module: &Module<'_>, name: &str) -> Result<(), Error> {
    let Some(folder) = folder else { return Ok(()) };
    files::create_dir(folder)?;
    Ok(files::write_atomic(folder.join(name), module.to_text().as_bytes())?)
}

/// Exports the variables that the host looks up by name.
fn export_globals(module: &Module<'_>) {
    for variable in module.variables() {
        let is_on_device =
            [address_space::GLOBAL, address_space::CONSTANT].contains(&variable.address_space());
        if is_on_device && variable.is_externally_initialized() {
            variable.set_linkage(Linkage::EXTERNAL);
        }
    }
}

/// Any call may reach a barrier, so none may be copied into a branch until LLVM has proved that it
/// does not.
fn mark_for_device(module: &Module<'_>) {
    for function in
        module.functions().into_iter().filter(|function| !function.name().starts_with("llvm."))
    {
        function.add_attribute("convergent");
        function.add_attribute("nounwind");
        // What only panics shrinks to a trap. As a call it would keep its arguments alive.
        let is_panic = function.has_attribute("noreturn") && !function.is_declaration();
        if is_panic || function.name().starts_with(BODY_PREFIX) {
            function.remove_attribute("noinline");
            function.add_attribute("alwaysinline");
        }
    }
    for call in module.instructions() {
        match call.callee() {
            // rustc repeats `#[inline(never)]` on each call, an intrinsic's too.
            Some(callee) if callee.kind() == Kind::FUNCTION => {
                call.remove_call_attribute("noinline")
            }
            Some(callee) if callee.as_assembly().is_none() => call.add_attribute("convergent"),
            _ => {}
        }
    }
}

impl Optimised<'_> {
    /// The steps that LLVM's optimiser would undo, and that would blind the arch check.
    fn tune(&self) -> Result<(), Error> {
        let Self { module, machine, .. } = self;
        for kernel in self.kernels {
            let Some(entry) = module.function(&kernel.entry) else { continue };
            let slices = loads::read_only_slices(entry, kernel);
            loads::mark_read_only(entry, &slices);
            read_ahead::apply(module, machine, entry, &slices)?;
        }
        local_atomics::guard(module, machine)?;
        compares::simplify(module, machine)?;
        module.run("always-inline,function(instsimplify),globaldce", Some(machine))
    }

    pub(crate) fn emit(self) -> Result<String, Error> {
        self.tune()?;
        workarounds::apply(&self.module, &self.machine)?;
        // PTX names are C identifiers. These demangle to the Rust paths in NVIDIA's tools.
        for global in self.module.globals().into_iter().filter(|global| !global.is_exported()) {
            global.rename(&stack::ptx_name(global));
        }
        ordered_loads::hide_read_only(&self.module);
        let declared_ahead = cyclic_statics::declare_ahead(&self.module);
        dump(self.dump_ir, &self.module, "final.ll")?;
        let ptx = checks::trap_in_place(&self.module.emit_ptx(&self.machine)?);
        Ok(cyclic_statics::match_declarations(ptx, &declared_ahead))
    }
}
