//! Takes from a fatbin the one image that a link should use.

use std::borrow::Cow;

use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::fatbin::Fatbin;
use cukiln_formats::inventory::serves;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::module::{Language, Module};

use crate::Error;

/// `modules`, with each fatbin replaced by its best image for an output of `arch`.
pub fn for_arch(modules: &[Module], arch: Arch) -> Result<Vec<Cow<'_, Module>>, Error> {
    replace(modules, arch, |_, held| serves(held, arch))
}

/// `modules`, with each fatbin replaced by its best image for a GPU.
pub fn for_gpu(modules: &[Module], gpu: ComputeCapability) -> Result<Vec<Module>, Error> {
    let modules = replace(modules, Arch::real(gpu), |module, held| {
        held.runs_on(gpu) && module.sidecars.arch.is_none_or(|it| serves(held, it.to_real()))
    });
    Ok(modules?.into_iter().map(Cow::into_owned).collect())
}

fn replace(
    modules: &[Module],
    wanted: Arch,
    suits: impl Fn(&Module, Arch) -> bool,
) -> Result<Vec<Cow<'_, Module>>, Error> {
    // A cubin needs no tool, but beside other inputs PTX comes first: most cubins are linked already.
    let is_shared = modules.len() > 1;
    let image_of = |module: &Module| {
        let rank = |held: Arch| {
            suits(module, held).then(|| (is_shared && held.is_virtual, held.preference()))
        };
        let image = Fatbin::parse(&module.bytes)?.best(wanted, rank)?;
        let language = Language::Compiled(ImageKind::of(image.arch));
        let (path, sidecars) = (module.path.clone(), module.sidecars.clone());
        Ok(Cow::Owned(Module { path, language, bytes: image.bytes()?, sidecars }))
    };
    let replaced = modules.iter().map(|module| match module.language {
        Language::Fatbin => image_of(module).map_err(|it| Error::Fatbin(module.path.clone(), it)),
        _ => Ok(Cow::Borrowed(module)),
    });
    replaced.collect()
}
