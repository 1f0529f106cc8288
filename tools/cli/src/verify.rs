//! `cukiln verify`: a file holds what its manifests say, and all that its host code can launch.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::bundle;
use cukiln_formats::descriptor::KernelDescriptor;
use cukiln_formats::inventory::InventoryError;
use cukiln_formats::manifest::Image;
use cukiln_formats::manifest::Manifest;
use cukiln_formats::signature::Argument;
use cukiln_formats::stage::Kernel;
use cukiln_io::files;
use cukiln_plumbing::report::list;
use serde::Serialize;

use crate::Result;
use crate::contents::{Bundle, Contents};
use crate::output::{self, count};

/// The arguments of `cukiln verify`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary, library, object, bundle, cubin or PTX file
    file: PathBuf,
    /// Also check that every kernel runs on GPUs of these compute capabilities, such as 8.6,9.0
    #[arg(long, value_name = "CC", value_delimiter = ',')]
    runs_on: Vec<ComputeCapability>,
    /// Write this empty file on success, and print nothing
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    stamp: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What was checked, and what is wrong.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Empty where all is well.
    pub problems: Vec<String>,
    bundles: usize,
    bundles_without_digests: usize,
    images: usize,
    kernels: usize,
    launchers: usize,
    runs_on: Vec<ComputeCapability>,
}

/// Runs the subcommand.
pub fn run(arguments: &Arguments) -> Result {
    let Arguments { file, runs_on, stamp, json } = arguments;
    let report = Report::of(&Contents::read(file, &files::read(file)?)?, runs_on);
    if *json || (stamp.is_none() && report.problems.is_empty()) {
        output::print(&report, *json)?;
    }
    report.require_sound(file)?;
    Ok(stamp.iter().try_for_each(|stamp| files::write_atomic(stamp, b""))?)
}

impl Report {
    /// Checks everything, so that all problems are reported at once.
    pub fn of(contents: &Contents<'_>, runs_on: &[ComputeCapability]) -> Self {
        let Contents { bundles, descriptors } = contents;
        let mut problems = Vec::new();
        for bundle in bundles {
            let found = (payload_problems(bundle).into_iter())
                .chain(arch_problems(bundle))
                .chain(runs_on.iter().filter_map(|gpu| gpu_problem(bundle, *gpu)));
            problems.extend(found.map(|problem| format!("{}: {problem}", bundle.manifest.name)));
        }
        problems.extend(descriptors.iter().filter_map(|it| launcher_problem(bundles, it)));
        problems.extend(global_problems(bundles));
        problems.dedup();
        Self {
            problems,
            bundles: bundles.len(),
            bundles_without_digests: bundles.iter().filter(|bundle| !bundle.has_manifest).count(),
            images: bundles.iter().map(|bundle| bundle.payloads.len()).sum(),
            kernels: bundles.iter().map(|bundle| bundle.entries().len()).sum(),
            launchers: descriptors.len(),
            runs_on: runs_on.to_vec(),
        }
    }

    /// Turns the problems of `file`, if any, into one error.
    pub fn require_sound(&self, file: &Path) -> Result {
        if self.problems.is_empty() {
            return Ok(());
        }
        let problems = self.problems.iter().map(|it| format!("\n- {}", it.replace('\n', "\n  ")));
        let number = count(self.problems.len(), "problem");
        Err(format!("{} has {number}:{}", file.display(), problems.collect::<String>()).into())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kernels, images) = (count(self.kernels, "kernel"), count(self.images, "image"));
        let (bundles, launchers) =
            (count(self.bundles, "bundle"), count(self.launchers, "launcher"));
        writeln!(f, "ok: {kernels}, {images}, {bundles}, {launchers}")?;
        if !self.runs_on.is_empty() {
            writeln!(
                f,
                "runs on {}, apart from kernels that declare a higher floor",
                list(&self.runs_on)
            )?;
        }
        if self.bundles_without_digests > 0 {
            let bundles = count(self.bundles_without_digests, "bundle");
            writeln!(f, "not checked: the digests and signatures of {bundles} with no manifest")?;
        }
        Ok(())
    }
}

fn payload_problems(bundle: &Bundle<'_>) -> Vec<String> {
    let images = bundle.manifest.images.iter().map(|image| {
        check_digest(bundle, &image.payload, &image.digest)?;
        check_image(bundle, image).map_err(|error| format!("{}: {error}", image.payload).into())
    });
    let deferred = bundle.manifest.deferred.iter();
    let deferred = deferred.map(|module| check_digest(bundle, &module.payload, &module.digest));
    images.chain(deferred).filter_map(|result| Some(result.err()?.to_string())).collect()
}

fn check_digest(bundle: &Bundle<'_>, payload: &str, digest: &str) -> Result {
    Ok(bundle::check_digest(payload, bundle.payload(payload)?, digest)?)
}

fn check_image(bundle: &Bundle<'_>, image: &Image) -> Result {
    let inventory = bundle.inventory(image)?;
    inventory.require(&image.entries)?;
    inventory.require_arch(image.arch)?;
    for entry in &image.entries {
        let found = &inventory.entries[entry].parameters;
        if let Some(kernel) = bundle.manifest.kernel(entry) {
            inventory.require_signature(kernel)?;
        } else if let Some(expected) = image.parameters.get(entry).filter(|it| *it != found) {
            let (kernel, expected, found) = (entry.clone(), expected.clone(), found.clone());
            return Err(InventoryError::Parameters { kernel, expected, found }.into());
        }
    }
    Ok(())
}

/// The entries of the images whose arch is `wanted`.
fn entries_for<'a>(bundle: &'a Bundle<'_>, wanted: impl Fn(Arch) -> bool) -> BTreeSet<&'a str> {
    let images = bundle.manifest.images.iter().filter(|image| wanted(image.arch));
    images.flat_map(|image| &image.entries).map(String::as_str).collect()
}

fn arch_problems(bundle: &Bundle<'_>) -> Vec<String> {
    let manifest = &bundle.manifest;
    let mut problems = Vec::new();
    if manifest.archs.is_empty() && !manifest.kernels.is_empty() {
        problems.push("it was built for no arch".to_owned());
    }
    for arch in &manifest.archs {
        let present = entries_for(bundle, |other| other == *arch);
        let omitted = manifest.omitted.get(arch);
        for kernel in manifest.kernels.iter().filter(|kernel| !present.contains(&*kernel.entry)) {
            if kernel.needs_cc.is_none() || omitted.is_none_or(|it| !it.contains(&kernel.entry)) {
                problems.push(format!("{} is in no image for {arch}", kernel.name));
            }
        }
    }
    problems.extend(manifest.kernels.iter().filter_map(|kernel| suffix_problem(manifest, kernel)));
    problems
}

/// A kernel that claims `9.0a` is dropped by a build for `sm_90`, although that is for its GPU.
fn suffix_problem(manifest: &Manifest, kernel: &Kernel) -> Option<String> {
    let claim = kernel.needs_cc?;
    let is_served = |gpu| manifest.archs.iter().any(|it| claim.is_met_by(*it) && it.runs_on(gpu));
    let lacking = manifest.archs.iter().find(|it| claim.holds_on(it.cc) && !is_served(it.cc))?;
    let (name, wanted) = (&kernel.name, claim.arch_for(lacking.cc));
    Some(format!(
        "{name} declares needs_cc {claim}, which {lacking} lacks; add {wanted} to the archs"
    ))
}

fn gpu_problem(bundle: &Bundle<'_>, gpu: ComputeCapability) -> Option<String> {
    let mut runs = entries_for(bundle, |arch| arch.runs_on(gpu));
    let deferred = &bundle.manifest.deferred;
    if deferred.iter().all(|module| module.arch.is_none_or(|arch| arch.to_virtual().runs_on(gpu))) {
        runs.extend(deferred.iter().flat_map(|module| &module.entries).map(String::as_str));
    }
    let declared_out = |entry| {
        bundle.manifest.kernel(entry).and_then(|it| it.needs_cc).is_some_and(|it| !it.holds_on(gpu))
    };
    let stranded: Vec<_> = (bundle.entries().into_iter())
        .filter(|entry| !runs.contains(entry) && !declared_out(entry))
        .map(|entry| bundle.kernel_name(entry))
        .collect();
    let archs = bundle.manifest.archs.iter().chain(deferred.iter().flat_map(|module| &module.arch));
    (!stranded.is_empty()).then(|| {
        let (kernels, archs, arch) = (list(stranded), list(archs), Arch::real(gpu));
        format!("a {gpu} GPU cannot run {kernels}, built for {archs}; add {arch} to the archs")
    })
}

fn launcher_problem(bundles: &[Bundle<'_>], launcher: &KernelDescriptor) -> Option<String> {
    let KernelDescriptor { id, path, generic, arguments, .. } = launcher;
    let mut homes = (bundles.iter())
        .filter_map(|bundle| Some((bundle, bundle.instances.as_ref()?.kernels.get(id)?)))
        .peekable();
    if homes.peek().is_none() {
        let is_instance =
            |name: &str| name.strip_prefix(&**path).is_some_and(|it| it.starts_with('<'));
        let mut kernels = bundles.iter().flat_map(|bundle| &bundle.manifest.kernels);
        let note = if kernels.any(|kernel| is_instance(&kernel.name)) {
            "\nnote: if it is built so, a macro may expand differently in the host and device passes"
        } else {
            ""
        };
        let (what, verb) = if *generic { ("an instance of ", "launches") } else { ("", "defines") };
        return Some(format!(
            "the host code can launch {what}{path}({}), which is in no bundle\n\
             help: build the crate that {verb} it with cuda_rust_binary, cuda_rust_library or \
             cuda_rust_test under Bazel, or with `cargo cukiln`{note}",
            list(arguments)
        ));
    }
    let layout = |it: &Argument| (it.kind, it.ty.size, it.ty.align);
    homes.find_map(|(bundle, entry)| {
        let name = &bundle.manifest.name;
        let Some(kernel) = bundle.manifest.kernel(entry) else {
            return Some(format!("{name}: the entry {entry} of {path} is not in the manifest"));
        };
        (!kernel.arguments.iter().map(layout).eq(arguments.iter().map(layout))).then(|| {
            format!(
                "{name}: the host passes {path}({}), but the device code takes {}({})\n\
                 help: the host and device passes must see the same source and the same cfgs",
                list(arguments),
                kernel.name,
                list(&kernel.arguments)
            )
        })
    })
}

fn global_problems(bundles: &[Bundle<'_>]) -> Vec<String> {
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for bundle in bundles {
        let globals = bundle.instances.iter().flat_map(|instances| &instances.globals);
        for (id, global) in globals.filter(|(_, global)| global.writable) {
            homes.entry(id).or_default().push((&global.name, &bundle.manifest.name));
        }
    }
    let split = homes.into_values().filter(|homes| homes.len() > 1).map(|homes| {
        format!(
            "the device global {} is used by kernels of {}, and each would write its own copy\n\
             help: instantiate those kernels in one crate, or pass the data as an argument",
            homes[0].0,
            list(homes.iter().map(|(_, bundle)| bundle))
        )
    });
    split.collect()
}
