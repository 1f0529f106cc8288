//! Finalizes device code for the GPU that a running program has found.
//!
//! This always uses nvJitLink, so that a program starts no other process.

use std::path::Path;

use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::bundle;
use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::{ImageKind, Manifest};
use cukiln_formats::module::{Language, Module};
use cukiln_formats::sidecar::Sidecars;
use cukiln_io::modules;

use crate::finalize::finalize_with;
use crate::{Cache, Error, Finalized, Link, Toolkit, fatbin};

/// Links the deferred modules of an embedded bundle. The result must define the kernels that the
/// bundle lists for them.
pub fn deferred(
    toolkit: &Toolkit,
    cache: Option<&Cache>,
    oxart: &[u8],
    manifest: &Manifest,
    gpu: ComputeCapability,
) -> Result<Finalized, Error> {
    let blobs = bundle::blobs(oxart)?;
    let mut modules = Vec::new();
    for module in &manifest.deferred {
        let (blob, bytes) = bundle::find(&blobs, &module.payload, &module.digest)?;
        let kernels = bundle::kernel_entries(blob).map(String::from).collect();
        let options = Some(blob.compile_options);
        modules.push(Module {
            path: format!("{} of {}", module.payload, manifest.name).into(),
            language: Language::Compiled(module.kind),
            bytes: bytes.to_vec(),
            sidecars: Sidecars { arch: module.arch, options, kernels: Some(kernels) },
        });
    }
    finalize_with(toolkit, None, cache, &Link::new(arch_for(&modules, gpu)?, modules))
}

/// Links files from disk. The result must define the kernels that their `.kernels` sidecars list,
/// or else those that they show, and with no sidecar at least one.
pub fn files(
    toolkit: &Toolkit,
    cache: Option<&Cache>,
    paths: &[impl AsRef<Path>],
    gpu: ComputeCapability,
) -> Result<Finalized, Error> {
    let modules: Vec<_> = paths.iter().map(modules::read).collect::<Result<_, _>>()?;
    let modules = fatbin::for_gpu(&modules, gpu)?;
    let link = Link::new(arch_for(&modules, gpu)?, modules);
    let finalized = finalize_with(toolkit, None, cache, &link)?;
    // A build would warn of this, and a program shows no warning.
    let is_listed = link.modules.iter().all(|module| module.sidecars.kernels.is_some());
    if finalized.image.entries.is_empty() && !is_listed {
        return Err(link.no_kernel());
    }
    Ok(finalized)
}

/// The arch to link for: the GPU's own, unless a module was built for a particular one. Then it is
/// that arch as a cubin if the GPU can run it, or else as PTX for the driver to JIT-compile.
fn arch_for(modules: &[Module], gpu: ComputeCapability) -> Result<Arch, Error> {
    let named = modules.iter().find_map(|module| Some((module, named_arch(module)?)));
    let Some((module, recorded)) = named else { return Ok(Arch::real(gpu)) };
    let has_cubin = modules.iter().any(|it| it.language == Language::Compiled(ImageKind::Cubin));
    [recorded.to_real(), recorded.to_virtual()]
        .into_iter()
        .find(|arch| arch.runs_on(gpu) && !(arch.is_virtual && has_cubin))
        .ok_or_else(|| Error::WrongGpu { path: module.path.clone(), recorded, gpu })
}

/// The arch that a module is tied to, if any. A PTX `.target` with no `a` or `f` suffix is only a
/// minimum, and so does not count.
fn named_arch(module: &Module) -> Option<Arch> {
    module.sidecars.arch.or_else(|| {
        let Language::Compiled(kind) = module.language else { return None };
        let arch = Inventory::read(kind, &module.bytes).ok()?.arch;
        (arch != Arch::real(arch.cc).to_virtual()).then_some(arch)
    })
}
