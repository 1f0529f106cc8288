//! Finds a crate's kernels in its bitcode, keeps what they reach, and writes that in a form that
//! only a change to device code changes.

mod argument_types;
mod boundary;
mod canonical;
mod gather;
mod instance_name;
mod kernels;
mod log_levels;
mod memory;
mod probes;
mod reach;
mod request;
mod runtime;
mod shards;
mod sources;
mod statics;
mod trace;
mod twins;

use std::collections::BTreeSet;

use cukiln_formats::stage::{Instances, ShardKernels, VERSION};
use cukiln_io::files;

pub use self::reach::PLAIN_SYMBOL;
pub use self::request::Request;
use self::sources::Sources;
use crate::crash::Task;
use crate::debugging::DebugCrates;
use crate::error::Error;
use crate::fusion::FusingCrates;
use crate::llvm::{Context, Llvm, Module};
pub use crate::shard::Shard;

/// What [`extract`] found.
pub struct Extracted {
    /// At least one. Some may have no kernel.
    pub shards: Vec<Shard>,
    /// The ids of the kernels and globals.
    pub instances: Instances,
    /// The names of the crates whose device passes the shards need, and each [`PLAIN_SYMBOL`] that they lack.
    pub reached: BTreeSet<String>,
}

/// Extracts a crate's kernels.
pub fn extract(llvm: &Llvm, request: &Request) -> Result<Extracted, Error> {
    let (library, known) = (llvm.path().to_owned(), request.llvm_digest.clone());
    let hashing = std::thread::spawn(|| known.map_or_else(|| files::sha256_file(library), Ok));
    let context = Context::new(llvm);
    context.discard_local_names();
    let sources = Sources::new(request);
    let (root, found) = Task::reading(llvm, &request.crate_bitcode).run(|| {
        let root = sources.open_root(&context)?;
        let found = kernels::find(&root, request.needs_cc)?;
        Ok((root, found))
    })?;
    let task = Task::extracting(llvm, found.iter().map(|found| &found.kernel));
    let llvm_digest = || Ok(hashing.join().expect("hashing does not panic")?);
    task.run(|| extract_found(llvm, request, &sources, root, found, llvm_digest))
}

fn extract_found(
    llvm: &Llvm,
    request: &Request,
    sources: &Sources<'_>,
    root: Module<'_>,
    mut found: Vec<kernels::Found<'_>>,
    llvm_digest: impl FnOnce() -> Result<String, Error>,
) -> Result<Extracted, Error> {
    let crate_name = root.crate_name();
    let kernel_crates = [&request.kernel_crates[..], std::slice::from_ref(&crate_name)].concat();
    let fusing = FusingCrates::new(kernel_crates.iter().chain(&request.fuse));
    let debugged = DebugCrates::new(&request.debug_crates, &kernel_crates);
    let mut homes = found.iter().filter_map(|it| it.kernel.name.split("::").next());
    let is_chosen = debugged.has(&crate_name) || homes.any(|name| debugged.has(name));
    let request = &match is_chosen {
        true => Request { line_info: true, panic_reports: true, ..request.clone() },
        false => request.clone(),
    };
    // Messages are about the optimised code.
    let is_debug = is_chosen && !request.traced;
    let mut module = Module::empty(root.context());
    kernels::declare(&module, &found);
    module.link(root)?;
    fusing.label(&module, &crate_name);
    kernels::keep(&module, &found);
    kernels::locate(&module, &mut found);
    kernels::refuse_clashes(&found)?;
    argument_types::check(&module, &found)?;
    gather::complete(&mut module, sources, &fusing, request)?;
    let reached = reach::crates(&module);

    kernels::name_bodies(&module, &found);
    if is_debug {
        debugged.label(&module, &probes::probing_functions(&module));
    }
    twins::merge(&mut module, sources);
    let globals = memory::place(&mut module, is_debug);
    log_levels::freeze(&module, &kernel_crates);
    probes::label_probing_crates(&module, &kernel_crates);
    canonical::simplify(&mut module, request, is_debug)?;
    probes::unanswer(&module);
    if request.traced {
        trace::keep_own_lines(&module, sources, request, &crate_name, &found)?;
    }
    let groups = shards::assign(&module, &mut found, request.shards);

    let llvm_digest = llvm_digest()?;
    let parts = canonical::cut_all(llvm, &module.to_bitcode(), &groups)?;
    let shards = parts.into_iter().zip(groups).map(|(bitcode, kernels)| {
        let own = found.iter().filter(|found| kernels.contains(&found.kernel));
        let places = own.filter_map(|it| Some((it.kernel.name.clone(), it.place.clone()?)));
        let kernels = ShardKernels {
            places: request.traced.then(|| places.collect()),
            version: VERSION,
            line_info: request.line_info,
            debug: is_debug,
            llvm_digest: llvm_digest.clone(),
            kernels,
        };
        Shard { bitcode, kernels }
    });
    let kernels = found.iter().map(|found| (found.id, found.kernel.entry.clone())).collect();
    Ok(Extracted {
        shards: shards.collect(),
        instances: Instances { version: VERSION, kernels, globals },
        reached,
    })
}
