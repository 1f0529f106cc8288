//! Removes all that an edit to host code, or another build system, would change: crate hashes,
//! closure numbers, source positions, host attributes and the order of symbols.

use cukiln_formats::stage::Kernel;
use cukiln_plumbing::parallel;

use super::request::Request;
use super::statics;
use crate::analysis::references::References;
use crate::constant::Flattened;
use crate::crash::Task;
use crate::debugging::is_debugged;
use crate::error::Error;
use crate::llvm::{Callee, Context, Kind, Linkage, Llvm, Module, Variable};
use crate::symbol::{self, BODY_PREFIX, UniqueNames};

/// Each thread that cuts shards holds the symbols of the whole crate in memory, and a build system
/// counts the stage as one core.
const MAX_THREADS: usize = 4;

const HOST_ATTRIBUTES: [&str; 8] = [
    "target-cpu",
    "target-features",
    "tune-cpu",
    "probe-stack",
    "frame-pointer",
    "uwtable",
    "nonlazybind",
    "sspstrong",
];

/// The part that is done once, for all shards.
pub(super) fn simplify(
    module: &mut Module<'_>,
    request: &Request,
    is_debug: bool,
) -> Result<(), Error> {
    for function in module.functions() {
        HOST_ATTRIBUTES.into_iter().for_each(|attribute| function.remove_attribute(attribute));
    }
    for call in module.calls().into_iter().filter(|call| matches!(call.callee(), Callee::Asm(_))) {
        call.remove_metadata("srcloc");
    }
    statics::drop_values(module);
    if request.keeps_lines() && !is_debug {
        module.run("strip-nonlinetable-debuginfo", None)?;
    }
    if !request.reports_panics() {
        blank_locations(module);
    }
    // Nothing that merges or copies blocks may run here: barriers are not yet marked as such.
    if !is_debug {
        return module.run("function(sroa),globaldce,strip-nondebug", None);
    }
    module.run_on("sroa", None, |module| {
        module.definitions().into_iter().filter(|it| !is_debugged(*it)).collect()
    })?;
    module.run("globaldce,strip-dead-debug-info,strip-nondebug", None)
}

/// Makes every `core::panic::Location` the same one, with no file and line 0.
fn blank_locations(module: &mut Module<'_>) {
    module.replace_globals(|module| {
        let mut locations = module.variables();
        locations.retain(|variable| is_location(*variable));
        let file = module.add_constant("no_file", module.bytes(&[0]));
        let fields = [file.constant(), module.bytes(&[0; 16])];
        let blank = module.add_constant("no_location", module.packed_struct(&fields));
        blank.set_alignment(8);
        for constant in [file, blank] {
            constant.set_linkage(Linkage::LinkOnceOdr);
        }
        locations.into_iter().map(|location| (location.global(), blank.global())).collect()
    });
}

/// A location is an unnamed constant: the address of a Rust file's name, a length that leaves out
/// the NUL after that name, a line and a column. One that is missed only costs a rebuild.
fn is_location(variable: Variable<'_>) -> bool {
    let module = variable.module();
    let is_shaped = variable
        .initializer()
        .is_some_and(|value| value.kind() == Kind::Struct && module.size_of(value.ty()) == 24);
    let is_unnamed = ["alloc_", "anon."].iter().any(|prefix| variable.name().starts_with(prefix));
    if !is_shaped || !is_unnamed || !variable.is_constant() {
        return false;
    }
    let constant = Flattened::of(variable);
    let file = constant.address_at(0).and_then(|file| file.as_variable());
    let text = file.and_then(|file| file.initializer()?.as_bytes()).unwrap_or_default();
    text.ends_with(b".rs\0")
        && constant.bytes[8..16] == (text.len() - 1).to_le_bytes()
        && constant.bytes[16..].chunks(4).all(|number| number != [0; 4])
}

/// The bitcode of each group of kernels in `whole`.
///
/// New threads are faster even on one core, as linking has fragmented this thread's malloc arena.
pub(super) fn cut_all(
    llvm: &Llvm,
    whole: &[u8],
    groups: &[Vec<Kernel>],
) -> Result<Vec<Vec<u8>>, Error> {
    let guarded = |group: &Vec<_>| Task::extracting(llvm, group).run(|| cut(llvm, whole, group));
    parallel::map(groups, MAX_THREADS, guarded).into_iter().collect()
}

/// The bitcode of some of the kernels in `whole`.
///
/// Linking them into an empty module orders functions by first use, whatever else `whole` holds.
fn cut(llvm: &Llvm, whole: &[u8], kernels: &[Kernel]) -> Result<Vec<u8>, Error> {
    const ROOTS: &str = "cukiln.roots";
    let context = Context::new(llvm);
    context.discard_local_names();
    let mut shard = Module::empty(&context);
    let mut source = Module::lazy(&context, "the extracted code", whole)?;
    source.make_lazy_to_link(symbol::LOCAL_SUFFIX);
    // The linker would take roots in the source's order, so one table lists them in ours.
    let bodies = kernels.iter().filter_map(|it| source.function(&symbol::body_of(&it.entry)));
    let table = source.packed_struct(&bodies.map(|body| body.constant()).collect::<Vec<_>>());
    source.add_constant(ROOTS, table).set_linkage(Linkage::External);
    shard.link(source)?;
    shard.erase_globals(|shard| Vec::from_iter(shard.variable(ROOTS).map(|it| it.global())));
    // Only a crate's own copy of an instance is `dso_local`. Internal linkage sets that for good.
    for function in
        shard.definitions().into_iter().filter(|it| it.linkage() == Some(Linkage::LinkOnceOdr))
    {
        function.set_linkage(Linkage::Internal);
        function.set_linkage(Linkage::LinkOnceOdr);
    }
    order_constants(&mut shard);
    rename(&shard);
    Ok(shard.to_bitcode())
}

/// The linker leaves variables in the source's order, which is that in which its crates were linked.
fn order_constants(shard: &mut Module<'_>) {
    // The C API cannot move a variable, so each is made again at the end of the module.
    shard.replace_globals(|shard| {
        let functions = shard.definitions().into_iter().map(|function| function.global());
        let used = References::of(shard).reach_all(functions).order.into_iter();
        let constants = used
            .filter_map(|it| it.as_variable())
            .filter(|it| it.is_constant() && it.address_space() == 0);
        let pairs = constants.filter_map(|old| {
            let (value, name) = (old.initializer()?, old.name());
            old.rename("");
            let new = shard.add_constant(&name, value);
            new.set_linkage(Linkage::LinkOnceOdr);
            new.set_alignment(old.alignment());
            new.take_identity_rule(old);
            Some((old.global(), new.global()))
        });
        pairs.collect()
    });
}

fn rename(shard: &Module<'_>) {
    let mut names = UniqueNames::default();
    let renamed: Vec<_> = shard
        .globals()
        .into_iter()
        .filter_map(|global| {
            let is_variable = global.kind() == Kind::Variable;
            let name = global.name();
            // The host knows a device global by its symbol.
            let is_settable = is_variable
                && ![0, symbol::address_space::SHARED].contains(&global.address_space());
            if is_settable || name.starts_with("llvm.") || name.starts_with(BODY_PREFIX) {
                return None;
            }
            let path = symbol::stable_path(&name);
            let is_anonymous = is_variable && !global.is_declaration() && !path.contains("::");
            global.rename("");
            Some((global, names.take(if is_anonymous { "constant" } else { &path })))
        })
        .collect();
    renamed.into_iter().for_each(|(global, name)| global.rename(&name));
}
