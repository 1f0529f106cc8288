//! Builds cases as a user's programs are built, with `cargo cukiln`, and fills a pack with them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cukiln_formats::arch::Arch;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::stage::{ShardKernels, VERSION};
use cukiln_io::files;
use cukiln_plumbing::parallel;
use cukiln_toolkit::Rust;

use crate::case::Case;
use crate::pack::{Batch, Index, Kernel, Pack, digests};
use crate::program::Family;
use crate::result::Result;
use crate::source;
use crate::support::{Output, SLOTS, THREADS};

/// Enough kernels to pay for a link and for loading LLVM.
const BATCH: usize = 40;
/// How many batches' programs are on the disk at a time.
const ROUND: usize = 16;

/// Overflow wraps on a GPU, and the host's unoptimised code is the plainest reference.
const MANIFEST: &str = r#"[package]
name = "support"
edition = "2024"

[package.metadata.cukiln]
shards = 1

[dependencies]
cukiln.path = "../../crates/cukiln"

[profile.dev]
debug = false
debug-assertions = false
overflow-checks = false
incremental = false

[workspace]
"#;

/// A package in the checkout's `target/difftest`, which one process has at a time.
pub struct Builder {
    pub dir: PathBuf,
    pub rust: Rust,
    /// The tuning passes to leave out.
    pub disabled: Vec<String>,
    is_debug: bool,
    cargo_cukiln: PathBuf,
    libdevice: PathBuf,
    arch: Arch,
    _lock: File,
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let failure = || format!("{name} ended with {}\n{}", output.status, said.trim_end()).into();
    if output.status.success() { Ok(output.stdout) } else { Err(failure()) }
}

/// Leaves an unchanged file's time alone, so that Cargo does not build it again.
fn update(path: PathBuf, bytes: &[u8]) -> Result {
    if files::read_if_present(&path)?.as_deref() != Some(bytes) {
        files::write_atomic(path, bytes)?;
    }
    Ok(())
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Builds the checkout's `cargo-cukiln`, as optimised as this program is.
fn build_cargo_cukiln() -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // With the features of the whole workspace, what other builds have compiled is used again.
    cargo.args([
        "build",
        "--quiet",
        "--workspace",
        "--bin=cargo-cukiln",
        "--message-format=json-render-diagnostics",
    ]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release")).stderr(Stdio::inherit());
    let messages = output_of(&mut cargo)?;
    let messages = serde_json::Deserializer::from_slice(&messages).into_iter::<serde_json::Value>();
    let programs =
        messages.flatten().filter_map(|it| Some(PathBuf::from(it["executable"].as_str()?)));
    Ok(programs.last().ok_or("Cargo built no cargo-cukiln")?)
}

impl Builder {
    pub fn new(
        libdevice: PathBuf,
        arch: Arch,
        disabled: Vec<String>,
        is_debug: bool,
    ) -> Result<Self> {
        if !Path::new("crates/cukiln/Cargo.toml").is_file() {
            return Err(
                "run this in the root of a checkout of cukiln, which is what it tests".into()
            );
        }
        let dir = std::path::absolute("target/difftest")?;
        files::create_dir(dir.join("src/bin"))?;
        let lock = File::create(dir.join("lock"))?;
        lock.lock()?;
        update(dir.join("Cargo.toml"), MANIFEST.as_bytes())?;
        update(dir.join("src/lib.rs"), include_bytes!("support.rs"))?;
        // Cargo keeps those versions, and drops what this package does not need.
        fs::copy("Cargo.lock", dir.join("Cargo.lock"))?;
        let (rust, cargo_cukiln) = (Rust::from_env()?, build_cargo_cukiln()?);
        Ok(Self { dir, rust, disabled, is_debug, cargo_cukiln, libdevice, arch, _lock: lock })
    }

    /// Writes each batch's files into `pack`, the IR only if it is to be simulated.
    pub fn build(&self, cases: &[Case], pack: &Pack, keep_ir: bool) -> Result<Index> {
        let mut cases = cases.to_vec();
        cases.sort_by_key(|case| Family::of(case.seed));
        let families = cases.chunk_by(|a, b| Family::of(a.seed) == Family::of(b.seed));
        let batches: Vec<_> = families.flat_map(|family| family.chunks(BATCH)).collect();
        let (rust, toolkits, built, unbuilt) = Default::default();
        let mut index =
            Index { version: VERSION, arch: self.arch, rust, toolkits, batches: built, unbuilt };
        index.rust.clone_from(&self.rust.version);
        files::create_dir(&pack.0)?;
        for round in batches.chunks(ROUND) {
            let programs = self.compile(round)?;
            let lower = |(name, cases): &(String, &[Case])| {
                let mut lowering = Lowering {
                    builder: self,
                    pack,
                    keep_ir,
                    name,
                    built: Vec::new(),
                    unbuilt: Vec::new(),
                };
                lowering.all(cases)?;
                Ok((lowering.built, lowering.unbuilt))
            };
            for (built, unbuilt) in parallel::try_map(&programs, usize::MAX, lower)? {
                index.batches.extend(built);
                index.unbuilt.extend(unbuilt);
            }
            let done = index.batches.iter().map(|it| it.kernels.len()).sum::<usize>()
                + index.unbuilt.len();
            eprintln!("{:>12} {done} of {} kernels", "Lowered", cases.len());
        }
        Ok(index)
    }

    /// Runs both passes of rustc and `extract`, and returns each batch with its program's name.
    fn compile<'a>(&self, batches: &[&'a [Case]]) -> Result<Vec<(String, &'a [Case])>> {
        let mut programs = Vec::new();
        for cases in batches {
            let text = source::of(cases);
            let name = format!("batch_{:.12}", blake3_hex(text.as_bytes()));
            update(self.dir.join(format!("src/bin/{name}.rs")), text.as_bytes())?;
            programs.push((name, *cases));
        }
        self.remove_batches_but(&programs)?;
        let mut cargo = Command::new(&self.cargo_cukiln);
        cargo.args(["cukiln", "build", "--quiet", "--bins", "--emit-shards", "shards"]);
        cargo.args(self.is_debug.then_some("--debug-crates=*"));
        output_of(cargo.args(["--target-dir", "."]).current_dir(&self.dir))?;
        Ok(programs)
    }

    fn programs_dir(&self) -> PathBuf {
        self.dir.join("cukiln").join(&self.rust.host).join("debug")
    }

    /// Each takes tens of megabytes, and most seeds are never built again.
    fn remove_batches_but(&self, kept: &[(String, &[Case])]) -> Result {
        let built = ["", "deps", "deps/cukiln"].map(|dir| self.programs_dir().join(dir));
        let own = ["src/bin", "shards", "lowered"].map(|dir| self.dir.join(dir));
        for path in built.iter().chain(&own).flat_map(|dir| entries(dir)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.contains("batch_") && !kept.iter().any(|(kept, _)| name.contains(kept)) {
                if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) }?;
            }
        }
        Ok(())
    }
}

/// Makes each `trap` an `exit`, but for one within braces, which is the inline PTX of a workaround.
fn with_exits(ptx: &str) -> String {
    let lines = ptx.split_inclusive('\n');
    lines
        .map(
            |line| {
                if line.contains('{') { line.to_owned() } else { line.replace("trap;", "exit;") }
            },
        )
        .collect()
}

/// The stages of one program after `extract`.
struct Lowering<'a> {
    builder: &'a Builder,
    pack: &'a Pack,
    keep_ir: bool,
    name: &'a str,
    built: Vec<Batch>,
    unbuilt: Vec<(Case, String)>,
}

impl Lowering<'_> {
    fn all(&mut self, cases: &[Case]) -> Result {
        let is_own = |dir: &PathBuf| {
            dir.file_name().is_some_and(|it| it.to_string_lossy().starts_with(self.name))
        };
        let shard = entries(&self.builder.dir.join("shards")).into_iter().find(is_own);
        let shard = shard.ok_or("a batch has no shard; remove target/difftest")?;
        let listed: ShardKernels = files::read_json(shard.join("0.kernels.json"))?;

        let printed = output_of(&mut Command::new(self.builder.programs_dir().join(self.name)))?;
        let values: Vec<_> =
            printed.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let outputs: &[Output] = values.as_chunks::<SLOTS>().0;
        let kernel = |(number, case): (usize, &Case)| {
            let suffix = format!("::{}", source::kernel_name(number));
            let entry = listed.kernels.iter().find(|it| it.name.ends_with(&suffix))?.entry.clone();
            let expected = digests(outputs.chunks_exact(THREADS).nth(number)?);
            Some(Kernel { case: case.clone(), entry, expected })
        };
        let kernels: Option<_> = cases.iter().enumerate().map(kernel).collect();
        self.halving(&shard, &listed, kernels.ok_or("a batch lacks a kernel or its results")?)
    }

    /// One kernel that does not build must not hide the others.
    fn halving(&mut self, shard: &Path, listed: &ShardKernels, mut kernels: Vec<Kernel>) -> Result {
        let mut wanted = listed.clone();
        wanted.kernels.retain(|it| kernels.iter().any(|kernel| kernel.entry == it.entry));
        let name = format!("{}.{}", self.name, self.built.len());
        match self.lower(shard, &wanted, &name) {
            Ok(ptx) => {
                // A trap would end the context. With `exit`, each thread shows whether it failed.
                let may_trap = Family::of(kernels[0].case.seed) == Family::Checks;
                let ptx = if may_trap { with_exits(&ptx) } else { ptx };
                files::write_atomic(self.pack.file(&name, "ptx"), ptx.as_bytes())?;
                self.built.push(Batch { name, kernels });
            }
            Err(error) if kernels.len() == 1 => {
                self.unbuilt.push((kernels.remove(0).case, error.to_string()))
            }
            Err(_) => {
                let second = kernels.split_off(kernels.len() / 2);
                self.halving(shard, listed, kernels)?;
                self.halving(shard, listed, second)?;
            }
        }
        Ok(())
    }

    fn lower(&self, shard: &Path, kernels: &ShardKernels, name: &str) -> Result<String> {
        let Builder { dir, rust, disabled, cargo_cukiln, libdevice, arch, .. } = self.builder;
        let work = dir.join("lowered").join(name);
        let [list, ptx] = ["kernels.json", "module.ptx"].map(|file| work.join(file));
        files::create_dir(&work)?;
        files::write_json(&list, kernels)?;
        let mut lower = Command::new(cargo_cukiln);
        // The host never fuses a product and a sum.
        lower.args([
            "cukiln",
            "codegen",
            "lower",
            "--no-fma",
            &format!("--arch={}", arch.to_virtual()),
        ]);
        lower.args(disabled.iter().map(|pass| format!("--disable={pass}")));
        lower.arg("--llvm").arg(&rust.llvm).arg("--libdevice").arg(libdevice);
        lower.arg("--shard").arg(shard.join("0.bc")).arg("--shard-kernels").arg(list);
        lower.arg("--ptx").arg(&ptx).arg("--lowered").arg(self.pack.file(name, "lowered.json"));
        if self.keep_ir {
            output_of(lower.arg("--dump-ir").arg(&work))?;
            fs::copy(work.join("final.ll"), self.pack.file(name, "ll"))?;
        } else {
            output_of(&mut lower)?;
        }
        Ok(files::read_text(ptx)?)
    }
}
