//! Packs finished images and deferred modules into an `.oxart` bundle and its manifest.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cukiln_formats::arch::Arch;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::inventory::InventoryError;
use cukiln_formats::manifest::{Deferred, Image, ImageKind, ImageRecord, Manifest};
use cukiln_formats::module::{Language, Module};
use cukiln_formats::sidecar::{self, Options};
use cukiln_formats::stage::VERSION;
use oxide_artifacts::{
    ArtifactBundleSpec, ArtifactEntryKind, ArtifactEntrySpec, ArtifactError, ArtifactPayloadSpec,
    build_artifact_blob,
};

/// `.oxart` needs a target, and a hand-written module may name none.
const NO_TARGET: &str = "any";

/// Why the inputs cannot be packed.
#[derive(Debug, thiserror::Error)]
pub enum PackError {
    /// The crate id is empty.
    #[error("a bundle needs a name")]
    NoName,
    /// An image and a record do not belong together.
    #[error("image {0} ({1}) is not the one that its record describes")]
    Digest(usize, Arch),
    /// Two images for one arch define a kernel, so the loader could not choose.
    #[error("two images for {1} define the kernel {0}")]
    Duplicate(String, Arch),
    /// The module is C++, a cubin or a fatbin.
    #[error("{0} cannot be finalized at load; only .ptx, .ll and .ltoir can")]
    NotDeferrable(PathBuf),
    /// A deferred module cannot be parsed.
    #[error("{0}: {1}")]
    Unreadable(PathBuf, #[source] InventoryError),
    /// No deferred module shows or lists a kernel, so a program could ask for none.
    #[error("{0} has no kernel that cukiln can see; list those of LTO IR in a .kernels file")]
    NoKernel(PathBuf),
    /// The modules of one link name two archs.
    #[error("modules that are linked together must record one arch, not {0} and {1}")]
    MixedArchs(Arch, Arch),
    /// The bundle exceeds a limit of the `.oxart` format.
    #[error("cannot write the bundle: {0}")]
    Oxart(#[from] ArtifactError),
}

/// The `.oxart` bytes and the manifest of the crate `name`.
///
/// There is one blob for each arch and one for each deferred module. Images with no kernel are left
/// out, so the bundle may be empty.
pub fn pack(
    name: &str,
    images: Vec<(Vec<u8>, ImageRecord)>,
    deferred: &[Module],
) -> Result<(Vec<u8>, Manifest), PackError> {
    if name.is_empty() {
        return Err(PackError::NoName);
    }
    let mut kernels = BTreeMap::new();
    let mut omitted = BTreeMap::<_, BTreeSet<_>>::new();
    let mut by_arch = BTreeMap::<_, Vec<(_, Image)>>::new();
    for (index, (bytes, record)) in images.into_iter().enumerate() {
        let ImageRecord { image, kernels: present, omitted: absent, .. } = record;
        if blake3_hex(&bytes) != image.digest {
            return Err(PackError::Digest(index + 1, image.arch));
        }
        for kernel in &absent {
            omitted.entry(image.arch).or_default().insert(kernel.entry.clone());
        }
        kernels
            .extend(present.into_iter().chain(absent).map(|kernel| (kernel.entry.clone(), kernel)));
        let shards = by_arch.entry(image.arch).or_default();
        shards.extend((!image.entries.is_empty()).then_some((bytes, image)));
    }
    for shards in by_arch.values_mut() {
        // Build systems list a folder of shards in different orders.
        shards.sort_by(|(_, one), (_, other)| one.entries.iter().cmp(&other.entries));
        for (index, (_, image)) in shards.iter_mut().enumerate() {
            image.payload = format!("{}.{index}.{}", image.arch, image.kind.extension());
        }
    }

    let mut oxart = Vec::new();
    for (&arch, shards) in by_arch.iter().filter(|(_, shards)| !shards.is_empty()) {
        oxart.extend(arch_blob(name, arch, shards)?);
    }
    let mut recorded = deferred.iter().filter_map(|module| module.sidecars.arch.map(Arch::to_real));
    if let Some(first) = recorded.next()
        && let Some(other) = recorded.find(|arch| *arch != first)
    {
        return Err(PackError::MixedArchs(first, other));
    }
    let mut manifest = Manifest {
        version: VERSION,
        name: name.to_owned(),
        archs: by_arch.keys().copied().collect(),
        kernels: kernels.into_values().collect(),
        omitted,
        images: by_arch.into_values().flatten().map(|(_, image)| image).collect(),
        deferred: Vec::new(),
    };
    for (index, module) in deferred.iter().enumerate() {
        let (described, bytes) = describe(index, module)?;
        let target = described.arch.map_or(NO_TARGET.to_owned(), |arch| arch.to_string());
        let payload = ArtifactPayloadSpec::new(described.kind.into(), &described.payload, &bytes);
        let options = module.sidecars.options.unwrap_or_default();
        oxart.extend(blob(name, &target, options, vec![payload], &described.entries)?);
        manifest.deferred.push(described);
    }
    if let Some(unlisted) = deferred.iter().find(|module| module.sidecars.kernels.is_none())
        && manifest.deferred.iter().all(|module| module.entries.is_empty())
    {
        return Err(PackError::NoKernel(unlisted.path.clone()));
    }
    Ok((oxart, manifest))
}

fn arch_blob(name: &str, arch: Arch, shards: &[(Vec<u8>, Image)]) -> Result<Vec<u8>, PackError> {
    let mut entries = BTreeSet::new();
    let mut options = Options::new();
    let mut payloads = Vec::new();
    for (bytes, image) in shards {
        if let Some(entry) = image.entries.iter().find(|entry| !entries.insert(*entry)) {
            return Err(PackError::Duplicate(entry.clone(), arch));
        }
        options = sidecar::strictest(options, sidecar::options(image.fma, image.line_info));
        payloads.push(ArtifactPayloadSpec::new(image.kind.into(), &image.payload, bytes));
    }
    // A blob's target is `sm_NN` even for PTX, as in cuda-oxide's bundles.
    blob(name, &arch.to_real().to_string(), options, payloads, entries)
}

fn blob<'a>(
    name: &'a str,
    target: &'a str,
    compile_options: Options,
    payloads: Vec<ArtifactPayloadSpec<'a>>,
    kernels: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<u8>, PackError> {
    let entry = |symbol: &'a String| ArtifactEntrySpec::new(symbol, ArtifactEntryKind::Kernel);
    let entries = kernels.into_iter().map(entry).collect();
    Ok(build_artifact_blob(&ArtifactBundleSpec {
        name,
        target,
        compile_options,
        payloads,
        entries,
    })?)
}

/// A module's entry in the manifest, and its payload.
fn describe(index: usize, module: &Module) -> Result<(Deferred, Cow<'_, [u8]>), PackError> {
    let kind = match module.language {
        Language::Compiled(kind) if kind != ImageKind::Cubin => kind,
        _ => return Err(PackError::NotDeferrable(module.path.clone())),
    };
    let unreadable = |error| PackError::Unreadable(module.path.clone(), error);
    let entries = module.expected_kernels().map_err(unreadable)?;
    let bytes = module.linkable_bytes().map_err(unreadable)?;
    let described = Deferred {
        arch: module.sidecars.arch,
        kind,
        payload: format!("deferred.{index}.{}", kind.extension()),
        entries: entries.into_iter().collect(),
        digest: blake3_hex(&bytes),
    };
    Ok((described, bytes))
}
