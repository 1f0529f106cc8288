//! One link from start to end: check the inputs, build or recall the image, check the image.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cukiln_formats::arch::Arch;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::inventory::{Inventory, InventoryError};
use cukiln_formats::manifest::{Image, ImageKind, Provenance};
use cukiln_formats::module::{Language, Module};
use cukiln_formats::sidecar;
use cukiln_formats::stage::{Cliff, Complaints, Kernel, Lowered};
use cukiln_formats::{json, limits};
use cukiln_io::files;

use crate::cliffs::next_branch;
use crate::diagnostics::KernelRemark;
use crate::nvidia::{Input, JitLink, Output};
use crate::plan::Plan;
use crate::{Cache, Error, Link, Tool, Toolkit, cliffs, cuda, fatbin, stack};

/// An image that passed its check.
#[derive(Clone, Debug)]
pub struct Finalized {
    /// The cubin, or the PTX with no NUL at its end.
    pub bytes: Vec<u8>,
    /// What it holds and how it was made.
    pub image: Image,
    /// What the assembler warned of, each with the kernels that it concerns.
    pub warnings: Vec<String>,
    /// The cliffs of its Rust kernels. The caller fails the build if one is denied.
    pub cliffs: Vec<Cliff>,
}

impl Finalized {
    /// All that `cukiln explain` is to show of it.
    pub fn complaints(&self) -> Complaints {
        Complaints { cliffs: self.cliffs.clone(), ..Complaints::warned(self.warnings.clone()) }
    }
}

/// Links, and fails unless the image is for the arch and defines every expected kernel.
///
/// PTX and C++ that need no link go to the toolkit's ptxas, if it has one. All else goes to nvJitLink.
pub fn finalize(toolkit: &Toolkit, cache: Option<&Cache>, link: &Link) -> Result<Finalized, Error> {
    finalize_with(toolkit, toolkit.locate(Tool::Ptxas).ok(), cache, link)
}

/// Assembles one PTX module to a cubin, whose arch may be given as `compute_`. Messages call each of
/// `kernels` by its Rust name.
pub fn assemble<'a>(
    toolkit: &Toolkit,
    arch: Arch,
    ptx: &str,
    kernels: impl IntoIterator<Item = &'a Kernel>,
) -> Result<Finalized, Error> {
    finalize(toolkit, None, &link_of_kernels(arch.to_real(), ptx, kernels))
}

/// Each error and warning that the assembler has for one of the `kernels` in a PTX module.
pub fn remarks_on<'a>(
    toolkit: &Toolkit,
    arch: Arch,
    ptx: &str,
    kernels: impl IntoIterator<Item = &'a Kernel>,
) -> Result<Vec<KernelRemark>, Error> {
    let (link, ptxas) = (link_of_kernels(arch, ptx, kernels), toolkit.locate(Tool::Ptxas).ok());
    let inputs = link.modules.iter().map(input).collect();
    Plan::new(&link, link.options, inputs, ptxas).remarks(toolkit, &link, ptx)
}

/// Each hot loop that spills in the PTX that `lower` wrote, with the line of that PTX which closes it.
pub fn spills_in(
    toolkit: &Toolkit,
    arch: Arch,
    ptx: &str,
    lowered: &Lowered,
) -> Result<Vec<(Cliff, Option<usize>)>, Error> {
    let options = sidecar::options(lowered.fma, true);
    let link = Link { options, ..link_of_kernels(arch.to_real(), ptx, &lowered.kernels) };
    let spills = cliffs::spills(lowered, &finalize(toolkit, None, &link)?.bytes)?.into_iter();
    Ok(spills.map(|(cliff, line)| (cliff, line.and_then(|line| next_branch(ptx, line)))).collect())
}

fn link_of_kernels<'a>(
    arch: Arch,
    ptx: &str,
    kernels: impl IntoIterator<Item = &'a Kernel>,
) -> Link {
    let rust_names = kernels.into_iter().map(|it| (it.entry.clone(), it.name.clone())).collect();
    let mut link = Link { rust_names, ..Link::of_ptx(arch, "kernels.ptx", ptx) };
    // Codegen's PTX has no kernel where the arch omits them all, which needs no warning.
    link.modules[0].sidecars.kernels = link.modules[0].expected_kernels().ok();
    link
}

/// As [`finalize`], with this assembler or with none.
pub(crate) fn finalize_with(
    toolkit: &Toolkit,
    ptxas: Option<PathBuf>,
    cache: Option<&Cache>,
    link: &Link,
) -> Result<Finalized, Error> {
    let result = finalize_supported(toolkit, ptxas, cache, link);
    // Each library and release has its own message for an unknown arch, and none lists the archs
    // that it knows, so ask nvJitLink directly.
    if let Err(Error::ToolFailed { .. }) = result
        && let Ok(linker) = toolkit.locate(Tool::NvJitLink).and_then(|path| JitLink::open(&path))
        && !linker.supports(link.arch)
    {
        return Err(Error::UnsupportedArch(link.arch, toolkit.archs()?));
    }
    result
}

fn finalize_supported(
    toolkit: &Toolkit,
    ptxas: Option<PathBuf>,
    cache: Option<&Cache>,
    link: &Link,
) -> Result<Finalized, Error> {
    let modules = fatbin::for_arch(&link.modules, link.arch)?;
    check_inputs(link.arch, &modules)?;
    let options = link.combined_options();
    // First, so that a header that is too large never reaches NVRTC.
    let inputs = input_digests(link)?;
    // C++ is compiled before the cache look-up, so that the key covers the headers that it includes.
    let modules = modules.into_iter().map(|module| linkable(toolkit, link, module));
    let modules: Vec<_> = modules.collect::<Result<_, _>>()?;
    let mut expected: BTreeSet<_> = link.rust_kernels().iter().map(|it| it.entry.clone()).collect();
    for module in &modules {
        expected.extend(module.expected_kernels().map_err(in_module(module))?);
    }
    check_duplicates(&modules)?;
    let check = |bytes: &[u8]| check_output(link, &expected, bytes);

    let plan = Plan::new(link, options, modules.iter().map(|it| input(it)).collect(), ptxas);
    let finished = finished_cubin(&modules)?;
    let mut steps = if finished.is_some() { BTreeMap::new() } else { plan.steps() };
    if link.modules.iter().any(|module| module.language == Language::Cuda) {
        steps.insert(Tool::Nvrtc, cuda::options(link)?);
    }
    let provenance = provenance(toolkit, cache, link, inputs, &steps)?;

    let (Output { bytes, log }, inventory) = if let Some(bytes) = finished {
        (Output { bytes: bytes.to_vec(), log: String::new() }, check(bytes)?)
    } else {
        let slot = cache.map(|cache| (cache, cache_key(&plan, &provenance)));
        let recalled = slot.as_ref().and_then(|(cache, key)| recall(cache, key));
        // A cached image gets the same check as a new one, and is linked again if it fails.
        if let Some((Ok(inventory), output)) = recalled.map(|it| (check(&it.bytes), it)) {
            (output, inventory)
        } else {
            let output = plan.run(toolkit)?;
            let inventory = check(&output.bytes)?;
            if let Some((cache, key)) = &slot {
                cache.put(key, &output.bytes);
                cache.put(&log_key(key), output.log.as_bytes());
            }
            (output, inventory)
        }
    };
    let mut warnings = plan.warnings(&stack::without_statistics(&log), link)?;
    if inventory.entries.is_empty() {
        warnings.extend(no_kernel(link)?);
    }

    let optimised = link.lowered.as_ref().filter(|it| !it.debug);
    let cliffs = optimised.map(|it| cliffs::of_image(it, &inventory, &bytes));
    let cliffs = cliffs.transpose()?.unwrap_or_default();

    let signed: BTreeSet<_> = link.rust_kernels().iter().map(|kernel| &kernel.entry).collect();
    let image = Image {
        arch: link.arch,
        kind: ImageKind::of(link.arch),
        payload: String::new(),
        entries: inventory.entries.keys().cloned().collect(),
        parameters: (inventory.entries.into_iter())
            .filter(|(name, _)| !signed.contains(name))
            .map(|(name, entry)| (name, entry.parameters))
            .collect(),
        digest: blake3_hex(&bytes),
        fma: options.fma_contraction_enabled(),
        line_info: sidecar::has_line_info(options),
        loading: stack::loading(link, &log)?,
        provenance,
    };
    Ok(Finalized { bytes, image, warnings, cliffs })
}

/// What to say of an image with no kernel. PTX and C++ may rightly have none for some arch, so that
/// is a warning. Of IR it is an error, as a kernel may have been lost unseen.
fn no_kernel(link: &Link) -> Result<Option<String>, Error> {
    let mut unlisted = link.modules.iter().filter(|it| it.sidecars.kernels.is_none()).peekable();
    // A Rust shard may be empty, and its other modules are then only libraries.
    if link.lowered.is_some() || unlisted.peek().is_none() {
        return Ok(None);
    }
    if unlisted.any(is_ir) { Err(link.no_kernel()) } else { Ok(Some(link.no_kernel().to_string())) }
}

fn is_ir(module: &Module) -> bool {
    matches!(module.language, Language::Compiled(ImageKind::NvvmIr | ImageKind::LtoIr))
}

/// The module as the linker takes it: C++ as PTX, and IR with its kernels kept.
fn linkable<'a>(
    toolkit: &Toolkit,
    link: &Link,
    module: Cow<'a, Module>,
) -> Result<Cow<'a, Module>, Error> {
    if module.language == Language::Cuda {
        return cuda::compile(toolkit, link, &module).map(Cow::Owned);
    }
    Ok(match module.linkable_bytes().map_err(in_module(&module))? {
        Cow::Owned(bytes) => Cow::Owned(Module { bytes, ..module.into_owned() }),
        Cow::Borrowed(_) => module,
    })
}

fn in_module(module: &Module) -> impl Fn(InventoryError) -> Error {
    |error| Error::Input(module.path.clone(), error)
}

fn input(module: &Module) -> Input<'_> {
    let Language::Compiled(kind) = module.language else {
        unreachable!("C++ and fatbins are replaced first")
    };
    Input { name: &module.path, kind, bytes: &module.bytes }
}

fn check_inputs(requested: Arch, modules: &[Cow<'_, Module>]) -> Result<(), Error> {
    if modules.is_empty() {
        return Err(Error::NoInput);
    }
    for module in modules {
        let path = module.path.clone();
        if let Some(recorded) = module.sidecars.arch
            && recorded.to_real() != requested.to_real()
        {
            return Err(Error::RecordedArch { path, recorded, requested });
        }
        if module.language == Language::Compiled(ImageKind::Cubin) && requested.is_virtual {
            return Err(Error::CubinToPtx(path, requested));
        }
        // nvJitLink silently ignores a cubin for another arch.
        if let Language::Compiled(kind @ (ImageKind::Cubin | ImageKind::Ptx)) = module.language {
            let inventory = Inventory::read(kind, &module.bytes);
            inventory.and_then(|it| it.require_arch(requested)).map_err(in_module(module))?;
        }
    }
    Ok(())
}

/// Fails if two modules define one kernel. nvJitLink would keep the first definition and report
/// success.
fn check_duplicates(modules: &[Cow<'_, Module>]) -> Result<(), Error> {
    let mut homes = BTreeMap::new();
    for module in modules.iter().filter(|_| modules.len() > 1) {
        let shown = module.shown_kernels()?;
        let defined = if is_ir(module) {
            module.expected_kernels()?
        } else {
            shown.keys().cloned().collect()
        };
        for kernel in defined.into_iter().filter(|kernel| shown.get(kernel) != Some(&true)) {
            if let Some(first) = homes.insert(kernel.clone(), &module.path) {
                return Err(Error::Duplicate(kernel, first.clone(), module.path.clone()));
            }
        }
    }
    Ok(())
}

/// The link's only input, where that is a cubin that is linked already.
fn finished_cubin<'a>(modules: &'a [Cow<'_, Module>]) -> Result<Option<&'a [u8]>, Error> {
    for module in modules {
        if module.language == Language::Compiled(ImageKind::Cubin)
            && !Inventory::read(ImageKind::Cubin, &module.bytes)?.relocatable
        {
            let alone = (modules.len() == 1).then_some(Some(&*module.bytes));
            return alone.ok_or_else(|| Error::LinkedCubin(module.path.clone()));
        }
    }
    Ok(None)
}

fn check_output(
    link: &Link,
    expected: &BTreeSet<String>,
    bytes: &[u8],
) -> Result<Inventory, Error> {
    let inventory = Inventory::read(ImageKind::of(link.arch), bytes)?;
    inventory.require(expected)?;
    inventory.require_arch(link.arch)?;
    link.rust_kernels().iter().try_for_each(|kernel| inventory.require_signature(kernel))?;
    Ok(inventory)
}

fn input_digests(link: &Link) -> Result<BTreeMap<String, String>, Error> {
    let mut inputs = BTreeMap::new();
    for (index, module) in link.modules.iter().enumerate() {
        let name = format!("{index}.{}", module.language.extension());
        inputs.insert(name, blake3_hex(&module.bytes));
    }
    for (index, header) in link.headers.iter().enumerate() {
        inputs
            .insert(format!("{index}.h"), blake3_hex(&files::read_within(header, limits::SOURCE)?));
    }
    Ok(inputs)
}

fn provenance(
    toolkit: &Toolkit,
    cache: Option<&Cache>,
    link: &Link,
    inputs: BTreeMap<String, String>,
    steps: &BTreeMap<Tool, Vec<String>>,
) -> Result<Provenance, Error> {
    let mut provenance = Provenance { inputs, ..Provenance::default() };
    if let Some(lowered) = &link.lowered {
        provenance.inputs.insert("shard".to_owned(), lowered.shard_digest.clone());
        let options =
            format!("{} fma={} line-info={}", lowered.arch, lowered.fma, lowered.line_info);
        provenance.options.insert("lower".to_owned(), options);
        provenance.tools.clone_from(&lowered.tools);
    }
    for (&tool, options) in steps {
        let path = toolkit.locate(tool)?;
        let digest = match (link.tool_digests.get(&tool), cache) {
            (Some(digest), _) => digest.clone(),
            (None, Some(cache)) => cache.file_digest(&path)?,
            (None, None) => files::sha256_file(&path)?,
        };
        provenance.tools.insert(tool.to_string(), digest);
        if !options.is_empty() {
            provenance.options.insert(tool.to_string(), options.join(" "));
        }
    }
    Ok(provenance)
}

fn log_key(key: &str) -> String {
    format!("{key}.log")
}

/// An image counts as a hit only with its log, so that no warning is lost.
fn recall(cache: &Cache, key: &str) -> Option<Output> {
    let log = String::from_utf8(cache.get(&log_key(key))?).ok()?;
    Some(Output { bytes: cache.get(key)?, log })
}

/// A digest of all that determines the image's bytes. The list of expected kernels only affects the
/// check, so it is left out.
fn cache_key(plan: &Plan<'_>, provenance: &Provenance) -> String {
    let inputs: Vec<_> = plan.inputs.iter().map(|it| (it.kind, blake3_hex(it.bytes))).collect();
    let Provenance { options, tools, .. } = provenance;
    blake3_hex(&json::to_bytes(&(env!("CARGO_PKG_VERSION"), plan.arch, inputs, options, tools)))
}
