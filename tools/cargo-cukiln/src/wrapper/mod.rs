//! Stands between Cargo and rustc, and notes how to give each of the program's crates a device pass.
//!
//! A kernel crate runs those that it needs. Its device code comes first: Cargo starts a crate's dependents as soon as the host pass has
//! written its metadata, and a library's anchor has to go into its rlib.

mod dep_info;
mod device_code;
mod device_passes;
mod hash_seed;
mod invocation;
mod plain_symbols;
mod reach;
mod stored_pass;
mod unit;
mod variables;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use cukiln_cli::contents::Contents;
use cukiln_cli::verify;
use cukiln_formats::stage::VERSION;
use cukiln_io::files;
use cukiln_plumbing::report::describe;
use device_passes::Failed;
use hash_seed::HashSeed;
use invocation::Invocation;
use stored_pass::StoredPass;
use unit::Record;
pub use unit::Unit;

use crate::manifest::Table;
use crate::next_wrapper::wrapped;
use crate::policy::POLICY;
use crate::settings::{self, Settings};
use crate::{Result, diagnostic};

/// Does what Cargo asked of rustc with `command`, and more where that compiles a program's crate.
pub fn run(settings: &Path, command: &[OsString]) -> Result<ExitCode> {
    let Some(rustc) = Invocation::parse(command)? else {
        let mut command = wrapped(command);
        let error = command.exec();
        return Err(format!("cannot run {}: {error}", command.get_program().display()).into());
    };
    let compiled = Crate::new(settings, rustc).and_then(|it| it.compile());
    Ok(compiled.unwrap_or_else(|error| {
        if !error.is::<diagnostic::Shown>() {
            diagnostic::error(describe(&*error));
        }
        ExitCode::FAILURE
    }))
}

fn variable(name: &str) -> Result<String> {
    std::env::var(name).map_err(|error| format!("{name}: {error}").into())
}

/// Has rustc put all of the static library `libNAME.a` into what it makes.
fn link_whole(rustc: &mut Command, archive: &Path) {
    let stem = archive.file_stem().unwrap_or_default().to_string_lossy();
    rustc.arg(format!("-lstatic:+whole-archive={}", stem.trim_start_matches("lib")));
    let dir = archive.parent().unwrap_or(archive);
    rustc.arg("-L").arg(OsString::from_iter(["native=".as_ref(), dir.as_os_str()]));
}

/// One crate of a program.
struct Crate {
    settings: Settings,
    settings_path: PathBuf,
    rustc: Invocation,
    unit: Unit,
    record: Record,
    hash_seed: HashSeed,
    manifest: PathBuf,
    /// Such as `demo-0.1.0`.
    package: String,
    /// Set for each crate that depends on cukiln, however indirectly: a generic function of a
    /// dependency can make it instantiate a kernel.
    id: Option<String>,
    /// The C++, PTX and IR that go into it, with their sidecars and headers.
    source_files: Vec<PathBuf>,
}

impl Crate {
    fn new(settings_path: &Path, rustc: Invocation) -> Result<Self> {
        let (name, version) = (variable("CARGO_PKG_NAME")?, variable("CARGO_PKG_VERSION")?);
        let mut record =
            Record { version: VERSION, name: rustc.crate_name.clone(), ..Record::default() };
        let mut reaches_macros = rustc.has_macros();
        for dependency in rustc.linked_crates()? {
            let theirs = dependency.read()?;
            record.reaches_cukiln |= theirs.reaches_cukiln;
            reaches_macros |= theirs.reaches_macros;
            record.depth = record.depth.max(theirs.depth + 1);
            record.kernel_crates.extend(theirs.kernel_crates);
            record.device_deps.merge(theirs.device_deps);
            for (id, archive) in theirs.bundles {
                let is_held = record.bundles.get(&id).is_some_and(Option::is_none);
                record.bundles.insert(id, archive.filter(|_| !is_held));
            }
            record.dependencies.extend(theirs.dependencies.into_iter().chain([dependency.stem]));
        }
        let id = format!("{name}@{version}/{}/{}", rustc.kind(), rustc.crate_name);
        let id = record.reaches_cukiln.then_some(id);
        record.kernel_crates.extend(id.is_some().then(|| rustc.crate_name.clone()));
        record.reaches_cukiln |= name == "cukiln";
        record.reaches_macros = reaches_macros && name != "cukiln";
        let manifest = PathBuf::from(variable("CARGO_MANIFEST_PATH")?);
        let mut settings: Settings = files::read_json(settings_path)?;
        if settings.members.is_empty() && std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some() {
            settings.adopt(&manifest)?;
        }
        record.package_version = (!settings.is_member(&manifest)).then(|| version.clone());
        Ok(Self {
            hash_seed: HashSeed::build(&settings.dir, rustc.bare())?,
            settings,
            settings_path: settings_path.to_owned(),
            unit: rustc.unit(),
            rustc,
            record,
            manifest,
            package: format!("{name}-{version}"),
            id,
            source_files: Vec::new(),
        })
    }

    fn compile(mut self) -> Result<ExitCode> {
        let mut host = self.rustc.host_pass();
        self.hash_seed.preload(&mut host);
        files::create_dir(&self.unit.dir)?;
        files::remove_dir(self.unit.passes_dir())?;
        self.record.pass = self.stored_pass()?;
        let mut is_anchored = false;
        if let Some(id) = self.id.clone() {
            let archive = match self.device_code(&id) {
                // A mistake in the source fails both passes, and only the host pass reports it in the
                // JSON that Cargo asked for.
                Err(error) if error.is::<Failed>() && !host.status()?.success() => {
                    return Ok(ExitCode::FAILURE);
                }
                result => result?,
            };
            if let Some(archive) = archive {
                // A crate that only instantiates another's kernel never refers to its own anchor, so
                // the linker would drop it unless it took the whole archive.
                link_whole(&mut host, &archive);
                host.env(&POLICY.anchor_variable, &id);
                is_anchored = true;
            }
            self.link_bundles(&mut host);
        } else if Table::of_package(&self.manifest).is_ok_and(|table| table.has_sources()) {
            // No error, as cukiln may be an optional dependency.
            let why = "does not depend on cukiln, so its `device-deps` and `bundles` are not built";
            diagnostic::warning(format!("{} {why}", self.package));
        }
        if self.id.is_none() && self.rustc.kind() == "lib" {
            // Only such symbols tell `extract` whose code a kernel lacks.
            host.arg("-Csymbol-mangling-version=v0");
        }
        self.unit.write(&self.record)?;
        let symbols = plain_symbols::Pending::new(&self.unit)?;
        if !host.status()?.success() {
            return Ok(ExitCode::FAILURE);
        }
        symbols.write(&self.unit)?;
        self.declare_inputs()?;
        for program in self.rustc.linked_outputs().iter().filter(|_| is_anchored) {
            let bytes = files::read(program)?;
            verify::Report::of(&Contents::read(program, &bytes)?, &[]).require_sound(program)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Adds the `bundles` to what this links. They stay out of an rlib, which rustc leaves out of a
    /// program that names nothing in it.
    fn link_bundles(&mut self, host: &mut Command) {
        for bundle in self.record.bundles.values_mut() {
            if self.rustc.makes("staticlib") {
                bundle.take().inspect(|archive| link_whole(host, archive));
            } else if let Some(archive) = bundle {
                for argument in [
                    "-Wl,--whole-archive".as_ref(),
                    archive.as_os_str(),
                    "-Wl,--no-whole-archive".as_ref(),
                ] {
                    host.arg(OsString::from_iter(["-Clink-arg=".as_ref(), argument]));
                }
            }
        }
    }

    fn stored_pass(&self) -> Result<StoredPass> {
        let is_debugged = self.settings.debugs(&self.rustc.crate_name, self.id.is_some());
        let debug_info = if self.id.is_some() || is_debugged {
            POLICY.kernel_debug_info
        } else {
            u8::from(self.settings.line_info || !self.settings.debug_crates.is_empty())
        };
        let mut words = self.rustc.device_pass(debug_info);
        if is_debugged && self.rustc.checks_overflow() {
            words.push(POLICY.overflow_flag.clone());
        }
        // Keeps this machine's paths out of line tables. Of several that match, the last counts.
        let mut remap = |from: &Path, to: &str| {
            // Joined with nothing, it ends in a slash, by which a folder that moves is known.
            words.extend([
                "--remap-path-prefix".to_owned(),
                format!("{}={to}", from.join("").display()),
            ]);
        };
        let root = if self.settings.is_member(&self.manifest) { "" } else { &self.package };
        remap(&std::env::current_dir()?, root);
        // Cargo names a dependency's files by this path, which may go through a link.
        if let Some(dir) = self.manifest.parent().filter(|_| !root.is_empty()) {
            remap(dir, root);
        }
        let rust = &self.settings.rust;
        remap(&rust.std_sources, &rust.std_name);
        if let Some(generated) = std::env::var_os("OUT_DIR") {
            remap(generated.as_ref(), &format!("{}/out", self.package));
        }
        let mut variables = vec![(&*POLICY.device_pass_variable, "1")];
        variables.extend(self.id.as_deref().map(|id| (&*POLICY.anchor_variable, id)));
        StoredPass::new(self.rustc.wrappers(), &words, &variables, &self.settings)
    }

    /// Tells Cargo what else this crate's outputs depend on.
    fn declare_inputs(&self) -> Result {
        let path = self.unit.dep_info();
        let text = String::from_utf8(files::read(&path)?)?;
        let text = if self.id.is_some() {
            let settings = self.settings_path.to_string_lossy();
            // rustc records that macros read this variable. Cargo's own environment never has it, so
            // Cargo would find the crate stale in every build.
            let text = dep_info::without_variable(&text, &POLICY.anchor_variable);
            let files = [&self.manifest].into_iter().chain(&self.source_files);
            let text =
                files.fold(text, |text, it| dep_info::with_file(&text, &it.to_string_lossy()));
            dep_info::with_variable(&text, settings::PATH_VARIABLE, &settings)
        } else {
            let key = self.settings.device_pass_key();
            dep_info::with_variable(&text, settings::DEVICE_PASS_VARIABLE, &key)
        };
        Ok(files::write_atomic(path, text.as_bytes())?)
    }
}
