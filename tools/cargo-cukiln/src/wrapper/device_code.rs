//! Takes a kernel crate from its device pass as far as the build's mode asks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use cukiln_cli::expansions::Runs;
use cukiln_formats::digest::blake3_hex;
use cukiln_io::files;

use super::device_passes::{self, DevicePasses, Outputs};
use super::reach::Reach;
use super::{Crate, Record, Unit};
use crate::Result;
use crate::manifest::Table;
use crate::policy::POLICY;
use crate::settings::Mode;
use crate::sources::Sources;
use crate::stages::{self, Extract, Shard, Stages};

/// What Nix's stages call the folder of a bundle.
fn folder(name: &str, id: &str) -> String {
    format!("{name}-{:.8}", blake3_hex(id.as_bytes()))
}

impl Crate {
    /// The static library with the anchor of the crate `id`, where this build links one. Those of
    /// the package's `bundles` go into the record.
    pub(super) fn device_code(&mut self, id: &str) -> Result<Option<PathBuf>> {
        files::remove_dir(self.unit.work_dir())?;
        files::create_dir(self.unit.work_dir())?;
        let table = Table::of_package(&self.manifest)?;
        let package_dir = self.manifest.parent().ok_or("Cargo named no manifest")?;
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
        let dependencies = self.dependencies()?;
        let can_skip = device_passes::can_skip(settings, self.rustc.bare())?;
        let mut lacking = BTreeSet::new();
        // Which crates the kernels reach shows only in their bitcode. So this starts with those that
        // are known, and goes round again while it finds more.
        loop {
            let mut reach = Reach::lock(settings, can_skip)?;
            reach.add(&lacking)?;
            let passes = DevicePasses::complete(
                settings,
                &self.rustc,
                &self.hash_seed,
                &dependencies,
                &reach,
            );
            drop(reach);
            let passes = passes?;
            let own = passes.outputs_of(&self.unit, &self.record);
            passes.run(&own, |_| {})?;

            let versions = passes
                .outputs
                .iter()
                .filter_map(|it| Some((it.bitcode(), it.record.package_version.clone()?)));
            let extract = Extract {
                bitcode: &own.bitcode(),
                dependencies: &Vec::from_iter(passes.outputs.iter().map(Outputs::bitcode)),
                versions: &versions.collect(),
                kernel_crates: &self.record.kernel_crates,
                needs_cc: table.needs_cc,
                instances: &self.unit.work_dir().join(&POLICY.instances_file),
                // Each shard would get its own copy of the C++, and of that code's variables.
                count: table.shards().or((!self.record.device_deps.is_empty()).then_some(1)),
                dir: &self.unit.work_dir(),
            };
            lacking = passes.lacking(&dependencies, &extract.run(settings)?)?;
            if !lacking.is_empty() {
                continue;
            }
            self.check_macros(&extract, &passes, &dependencies)?;
            let sources = &self.record.device_deps;
            if let Mode::EmitShards(dir) = &settings.mode {
                self.emit(&dir.join(folder), id, &extract.outputs(), sources)?;
            }
            let stages = self.stages(id, self.outputs_dir(), sources);
            return stages.map(|stages| stages.run(&extract, &images)).transpose();
        }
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
            Mode::EmitShards(dir) => self.emit(&dir.join(&folder), id, &[], sources)?,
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

    /// All that it links, however indirectly.
    fn dependencies(&self) -> Result<Vec<(Unit, Record)>> {
        let mut units = Vec::new();
        for stem in &self.record.dependencies {
            for unit in self.rustc.units_of(stem)? {
                let record = unit.read()?;
                units.push((unit, record));
            }
        }
        Ok(units)
    }

    /// Fills `dir` with what Nix's stages need of one bundle, in forms that a shell can read. Each
    /// file is replaced in one step, as several programs of a package write the same `bundles`.
    fn emit(&self, dir: &Path, id: &str, extracted: &[PathBuf], sources: &Sources) -> Result {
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
    fn check_macros(
        &self,
        extract: &Extract<'_>,
        passes: &DevicePasses<'_>,
        dependencies: &[(Unit, Record)],
    ) -> Result {
        if !self.record.reaches_macros {
            return Ok(());
        }
        let dir = &self.unit.work_dir().join("again");
        let outputs = Outputs { unit: &self.unit, record: &self.record, dir: dir.clone() };
        let (bitcode, instances) = (&outputs.bitcode(), &dir.join(&POLICY.instances_file));
        let again = Extract { bitcode, instances, dir, ..*extract };
        let shards = Shard::all_in(extract.dir);
        let [first, second] = [extract, &again].map(|it| {
            let names = shards.iter().filter_map(|shard| shard.bitcode.file_name());
            names.map(|name| it.dir.join(name)).chain([it.instances.into()]).collect()
        });
        let shard_kernels = shards.into_iter().map(|shard| shard.kernels).collect();
        let as_on_host = |rustc: &mut Command| _ = rustc.env_remove(&POLICY.device_pass_variable);
        let expansion = |unit: &Unit, record: &Record| {
            let mut rustc = passes.command(unit, record, |_| None)?;
            as_on_host(&mut rustc);
            Ok(rustc)
        };
        let expansions = |name: &str| {
            let named = dependencies.iter().filter(|(_, it)| it.name == name && it.reaches_macros);
            named.map(|(unit, record)| expansion(unit, record)).collect()
        };
        let run_again = || {
            passes.run(&outputs, as_on_host)?;
            again.run(&self.settings).map(drop)
        };
        let runs = Runs { instances: extract.instances.into(), shard_kernels, first, second };
        runs.check(expansion(&self.unit, &self.record)?, expansions, run_again)?;
        Ok(files::remove_dir(dir)?)
    }
}
