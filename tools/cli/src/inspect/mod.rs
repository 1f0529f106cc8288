//! `cukiln inspect`: the kernels and images in a file.

mod kernel;
mod listing;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use cukiln_formats::arch::Arch;
use cukiln_formats::claim::Claim;
use cukiln_formats::inventory::Resources;
use cukiln_formats::manifest::{ImageKind, Provenance};
use cukiln_formats::signature::Argument;
use cukiln_formats::stage::LaunchBounds;
use cukiln_io::files;
use cukiln_plumbing::report::list;
use serde::Serialize;

use crate::contents::{Bundle, Contents};
use crate::output::{self, table};
use crate::{Result, sources};

/// The arguments of `cukiln inspect`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary, library, object, bundle, cubin or PTX file
    file: PathBuf,
    #[command(flatten)]
    view: View,
}

/// What to show of it.
#[derive(clap::Args)]
pub struct View {
    /// Also write every image to DIR/BUNDLE/IMAGE
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    one: kernel::Arguments,
    /// Where to look for the lines of a listing.
    #[command(flatten)]
    pub sources: sources::Arguments,
}

impl View {
    /// Whether it shows a kernel's code.
    pub fn lists_code(&self) -> bool {
        self.one.code.is_some()
    }
}

/// All that `inspect` shows.
#[derive(Serialize)]
pub struct Report<'a> {
    bundles: Vec<BundleReport<'a>>,
}

#[derive(Serialize)]
struct BundleReport<'a> {
    name: &'a str,
    archs: &'a [Arch],
    images: Vec<ImageReport<'a>>,
    kernels: Vec<KernelReport<'a>>,
}

#[derive(Serialize)]
struct ImageReport<'a> {
    name: &'a str,
    arch: Option<Arch>,
    kind: ImageKind,
    deferred: bool,
    size: usize,
    digest: &'a str,
    provenance: Option<&'a Provenance>,
}

#[derive(Serialize)]
struct KernelReport<'a> {
    name: &'a str,
    entry: &'a str,
    arguments: Option<&'a [Argument]>,
    parameter_sizes: Option<Vec<u32>>,
    needs_cc: Option<Claim>,
    launch_bounds: Option<LaunchBounds>,
    omitted: Vec<Arch>,
    code: Vec<Code>,
}

#[derive(Serialize)]
struct Code {
    arch: Arch,
    size: usize,
    #[serde(flatten)]
    resources: Option<Resources>,
}

/// Runs the subcommand.
pub fn run(arguments: &Arguments) -> Result {
    show(std::slice::from_ref(&arguments.file), &arguments.view)
}

/// Prints the bundles of `paths`, once each however many of the files hold them.
pub fn show(paths: &[PathBuf], view: &View) -> Result {
    let files = paths.iter().map(files::read).collect::<std::result::Result<Vec<_>, _>>()?;
    let mut contents = Contents::default();
    for (path, bytes) in paths.iter().zip(&files) {
        for bundle in Contents::read(path, bytes)?.bundles {
            if contents.bundles.iter().all(|seen| seen.manifest != bundle.manifest) {
                contents.bundles.push(bundle);
            }
        }
    }
    // First, so that an image too damaged to list can still be written out.
    if let Some(dir) = &view.extract {
        extract(&contents, dir)?;
    }
    let Some(name) = &view.one.kernel else {
        return output::print(&Report::of(&contents)?, view.json);
    };
    let binaries = paths.iter().zip(&files).filter(|_| view.lists_code());
    let roots = Vec::from_iter(binaries.flat_map(|(path, bytes)| view.sources.roots(path, bytes)));
    output::print(&kernel::Report::of(&contents, name, &view.one, &roots)?, view.json)
}

fn extract(contents: &Contents<'_>, dir: &Path) -> Result {
    let mut taken = BTreeSet::new();
    for bundle in &contents.bundles {
        let folder = dir.join(file_name(&bundle.manifest.name));
        files::create_dir(&folder)?;
        for (name, bytes) in &bundle.payloads {
            let mut path = folder.join(file_name(name));
            if !taken.insert(path.clone()) {
                path = folder.join(format!("{}~{}", taken.len(), file_name(name)));
                taken.insert(path.clone());
            }
            files::write_atomic(&path, bytes)?;
            eprintln!("wrote {}", path.display());
        }
    }
    Ok(())
}

/// A name from the file, made safe to use as one part of a path.
fn file_name(name: &str) -> String {
    let safe = name.replace(|c: char| !c.is_alphanumeric() && !".-".contains(c), "_");
    let safe = safe.trim_start_matches(['.', '_']);
    if safe.is_empty() { "_" } else { safe }.to_owned()
}

impl<'a> Report<'a> {
    /// Reads every image of `contents`.
    pub fn of(contents: &'a Contents<'_>) -> Result<Self> {
        let report = |bundle: &'a Bundle<'_>| {
            BundleReport::of(bundle).map_err(|error| format!("{}: {error}", bundle.manifest.name))
        };
        Ok(Self {
            bundles: contents.bundles.iter().map(report).collect::<std::result::Result<_, _>>()?,
        })
    }
}

impl<'a> BundleReport<'a> {
    fn of(bundle: &'a Bundle<'_>) -> Result<Self> {
        let manifest = &bundle.manifest;
        let entries = bundle.entries().into_iter();
        let mut kernels: BTreeMap<_, _> =
            entries.map(|it| (it, KernelReport::of(bundle, it))).collect();
        let mut images = Vec::new();
        for image in &manifest.images {
            for (name, entry) in bundle.inventory(image)?.entries {
                let Some(kernel) = kernels.get_mut(&*name) else { continue };
                let (size, resources) = (entry.code.len(), entry.resources);
                kernel.code.push(Code { arch: image.arch, size, resources });
                kernel.parameter_sizes = Some(entry.parameters);
            }
            images.push(ImageReport {
                name: &image.payload,
                arch: Some(image.arch),
                kind: image.kind,
                deferred: false,
                size: bundle.payload(&image.payload)?.len(),
                digest: &image.digest,
                provenance: bundle.has_manifest.then_some(&image.provenance),
            });
        }
        for module in &manifest.deferred {
            images.push(ImageReport {
                name: &module.payload,
                arch: module.arch,
                kind: module.kind,
                deferred: true,
                size: bundle.payload(&module.payload)?.len(),
                digest: &module.digest,
                provenance: None,
            });
        }
        let mut kernels: Vec<_> = kernels.into_values().collect();
        kernels.sort_by_key(|kernel| kernel.name);
        Ok(Self { name: &manifest.name, archs: &manifest.archs, images, kernels })
    }
}

impl<'a> KernelReport<'a> {
    fn of(bundle: &'a Bundle<'_>, entry: &'a str) -> Self {
        let rust = bundle.manifest.kernel(entry);
        let omitted = bundle.manifest.omitted.iter().filter(|(_, entries)| entries.contains(entry));
        Self {
            name: bundle.kernel_name(entry),
            entry,
            arguments: rust.map(|kernel| &*kernel.arguments),
            parameter_sizes: None,
            needs_cc: rust.and_then(|kernel| kernel.needs_cc),
            launch_bounds: rust.and_then(|kernel| kernel.launch_bounds),
            omitted: omitted.map(|(arch, _)| *arch).collect(),
            code: Vec::new(),
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bundles.is_empty() {
            return writeln!(f, "no device code");
        }
        let bundles: Vec<_> = self.bundles.iter().map(ToString::to_string).collect();
        f.write_str(&bundles.join("\n"))
    }
}

impl fmt::Display for BundleReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "bundle {}", self.name)?;
        let images = self.images.iter().map(|image| {
            let kind = format!(
                "{}{}",
                image.kind,
                if image.deferred { ", finalized at load" } else { "" }
            );
            let digest = format!("blake3 {:.16}", image.digest);
            ["image".to_owned(), image.name.to_owned(), kind, format!("{} B", image.size), digest]
        });
        table(f, "  ", images)?;
        let made_by = self.images.iter().filter_map(|image| image.provenance);
        let tools: BTreeSet<_> = made_by.flat_map(|provenance| &provenance.tools).collect();
        let tools = tools.iter().map(|(name, digest)| {
            ["tool ".to_owned(), (*name).clone(), format!("sha256 {digest}")]
        });
        table(f, "  ", tools)?;
        self.kernels.iter().try_for_each(|kernel| write!(f, "\n{kernel}"))
    }
}

impl fmt::Display for KernelReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = match (self.arguments, &self.parameter_sizes) {
            (Some([]), _) => String::new(),
            (Some(arguments), _) => list(arguments),
            (None, Some(sizes)) if sizes.is_empty() => String::new(),
            (None, Some(sizes)) => list(sizes.iter().map(|size| format!("{size} B"))),
            (None, None) => "..".to_owned(),
        };
        writeln!(f, "  kernel {}({parameters})", self.name)?;
        if let Some(LaunchBounds { max_threads, .. }) = self.launch_bounds {
            writeln!(f, "    at most {max_threads} threads a block")?;
        }
        if let Some(floor) = self.needs_cc {
            writeln!(f, "    needs {floor}; left out of: {}", list(&self.omitted))?;
        }
        let rows = self.code.iter().map(|Code { arch, size, resources }| {
            let [registers, shared, stack, spills] =
                resources.map_or_else(Default::default, |it| {
                    [
                        format!("{} registers", it.registers),
                        format!("{} B shared", it.shared_bytes),
                        format!("{} B stack", it.stack_bytes),
                        output::count(it.spills as usize, "spill"),
                    ]
                });
            [arch.to_string(), format!("{size} B code"), registers, shared, stack, spills]
        });
        table(f, "    ", rows)
    }
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn names_from_a_file_cannot_leave_the_folder() {
        assert_eq!(file_name("//examples:vecadd"), "examples_vecadd");
        assert_eq!(file_name("../../etc/passwd"), "etc_passwd");
        assert_eq!(file_name(".."), "_");
        assert_eq!(file_name("sm_90a.0.cubin"), "sm_90a.0.cubin");
    }
}
