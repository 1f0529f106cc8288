//! The subcommands.

use std::fs;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser};
use cukiln::Device;
use cukiln_compiler::lower::tuning_passes;
use cukiln_finalizer::{Tool, Toolkit};
use cukiln_formats::arch::Arch;
use cukiln_io::files;
use cukiln_plumbing::parallel;
use cukiln_toolkit::Cuda;

use crate::build::Builder;
use crate::case::Case;
use crate::compare::{self, Culprit, Failure};
use crate::pack::{Index, Pack};
use crate::reduce;
use crate::result::Result;
use crate::worker::{self, Assembler, Route};

/// Compares seeded random kernels with the host, and reduces those that differ.
#[derive(Parser)]
#[command(version)]
pub enum Command {
    /// Run the kernels' lowered IR on the simulator; this needs no GPU
    Check {
        #[command(flatten)]
        kernels: Kernels,
        #[command(flatten)]
        target: Target,
    },
    /// Write a folder with which a GPU host runs the kernels
    Pack {
        /// The folder, which must not exist yet
        #[arg(long, value_name = "DIR")]
        output: PathBuf,
        /// Pack one round of smaller variants of each CASE, in its place
        #[arg(long, requires = "cases")]
        reduce: bool,
        #[command(flatten)]
        kernels: Kernels,
        #[command(flatten)]
        target: Target,
    },
    /// Run a pack on the first GPU, with each of its assemblers and with the driver's
    Run {
        /// The pack [default: the folder of this program]
        pack: Option<PathBuf>,
        /// The path of a toolkit on this machine, to run with too
        #[arg(long, value_name = "DIR")]
        cuda: Vec<PathBuf>,
        /// Leave out the driver's assembler
        #[arg(long)]
        no_driver: bool,
    },
    /// Cut down a kernel that fails on the simulator or on this machine's GPU, and name the guilty pass
    Reduce {
        case: Case,
        #[command(flatten)]
        target: Target,
    },
    /// Print a kernel's source
    Show { case: Case },
    #[command(hide = true)]
    Serve { pack: PathBuf },
}

#[derive(Args)]
pub struct Kernels {
    /// Seeds, or the names of reduced kernels
    #[arg(value_name = "CASE", conflicts_with_all = ["seed", "kernels"])]
    cases: Vec<Case>,
    /// The first seed [default: a random one]
    #[arg(long)]
    seed: Option<u32>,
    /// How many seeds
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    kernels: u32,
}

impl Kernels {
    fn cases(self) -> Vec<Case> {
        if !self.cases.is_empty() {
            return self.cases;
        }
        let first = u64::from(self.seed.unwrap_or_else(|| fastrand::u32(..)));
        eprintln!("{:>12} --seed {first} --kernels {}", "Generating", self.kernels);
        (first..first + u64::from(self.kernels)).map(Case::of).collect()
    }
}

#[derive(Args)]
pub struct Target {
    /// The GPU's arch
    #[arg(long, default_value = "sm_90")]
    arch: Arch,
    /// Pinned releases or paths of toolkits; libdevice is the first one's. `check` assembles only
    /// with those that are named [default: the default release]
    #[arg(long, value_name = "RELEASE|DIR", value_delimiter = ',')]
    cuda: Vec<String>,
    /// Leave out this tuning pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = PossibleValuesParser::new(tuning_passes()))]
    disable: Vec<String>,
    /// Test a debug build
    #[arg(long, conflicts_with = "disable")]
    debug: bool,
}

fn toolkit(name: &str) -> Result<Toolkit> {
    let root = if name.contains('/') {
        std::path::absolute(name)?
    } else {
        Cuda::pinned().pin(Some(name))?.fetch()?
    };
    Ok(Toolkit::from_root(root))
}

impl Target {
    fn toolkits(&self) -> &[String] {
        if self.cuda.is_empty() {
            std::slice::from_ref(&Cuda::pinned().default)
        } else {
            &self.cuda
        }
    }

    fn builder(&self) -> Result<Builder> {
        let libdevice = toolkit(&self.toolkits()[0])?.locate(Tool::Libdevice)?;
        Builder::new(libdevice, self.arch.to_real(), self.disable.clone(), self.debug)
    }
}

/// Builds cases for this machine to run.
fn build_here(builder: &Builder, cases: &[Case]) -> Result<(Pack, Index)> {
    let pack = Pack(builder.dir.join("pack"));
    if pack.0.exists() {
        fs::remove_dir_all(&pack.0)?;
    }
    let index = builder.build(cases, &pack, true)?;
    Ok((pack, index))
}

/// Prints each route's failures and count, and fails if there was any.
fn summarise(
    index: &Index,
    routes: impl IntoIterator<Item = Result<(String, Vec<Failure>)>>,
) -> Result {
    let built: usize = index.batches.iter().map(|batch| batch.kernels.len()).sum();
    let mut counts = Vec::new();
    let codegen = Ok((format!("codegen, {}", index.rust), compare::unbuilt(index)));
    for route in [codegen].into_iter().chain(routes) {
        let (name, mut failures) = route?;
        failures.sort_by_cached_key(|it| (it.case.seed, it.case.program().size()));
        // Of a reduction's candidates, the smallest is the one to go on from.
        for variants in failures.chunk_by(|a, b| a.case.seed == b.case.seed) {
            println!("{name}: {}", variants[0]);
        }
        let all = built + if counts.is_empty() { index.unbuilt.len() } else { 0 };
        counts.push((name, failures.len(), all));
    }
    counts
        .iter()
        .for_each(|(name, wrong, all)| println!("{name}: {wrong} of {all} kernels failed"));
    if counts.iter().all(|(_, wrong, _)| *wrong == 0) {
        Ok(())
    } else {
        Err("some kernels failed".into())
    }
}

fn check(cases: &[Case], target: &Target) -> Result {
    let builder = target.builder()?;
    let (pack, index) = build_here(&builder, cases)?;
    for name in &target.cuda {
        let assembler = Assembler::new(toolkit(name)?.locate(Tool::Ptxas)?)?;
        parallel::try_map(&index.batches, usize::MAX, |batch| {
            worker::assemble(&pack, &batch.name, &assembler, index.arch, true).map(drop)
        })?;
    }
    let failures = compare::failures(&pack, &index, &Route::Simulator(builder.rust.llvm.clone()));
    summarise(&index, [failures.map(|failures| ("simulator".to_owned(), failures))])
}

fn pack(cases: &[Case], target: &Target, output: PathBuf) -> Result {
    if output.exists() {
        return Err(format!("{} exists already", output.display()).into());
    }
    let assemblers = target.toolkits().iter().map(|name| Ok(toolkit(name)?.locate(Tool::Ptxas)?));
    let assemblers: Vec<_> = assemblers.collect::<Result<_>>()?;
    let builder = target.builder()?;
    // It gets its name only once it is whole.
    let output = std::path::absolute(output)?;
    let folder = tempfile::tempdir_in(output.parent().unwrap_or(&output))?;
    let pack = Pack(folder.path().join("pack"));
    let index =
        Index { toolkits: target.toolkits().to_vec(), ..builder.build(cases, &pack, false)? };
    files::write_json(pack.index_path(), &index)?;
    for (number, assembler) in assemblers.iter().enumerate() {
        fs::copy(assembler, pack.assembler(number))?;
    }
    fs::copy(std::env::current_exe()?, pack.0.join(env!("CARGO_PKG_NAME")))?;
    fs::rename(&pack.0, &output)?;
    eprintln!(
        "{:>12} {}; on the GPU host, do `cukiln-difftest run` from it",
        "Packed",
        output.display()
    );
    Ok(())
}

/// Fails unless the first GPU runs cubins of `arch`, so that no kernel is blamed for the machine.
fn require_gpu(arch: Arch) -> Result {
    let device = Device::gpu(0)?;
    let (major, minor) = device.compute_capability().unwrap_or_default();
    if !arch.runs_on(format!("{major}.{minor}").parse()?) {
        return Err(
            format!("the kernels are for {arch}, and this is {device}; choose its --arch").into()
        );
    }
    println!("on {device}");
    Ok(())
}

fn run(pack: &Pack, local: &[PathBuf], with_driver: bool) -> Result {
    let index = pack.index()?;
    require_gpu(index.arch)?;
    let packed = index.toolkits.iter().zip(0..);
    let mut routes: Vec<_> =
        packed.map(|(name, at)| (format!("CUDA {name}"), pack.assembler(at), index.arch)).collect();
    for root in local {
        let assembler = Toolkit::from_root(root).locate(Tool::Ptxas)?;
        routes.push((root.display().to_string(), assembler, index.arch));
    }
    routes.extend(
        with_driver.then(|| ("the driver".to_owned(), pack.assembler(0), index.arch.to_virtual())),
    );
    let compare = |(name, assembler, arch)| {
        Ok((
            name,
            compare::failures(pack, &index, &Route::Gpu { assembler, arch, optimise: true })?,
        ))
    };
    summarise(&index, routes.into_iter().map(compare))
}

/// Builds cases, runs them on this machine, and returns those that fail.
fn failures(builder: &Builder, cases: &[Case], route: &Route) -> Result<Vec<Failure>> {
    let (pack, index) = build_here(builder, cases)?;
    Ok(compare::unbuilt(&index)
        .into_iter()
        .chain(compare::failures(&pack, &index, route)?)
        .collect())
}

/// Prints each tuning pass without which a failing case is right.
fn blame_passes(builder: &mut Builder, case: &Case, route: &Route) -> Result {
    for pass in tuning_passes() {
        builder.disabled.push(pass.to_owned());
        if failures(builder, std::slice::from_ref(case), route)?.is_empty() {
            println!("  right without the pass `{pass}`");
        }
        builder.disabled.pop();
    }
    Ok(())
}

fn reduce(case: Case, target: &Target) -> Result {
    let mut builder = target.builder()?;
    let mut route = Route::Simulator(builder.rust.llvm.clone());
    let mut first = failures(&builder, std::slice::from_ref(&case), &route)?.pop();
    if first.is_none() {
        let advice = "`pack --reduce` takes a round to a GPU host";
        require_gpu(target.arch.to_real())
            .map_err(|error| format!("{case} is right on the simulator, and {error}; {advice}"))?;
        let assembler = toolkit(&target.toolkits()[0])?.locate(Tool::Ptxas)?;
        route = Route::Gpu { assembler, arch: target.arch, optimise: true };
        first = failures(&builder, std::slice::from_ref(&case), &route)?.pop();
    }
    let culprit: Culprit = first.ok_or_else(|| format!("{case} does not fail here"))?.culprit;
    let reduced = reduce::reduce(case, |cases| {
        let alike =
            failures(&builder, cases, &route)?.into_iter().filter(|it| it.culprit == culprit);
        Ok(alike.map(|failure| failure.case).collect())
    })?;
    println!("{}", reduced.program());
    let last = failures(&builder, std::slice::from_ref(&reduced), &route)?;
    last.iter().for_each(|failure| println!("{failure}"));
    blame_passes(&mut builder, &reduced, &route)
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Check { kernels, target } => check(&kernels.cases(), &target),
            Self::Pack { output, reduce: false, kernels, target } => {
                pack(&kernels.cases(), &target, output)
            }
            Self::Pack { output, reduce: true, kernels, target } => {
                let round: Vec<_> = kernels.cases().iter().flat_map(reduce::candidates).collect();
                if round.is_empty() {
                    Err("nothing smaller is left to try".into())
                } else {
                    pack(&round, &target, output)
                }
            }
            Self::Run { pack, cuda, no_driver } => {
                let pack = pack.map(std::path::absolute).transpose()?.map(Pack);
                run(&pack.map_or_else(Pack::around_this_program, Ok)?, &cuda, !no_driver)
            }
            Self::Reduce { case, target } => reduce(case, &target),
            Self::Show { case } => {
                println!("{}", case.program());
                Ok(())
            }
            Self::Serve { pack } => worker::serve(&Pack(pack)),
        }
    }
}
