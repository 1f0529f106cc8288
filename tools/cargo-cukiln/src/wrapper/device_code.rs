//! Takes a kernel crate from its device pass as far as the build's mode asks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cukiln_cli::expansions::{Recipe, Runs};
use cukiln_formats::digest::blake3_hex;
use cukiln_io::files;

use super::{Crate, Unit};
use crate::Result;
use crate::manifest::Table;
use crate::policy::POLICY;
use crate::settings::Mode;
use crate::sources::Sources;
use crate::stages::{self, Extract, Stages};

/// What Nix's stages call the folder of a bundle.
fn folder(name: &str, id: &str) -> String {
    format!("{name}-{:.8}", blake3_hex(id.as_bytes()))
}

impl Crate {
    /// The static library with the anchor of the crate `id`, where this build links one. Those of
    /// the package's `bundles` go into the record.
    pub(super) fn device_code(&mut self, id: &str) -> Result<Option<PathBuf>> {
        stages::remove_dir(&self.unit.work_dir())?;
        files::create_dir(self.unit.work_dir())?;
        let table = Table::of_package(&self.manifest)?;
        let package_dir = self.manifest.parent().ok_or("Cargo named no manifest")?;
        self.record.shards = table.shards();
        self.record
            .device_deps
            .merge(table.device_deps.clone().unwrap_or_default().within(package_dir));
        self.source_files = self.record.device_deps.files()?;

        for (name, sources) in &table.bundles {
            let id = format!("{}/bundle:{name}", id.split('/').next().unwrap_or(id));
            // The package's library has built it, if there is one.
            if !self.record.bundles.contains_key(&id) {
                let sources = sources.clone().within(package_dir);
                self.source_files.extend(sources.files()?);
                let archive = self.keep(self.bundle(&id, &sources, &table)?)?;
                self.record.bundles.insert(id, archive);
            }
        }
        self.keep(self.rust_kernels(id, &table)?)
    }

    /// Writes an archive under its digest, so that a cache of rustc's outputs sees when it changes.
    fn keep(&self, archive: Option<Vec<u8>>) -> Result<Option<PathBuf>> {
        let Some(archive) = archive else { return Ok(None) };
        let path = self.unit.work_dir().join(format!("libcukiln_{:.16}.a", blake3_hex(&archive)));
        files::write_atomic(&path, &archive)?;
        Ok(Some(path))
    }

    fn rust_kernels(&self, id: &str, table: &Table) -> Result<Option<Vec<u8>>> {
        let (settings, folder) = (&self.settings, folder(&self.rustc.crate_name, id));
        if let Mode::LinkAnchors(dir) = &settings.mode {
            return Ok(Some(files::read(dir.join(folder).join(&POLICY.anchor_file))?));
        }
        let images = settings.images(&self.manifest, table)?;
        let shards = self.unit.shards(self.record.shards);
        let instances = self.unit.work_dir().join(&POLICY.instances_file);
        let (mut dependencies, mut versions) = (Vec::new(), BTreeMap::new());
        for unit in self.dependencies()? {
            versions.extend(unit.read()?.package_version.map(|it| (unit.bitcode(), it)));
            dependencies.push(unit.bitcode());
        }
        let extract = Extract {
            bitcode: &self.unit.bitcode(),
            dependencies: &dependencies,
            versions: &versions,
            kernel_crates: &self.record.kernel_crates,
            needs_cc: table.needs_cc,
            instances: &instances,
            shards: &shards,
        };
        extract.run(settings)?;
        self.check_macros(&extract)?;

        let sources = &self.record.device_deps;
        if let Mode::EmitShards(dir) = &settings.mode {
            self.emit(&dir.join(folder), id, extract.outputs(), sources)?;
        }
        let Some(stages) = self.stages(id, self.outputs_dir(), sources) else { return Ok(None) };
        stages.run(&extract, &images).map(Some)
    }

    /// One of the package's `bundles`, which have no Rust in them.
    fn bundle(&self, id: &str, sources: &Sources, table: &Table) -> Result<Option<Vec<u8>>> {
        if sources.is_empty() {
            return Err(format!("the bundle {id} has no file in `srcs`").into());
        }
        let folder = folder("bundle", id);
        match &self.settings.mode {
            Mode::LinkAnchors(dir) => {
                return Ok(Some(files::read(dir.join(folder).join(&POLICY.anchor_file))?));
            }
            Mode::EmitShards(dir) => self.emit(&dir.join(&folder), id, [], sources)?,
            _ => {}
        }
        let dir = self.outputs_dir().join(folder);
        let Some(stages) = self.stages(id, dir, sources) else { return Ok(None) };
        stages.run_without_rust(&self.settings.images(&self.manifest, table)?).map(Some)
    }

    fn outputs_dir(&self) -> PathBuf {
        stages::outputs_dir(&self.settings.dir).join(self.rustc.unique_name())
    }

    fn stages<'a>(&'a self, id: &'a str, dir: PathBuf, sources: &'a Sources) -> Option<Stages<'a>> {
        let toolkit = self.settings.toolkit()?;
        Some(Stages { settings: &self.settings, toolkit, crate_id: id, sources, dir })
    }

    /// The device passes of all that it links, however indirectly.
    fn dependencies(&self) -> Result<Vec<Unit>> {
        let mut units = Vec::new();
        for stem in &self.record.dependencies {
            units.extend(self.rustc.units_of(stem)?);
        }
        Ok(units)
    }

    /// Fills `dir` with what Nix's stages need of one bundle, in forms that a shell can read. Each
    /// file is replaced in one step, as several programs of a package write the same `bundles`.
    fn emit<'a>(
        &self,
        dir: &Path,
        id: &str,
        extracted: impl IntoIterator<Item = &'a Path>,
        sources: &Sources,
    ) -> Result {
        files::create_dir(dir)?;
        for file in extracted {
            let name = file.file_name().unwrap_or_default();
            files::write_atomic(dir.join(name), &files::read(file)?)?;
        }
        if !self.settings.fma {
            files::write_atomic(dir.join(&POLICY.no_fma_file), b"")?;
        }
        if !sources.is_empty() {
            sources.emit(dir, self.settings.line_info.then_some("--line-info").as_slice())?;
        }
        Ok(files::write_atomic(dir.join(&POLICY.crate_id_file), id.as_bytes())?)
    }

    /// Fails if a procedural macro orders closures differently each time that it runs, as the host
    /// pass would then give one closure the id of another.
    fn check_macros(&self, extract: &Extract<'_>) -> Result {
        let unit = Unit { dir: self.unit.work_dir().join("again"), stem: self.unit.stem.clone() };
        let (bitcode, instances) = (&unit.bitcode(), &unit.file(&POLICY.instances_file));
        let shards = &unit.shards(self.record.shards);
        let again = Extract { bitcode, instances, shards, ..*extract };
        let [first, second] = [extract, &again].map(|it| {
            it.shards
                .iter()
                .map(|shard| shard.bitcode.clone())
                .chain([it.instances.into()])
                .collect()
        });
        let shard_kernels = extract.shards.iter().map(|shard| shard.kernels.clone()).collect();
        let instances = extract.instances.into();
        let Some(expansion) = &self.record.expansion else { return Ok(()) };
        let seeded = |recipe: &Recipe| {
            let mut rustc = recipe.command();
            self.hash_seed.preload(&mut rustc);
            rustc
        };
        let dependencies = |name: &str| {
            let is_named = |it: &&Unit| it.stem.split('-').next() == Some(&format!("lib{name}"));
            let mut commands = Vec::new();
            for unit in self.dependencies()?.iter().filter(is_named) {
                commands.extend(unit.read()?.expansion.as_ref().map(seeded));
            }
            Ok(commands)
        };
        let run_again = || {
            files::create_dir(unit.work_dir())?;
            self.device_pass(&unit, false)?;
            again.run(&self.settings)
        };
        let runs = Runs { instances, shard_kernels, first, second };
        runs.check(seeded(expansion), dependencies, run_again)?;
        stages::remove_dir(&unit.dir)
    }
}
