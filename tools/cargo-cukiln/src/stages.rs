//! The stages of one kernel crate, from its bitcode to its anchor.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use cukiln_cli::explain::{Build, Image, Trouble, explain};
use cukiln_compiler::extract::Request;
use cukiln_finalizer::{Link, Tool, Toolkit, finalize};
use cukiln_formats::arch::Arch;
use cukiln_formats::claim::Claim;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::json;
use cukiln_formats::manifest::ImageRecord;
use cukiln_formats::sidecar::options;
use cukiln_formats::stage::{Complaints, Instances, Lowered, ShardKernels};
use cukiln_io::{files, modules};
use cukiln_packaging::{anchor, pack, sidecar};
use cukiln_plumbing::parallel;
use cukiln_plumbing::report::describe;

use crate::archs::Images;
use crate::policy::POLICY;
use crate::settings::{Mode, Settings};
use crate::sources::Sources;
use crate::{Result, diagnostic};

/// The report names the kernels, so it comes before the status.
#[derive(Debug, thiserror::Error)]
#[error("{report}{}codegen ended with {status}", if report.is_empty() { "" } else { "\n" })]
struct Crashed {
    report: String,
    status: ExitStatus,
}

/// A stage's output, or why it refused the user's code.
type Judged<T> = std::result::Result<T, Complaints>;

/// An image, unless it was rejected, and what was said of it.
type Finished = (Option<(Vec<u8>, ImageRecord)>, Complaints);

/// The two files of one shard.
pub struct Shard {
    pub bitcode: PathBuf,
    pub kernels: PathBuf,
}

/// What `extract` reads and writes.
pub struct Extract<'a> {
    pub bitcode: &'a Path,
    pub dependencies: &'a [PathBuf],
    /// The version of each of those that is not the user's own.
    pub versions: &'a BTreeMap<PathBuf, String>,
    /// The crates that depend on cukiln. Their products and sums may fuse.
    pub kernel_crates: &'a BTreeSet<String>,
    pub needs_cc: Option<Claim>,
    pub instances: &'a Path,
    /// How many shards to make, where `extract` is not to choose.
    pub count: Option<usize>,
    /// The folder for them, which holds no others.
    pub dir: &'a Path,
}

/// Where each crate's PTX, sidecars, cubins and bundle are left for people to read.
pub fn outputs_dir(target: &Path) -> PathBuf {
    target.join("device")
}

impl Shard {
    fn numbered(dir: &Path, index: usize) -> Self {
        let [bitcode, kernels] = cukiln_codegen::shard_files(dir, index);
        Self { bitcode, kernels }
    }

    /// Those that `extract` has written to a folder.
    pub fn all_in(dir: &Path) -> Vec<Self> {
        (0..).map(|index| Self::numbered(dir, index)).take_while(|it| it.kernels.exists()).collect()
    }

    pub fn has_kernels(&self) -> Result<bool> {
        Ok(!files::read_json::<ShardKernels>(&self.kernels)?.kernels.is_empty())
    }
}

impl Extract<'_> {
    /// Every file that it has written.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let shards = Shard::all_in(self.dir).into_iter();
        shards.flat_map(|it| [it.bitcode, it.kernels]).chain([self.instances.into()]).collect()
    }

    /// Gives the names of the crates that the kernels reach.
    pub fn run(&self, settings: &Settings) -> Result<BTreeSet<String>> {
        let reached = self.dir.join("reached.txt");
        let mut extract = codegen("extract", settings)?;
        extract.arg("--reached").arg(&reached);
        extract.arg("--crate-bitcode").arg(self.bitcode).arg("--instances").arg(self.instances);
        for (flag, paths) in [("--dep", self.dependencies), ("--std", &settings.rust.std)] {
            extract.args(paths.iter().flat_map(|path| [Path::new(flag), path]));
        }
        if self.count.is_none() {
            extract.arg("--shard-dir").arg(self.dir);
        }
        for index in 0..self.count.unwrap_or(0) {
            let Shard { bitcode, kernels } = Shard::numbered(self.dir, index);
            extract.arg("--shard").arg(bitcode).arg("--shard-kernels").arg(kernels);
        }
        extract.args(self.kernel_crates.iter().map(|name| format!("--kernel-crate={name}")));
        extract.args(settings.fma_crates.iter().map(|name| format!("--fuse={name}")));
        extract.args(settings.debug_crates.iter().map(|name| format!("--debug-crate={name}")));
        extract.args(self.needs_cc.map(|cc| format!("--needs-cc={cc}")));
        if matches!(settings.mode, Mode::Check) {
            extract.arg("--traced");
            for (bitcode, version) in self.versions {
                extract.arg("--dep-version").arg(bitcode).arg(version);
            }
        }
        extract.args((!settings.panic_reports).then_some("--no-panic-reports"));
        if let Err(complaints) = run(extract.args(settings.line_info.then_some("--line-info")))? {
            self.explain(settings, &[Trouble { image: None, complaints }])?;
        }
        Ok(files::read_text(reached)?.lines().map(String::from).collect())
    }

    /// Shows what the stages complained of at the user's lines, and fails if any is an error.
    pub fn explain(&self, settings: &Settings, troubles: &[Trouble]) -> Result {
        let request = Request {
            crate_bitcode: self.bitcode.to_owned(),
            dependencies: self.dependencies.to_vec(),
            std: settings.rust.std.clone(),
            line_info: settings.line_info,
            panic_reports: settings.panic_reports,
            debug_crates: settings.debug_crates.clone(),
            traced: true,
            versions: self.versions.clone(),
            kernel_crates: self.kernel_crates.iter().cloned().collect(),
            needs_cc: self.needs_cc,
            fuse: settings.fma_crates.clone(),
            shards: self.count,
            llvm_digest: None,
        };
        let (llvm, toolkit) = (&settings.rust.llvm, settings.toolkit());
        let build = Build { llvm, request, fma: settings.fma, toolkit: toolkit.as_ref() };
        let messages = explain(build, troubles);
        messages.iter().for_each(diagnostic::emit);
        if messages.iter().any(|it| it.is_error) { Err(diagnostic::Shown.into()) } else { Ok(()) }
    }
}

/// The stages after `extract`, for one crate.
pub struct Stages<'a> {
    pub settings: &'a Settings,
    pub toolkit: Toolkit,
    pub crate_id: &'a str,
    /// What each image takes besides Rust's PTX.
    pub sources: &'a Sources,
    /// The crate's own folder in [`outputs_dir`].
    pub dir: PathBuf,
}

impl Stages<'_> {
    /// A static library that holds the crate's bundle and anchor.
    pub fn run(&self, extract: &Extract<'_>, images: &Images) -> Result<Vec<u8>> {
        let shards = Shard::all_in(extract.dir);
        files::remove_dir(&self.dir)?;
        let mut occupied = Vec::new();
        for (index, shard) in shards.iter().enumerate() {
            if shard.has_kernels()? {
                occupied.push(index);
            }
        }
        let for_each = |archs: BTreeSet<&Arch>| -> Vec<_> {
            archs
                .into_iter()
                .flat_map(|&arch| occupied.iter().map(move |&index| (index, arch)))
                .collect()
        };

        let sources = for_each(images.values().collect());
        let lowered = parallel::try_map(&sources, usize::MAX, |&(index, arch)| {
            self.lower(index, &shards[index], arch)
        })?;
        let lowered: BTreeMap<_, _> = sources.into_iter().zip(lowered).collect();
        let wanted = for_each(images.keys().collect());
        let outcomes = parallel::try_map(&wanted, usize::MAX, |&(index, arch)| {
            match &lowered[&(index, images[&arch])] {
                Ok((ptx, lowered)) => self.finalize(index, arch, ptx, lowered),
                Err(complaints) => Ok((None, complaints.clone())),
            }
        })?;

        let (mut finished, mut troubles) = (Vec::new(), Vec::new());
        for ((shard, arch), (image, complaints)) in wanted.into_iter().zip(outcomes) {
            finished.extend(image);
            if !complaints.is_empty() {
                let image = Some(Image { shard, source: images[&arch], arch });
                troubles.push(Trouble { image, complaints });
            }
        }
        extract.explain(self.settings, &troubles)?;
        self.pack(finished, Some(&files::read_json(extract.instances)?))
    }

    /// As [`Self::run`], for a bundle of the sources alone.
    pub fn run_without_rust(&self, images: &Images) -> Result<Vec<u8>> {
        let archs: Vec<_> = images.keys().copied().collect();
        let finished = parallel::try_map(&archs, usize::MAX, |&arch| {
            let options = options(self.settings.fma, self.settings.line_info);
            let dir = self.dir.join(arch.to_string());
            files::create_dir(&dir)?;
            let link = Link { options, ..Link::new(arch, Vec::new()) };
            let (image, complaints) = self.link(link, &dir.join("image"))?;
            // Cargo shows a message once, however many archs repeat it.
            complaints.warnings.into_iter().for_each(diagnostic::warning);
            image.ok_or_else(|| complaints.error.unwrap_or_default().into()) as Result<_>
        })?;
        self.pack(finished, None)
    }

    fn pack(
        &self,
        images: Vec<(Vec<u8>, ImageRecord)>,
        instances: Option<&Instances>,
    ) -> Result<Vec<u8>> {
        let has_images = !images.is_empty();
        let (oxart, manifest) = pack::pack(self.crate_id, images, &[])?;
        if has_images {
            files::write_atomic(self.dir.join(&POLICY.bundle_file), &oxart)?;
            files::write_json(self.dir.join(&POLICY.manifest_file), &manifest)?;
        }
        Ok(anchor::archive(&anchor::object(&oxart, &manifest, instances)?, self.crate_id))
    }

    fn lower(&self, index: usize, shard: &Shard, arch: Arch) -> Result<Judged<(Vec<u8>, Lowered)>> {
        let Settings { tools, fma, .. } = self.settings;
        let inputs = [files::read(&shard.bitcode)?, files::read(&shard.kernels)?];
        let key =
            blake3_hex(&json::to_bytes(&(inputs.map(|it| blake3_hex(&it)), arch, fma, tools)));
        let [ptx_key, record_key] = ["ptx", "json"].map(|extension| format!("{key}.{extension}"));
        let cache = self.settings.cache();
        if let Some((ptx, record)) = cache.get(&ptx_key).zip(cache.get(&record_key)) {
            return Ok(Ok((ptx, json::parse(&record)?)));
        }

        files::create_dir(&self.dir)?;
        let paths = [".ptx", &POLICY.lowered_suffix]
            .map(|suffix| self.dir.join(format!("{index}.{arch}{suffix}")));
        let mut lower = codegen("lower", self.settings)?;
        lower.arg("--libdevice").arg(self.toolkit.locate(Tool::Libdevice)?);
        lower.arg("--shard").arg(&shard.bitcode).arg("--shard-kernels").arg(&shard.kernels);
        lower.arg("--ptx").arg(&paths[0]).arg("--lowered").arg(&paths[1]);
        if let Err(refusal) =
            run(lower.arg(format!("--arch={arch}")).args((!fma).then_some("--no-fma")))?
        {
            return Ok(Err(refusal));
        }
        let [ptx, record] = [files::read(&paths[0])?, files::read(&paths[1])?];
        paths.iter().try_for_each(files::remove)?;
        cache.put(&ptx_key, &ptx);
        cache.put(&record_key, &record);
        Ok(Ok((ptx, json::parse(&record)?)))
    }

    fn finalize(
        &self,
        index: usize,
        arch: Arch,
        ptx: &[u8],
        lowered: &Lowered,
    ) -> Result<Finished> {
        let dir = self.dir.join(arch.to_string());
        let module = dir.join(format!("{index}.ptx"));
        files::create_dir(dir)?;
        files::write_atomic(&module, ptx)?;
        sidecar::write_for(&module, lowered, arch)?;
        let link = Link {
            lowered: Some(lowered.clone()),
            ..Link::new(arch, vec![modules::read(&module)?])
        };
        self.link(link, &module)
    }

    /// Finalizes `link` and the sources, and leaves the image at `stem`, with its own extension.
    fn link(&self, mut link: Link, stem: &Path) -> Result<Finished> {
        self.sources.add_to(&mut link)?;
        let finalized = match finalize(&self.toolkit, Some(&self.settings.cache()), &link) {
            Err(error) if error.is_rejection() => {
                return Ok((None, Complaints::failed(describe(&error))));
            }
            result => result?,
        };
        files::write_atomic(
            stem.with_extension(finalized.image.kind.extension()),
            &finalized.bytes,
        )?;
        let complaints = finalized.complaints();
        Ok((Some((finalized.bytes, link.record(finalized.image))), complaints))
    }
}

fn codegen(stage: &str, settings: &Settings) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["cukiln", "codegen", stage, "--llvm"]).arg(&settings.rust.llvm);
    Ok(command)
}

fn run(stage: &mut Command) -> Result<Judged<()>> {
    let output = stage.output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let report = messages.trim_start().trim_start_matches("error: ").trim_end().to_owned();
    match output.status.code() {
        Some(0) => eprint!("{messages}"),
        Some(1) => return Ok(Err(Complaints::failed(report))),
        _ => return Err(Crashed { report, status: output.status }.into()),
    }
    Ok(Ok(()))
}
