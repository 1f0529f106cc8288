//! Finds a crate's kernels in its bitcode, keeps what they reach, and writes that in a form that
//! only a change to device code changes.

mod argument_types;
pub(crate) mod boundary;
mod canonical;
mod gather;
mod kernels;
mod memory;
mod shards;
mod sources;

use std::path::PathBuf;

use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::stage::{Instances, ShardKernels, VERSION};
use cukiln_io::files;

use self::sources::Sources;
use crate::crash::Task;
use crate::fusion::FusingCrates;
use crate::graph::Graph;
use crate::llvm::{Context, Module};
use crate::{Error, Llvm};

/// The outputs of the device pass, and the options that shape a shard.
pub struct Request {
    /// The bitcode of the crate whose kernels are wanted.
    pub crate_bitcode: PathBuf,
    /// The bitcode of every crate that it depends on.
    pub dependencies: Vec<PathBuf>,
    /// The standard library's rlibs.
    pub std: Vec<PathBuf>,
    /// Whether to keep source locations.
    pub line_info: bool,
    /// The floor of each kernel that declares none.
    pub needs_cc: Option<ComputeCapability>,
    /// The crates, besides this one and cukiln, whose products and sums may fuse. `*` is all.
    pub fuse: Vec<String>,
    /// How many shards to split the kernels into; at least one.
    pub shards: usize,
    /// The SHA-256 of libLLVM, if the caller has it already.
    pub llvm_digest: Option<String>,
}

/// Some of a crate's kernels, with all that they reach.
pub struct Shard {
    /// The code, still for the host's target.
    pub bitcode: Vec<u8>,
    /// What the front end says is in it.
    pub kernels: ShardKernels,
}

/// What [`extract`] found.
pub struct Extracted {
    /// As many as were asked for. Some may have no kernel.
    pub shards: Vec<Shard>,
    /// The ids of the kernels and globals.
    pub instances: Instances,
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
    mut found: Vec<kernels::Found>,
    llvm_digest: impl FnOnce() -> Result<String, Error>,
) -> Result<Extracted, Error> {
    let crate_name = root.crate_name();
    let fusing = FusingCrates::new(&crate_name, &request.fuse);
    let module = Module::empty(root.context());
    kernels::declare(&module, &found);
    module.link(root)?;
    fusing.label(&module, &crate_name);
    kernels::keep(&module, &found);
    argument_types::check(&module, &found)?;
    gather::complete(&module, sources, &fusing, request.line_info)?;

    kernels::name_bodies(&module, &found);
    let globals = memory::place(&module);
    canonical::simplify(&module, request.line_info)?;
    let graph = Graph::of(&module);
    let groups = shards::assign(&module, &graph, &mut found, request.shards);

    let llvm_digest = llvm_digest()?;
    let parts = canonical::cut_all(llvm, &module.to_bitcode(), &groups)?;
    let shards = parts.into_iter().zip(groups).map(|(bitcode, kernels)| {
        let kernels = ShardKernels {
            version: VERSION,
            line_info: request.line_info,
            llvm_digest: llvm_digest.clone(),
            kernels,
        };
        Shard { bitcode, kernels }
    });
    let kernels = found.iter().map(|found| (found.id, found.kernel.entry.clone())).collect();
    Ok(Extracted {
        shards: shards.collect(),
        instances: Instances { version: VERSION, kernels, globals },
    })
}
