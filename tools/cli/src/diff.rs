//! `cukiln diff`: which kernels differ between two builds, and what went into them differently.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use cukiln_formats::digest::blake3_hex;
use cukiln_formats::manifest::{ImageKind, Provenance};
use cukiln_formats::ptx;
use cukiln_io::files;
use cukiln_plumbing::report::list;
use serde::Serialize;

use crate::Result;
use crate::contents::{Bundle, Contents};
use crate::output::{self, table};

/// Stands for the arch of modules that are finalized at load.
const DEFERRED: &str = "deferred";

/// The arguments of `cukiln diff`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary, library, object, bundle, cubin or PTX file
    old: PathBuf,
    /// Another
    new: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The bundles that differ.
#[derive(Serialize)]
pub struct Report {
    bundles: Vec<BundleDiff>,
}

#[derive(Serialize)]
struct BundleDiff {
    name: String,
    archs: BTreeMap<String, Change>,
    kernels: Vec<KernelDiff>,
    causes: Vec<Cause>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    Added,
    Removed,
    Changed,
}

#[derive(Serialize)]
struct KernelDiff {
    name: String,
    change: Change,
    signature: bool,
    /// The archs, of those in both builds, whose code for it differs.
    code: Vec<String>,
}

#[derive(Serialize)]
struct Cause {
    /// `input`, `options` or `tool`.
    kind: &'static str,
    name: String,
    old: BTreeSet<String>,
    new: BTreeSet<String>,
    archs: Vec<String>,
}

/// One bundle, reduced to what is compared.
#[derive(Default)]
struct Summary {
    archs: BTreeMap<String, ArchSummary>,
    /// The name and signature of each entry.
    kernels: BTreeMap<String, (String, String)>,
}

#[derive(Default)]
struct ArchSummary {
    digests: BTreeSet<String>,
    code: BTreeMap<String, String>,
    /// Each shard's value, by kind and name.
    provenance: BTreeMap<(&'static str, String), BTreeSet<String>>,
}

/// Runs the subcommand. It fails where the device code differs.
pub fn run(arguments: &Arguments) -> Result {
    let Arguments { old, new, json } = arguments;
    let (old_bytes, new_bytes) = (files::read(old)?, files::read(new)?);
    let report = Report::of(&Contents::read(old, &old_bytes)?, &Contents::read(new, &new_bytes)?)?;
    output::print(&report, *json)?;
    if report.bundles.is_empty() { Ok(()) } else { Err("the device code differs".into()) }
}

impl Report {
    /// Pairs bundles by name. Two files of one bundle each are compared whatever their names.
    pub fn of(old: &Contents<'_>, new: &Contents<'_>) -> Result<Self> {
        let only_name = match (&old.bundles[..], &new.bundles[..]) {
            ([_], [bundle]) => Some(&bundle.manifest.name),
            _ => None,
        };
        let mut pairs = BTreeMap::<_, [Summary; 2]>::new();
        for (side, contents) in [old, new].into_iter().enumerate() {
            for bundle in &contents.bundles {
                let name = only_name.unwrap_or(&bundle.manifest.name);
                pairs.entry(name).or_default()[side].add(bundle)?;
            }
        }
        let diffs = pairs.into_iter().map(|(name, [old, new])| BundleDiff::of(name, &old, &new));
        let differs = |diff: &BundleDiff| !diff.archs.is_empty() || !diff.kernels.is_empty();
        Ok(Self { bundles: diffs.filter(differs).collect() })
    }
}

impl Summary {
    fn add(&mut self, bundle: &Bundle<'_>) -> Result {
        let mut sizes = BTreeMap::new();
        for image in &bundle.manifest.images {
            let bytes = bundle.payload(&image.payload)?;
            let arch = self.archs.entry(image.arch.to_string()).or_default();
            arch.digests.insert(blake3_hex(bytes));
            for (name, entry) in bundle.inventory(image)?.entries {
                let code = &bytes[entry.code];
                let digest = match image.kind {
                    ImageKind::Ptx => blake3_hex(&ptx::canonical(code)),
                    _ => blake3_hex(code),
                };
                arch.code.insert(name.clone(), digest);
                sizes.insert(name, list(entry.parameters));
            }
            let Provenance { inputs, options, tools } = &image.provenance;
            for (kind, values) in [("input", inputs), ("options", options), ("tool", tools)] {
                for (name, value) in values {
                    arch.provenance.entry((kind, name.clone())).or_default().insert(value.clone());
                }
            }
        }
        for module in &bundle.manifest.deferred {
            let digest = blake3_hex(bundle.payload(&module.payload)?);
            let arch = self.archs.entry(DEFERRED.to_owned()).or_default();
            arch.digests.insert(digest.clone());
            arch.code.extend(module.entries.iter().map(|entry| (entry.clone(), digest.clone())));
            arch.provenance.insert(("input", module.payload.clone()), [digest].into());
        }
        for entry in bundle.entries() {
            let rust = bundle.manifest.kernel(entry).map(|kernel| list(&kernel.arguments));
            let signature = rust.or_else(|| sizes.remove(entry)).unwrap_or_default();
            self.kernels
                .insert(entry.to_owned(), (bundle.kernel_name(entry).to_owned(), signature));
        }
        Ok(())
    }
}

/// Each key of either map, with its value on each side.
fn align<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key)))
}

impl BundleDiff {
    fn of(name: &str, old: &Summary, new: &Summary) -> Self {
        let mut archs = BTreeMap::new();
        let mut changed = Vec::new();
        for (arch, old, new) in align(&old.archs, &new.archs) {
            let change = match (old, new) {
                (Some(old), Some(new)) if old.digests == new.digests => continue,
                (Some(old), Some(new)) => {
                    changed.push((arch, old, new));
                    Change::Changed
                }
                (None, _) => Change::Added,
                (_, None) => Change::Removed,
            };
            archs.insert(arch.clone(), change);
        }

        let kernels = align(&old.kernels, &new.kernels).filter_map(|(entry, old, new)| {
            let name = new.or(old)?.0.clone();
            let (Some(old), Some(new)) = (old, new) else {
                let change = if old.is_none() { Change::Added } else { Change::Removed };
                return Some(KernelDiff { name, change, signature: false, code: Vec::new() });
            };
            let code =
                changed.iter().filter(|(_, old, new)| old.code.get(entry) != new.code.get(entry));
            let code: Vec<_> = code.map(|(arch, ..)| (*arch).clone()).collect();
            let signature = old.1 != new.1;
            (signature || !code.is_empty()).then_some(KernelDiff {
                name,
                change: Change::Changed,
                signature,
                code,
            })
        });

        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for (arch, old, new) in &changed {
            for (key, old, new) in align(&old.provenance, &new.provenance).filter(|it| it.1 != it.2)
            {
                let [old, new] = [old, new].map(|values| values.cloned().unwrap_or_default());
                causes.entry((key, &old - &new, &new - &old)).or_default().push((*arch).clone());
            }
        }
        let causes = causes.into_iter().map(|(((kind, name), old, new), archs)| Cause {
            kind,
            name: name.clone(),
            old,
            new,
            archs,
        });
        Self { name: name.to_owned(), archs, kernels: kernels.collect(), causes: causes.collect() }
    }
}

impl Change {
    fn word(self) -> String {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
        .to_owned()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bundles.is_empty() {
            return writeln!(f, "the device code is the same");
        }
        self.bundles.iter().try_for_each(|bundle| write!(f, "{bundle}"))
    }
}

impl fmt::Display for BundleDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "bundle {}", self.name)?;
        let archs = self.archs.iter().map(|(arch, change)| [change.word(), format!("arch {arch}")]);
        let kernels = self.kernels.iter().map(|kernel| {
            let signature = if kernel.signature { "; signature" } else { "" };
            let code =
                (!kernel.code.is_empty()).then(|| format!("; code for {}", list(&kernel.code)));
            [
                kernel.change.word(),
                format!("kernel {}{signature}{}", kernel.name, code.unwrap_or_default()),
            ]
        });
        let causes = self.causes.iter().map(|Cause { kind, name, old, new, archs }| {
            let width = if *kind == "options" { 200 } else { 12 };
            let [old, new] =
                [old, new].map(|it| list(it.iter().map(|value| format!("{value:.width$}"))));
            ["because".to_owned(), format!("{kind} {name} ({}): {old} -> {new}", list(archs))]
        });
        table(f, "  ", archs.chain(kernels).chain(causes))?;
        if self.kernels.is_empty() && self.archs.values().any(|change| *change == Change::Changed) {
            writeln!(
                f,
                "  no kernel's own code differs: look at called functions, data and debug info"
            )?;
        }
        Ok(())
    }
}
