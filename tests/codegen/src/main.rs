//! Runs one codegen case: a Rust file whose comments say what must come of it.
//!
//! | Comment | Meaning |
//! |---|---|
//! | `// RUN: OPTIONS` | Extracts, lowers and assembles with the options of [`Run`]. It must succeed. |
//! | `// FAIL: OPTIONS` | The same, but it must fail. The checks that follow read the messages, which give each dependency the version 1.2.3. |
//! | `// WARN: OPTIONS` | The same, but it must succeed. The checks read the warnings. |
//! | `// CHECK: OPTIONS` | Runs the arch check. The checks read `verdict name` lines and the findings. |
//! | `// KERNEL: name` | Narrows the checks to that kernel's PTX, or to the findings about it. |
//! | `// HAS: a ... b` | The text has `a`, and later `b`. |
//! | `// LACKS: a ... b` | It does not. |
//! | `// COUNT: 2 a` | It has `a` exactly twice. |
//! | `// FFMA: 1` | The kernel's machine code has that many fused multiply-adds. |
//! | `// CODE: label` | The kernel's machine code is that of the last check with this label, if there is one. |
//! | `// SPILLS: no` | No kernel of the image spills a register; with `yes`, one does. After `KERNEL`, only that one counts. |
//! | `// QUIET:` | The assembler gave no warning, and there is no cliff. |
//! | `// BEFORE-LLVM: 23` | The rest of the checks are only for an older LLVM. |
//! | `// USES-EVERY-INTRINSIC: common` | The case reaches each entry of the catalog but those of [`HOPPER`]; with `hopper`, each of those. |

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cukiln_cli::explain::{Build, Image, Trouble, explain};
use cukiln_compiler::check::{Assembler, AssemblyError, check};
use cukiln_compiler::extract::{Request, Shard, extract};
use cukiln_compiler::{Llvm, lower};
use cukiln_finalizer::{Link, Tool, Toolkit, assemble, finalize};
use cukiln_formats::arch::Arch;
use cukiln_formats::claim::Claim;
use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::stage::Complaints;
use cukiln_io::files;
use cukiln_plumbing::report;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Parts of the paths of the intrinsics that `tests/hopper` calls. `examples/device_library.rs` calls the others.
const HOPPER: &str = "barrier:: cluster grid:: tma:: wgmma:: warpgroup:: products:: wmma::store ::cvt_ elect \
                      mbarrier_init proxy_async for_tiles";

#[derive(Parser)]
struct Case {
    #[arg(long)]
    llvm: PathBuf,
    #[arg(long)]
    libdevice: PathBuf,
    #[arg(long)]
    nvjitlink: PathBuf,
    #[arg(long)]
    ptxas: Option<PathBuf>,
    #[arg(long)]
    crate_bitcode: PathBuf,
    #[arg(long)]
    dep: Vec<PathBuf>,
    #[arg(long)]
    std: Vec<PathBuf>,
    #[arg(long)]
    source: PathBuf,
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Run {
    #[arg(long, default_value = "sm_80")]
    arch: Arch,
    #[arg(long)]
    no_fma: bool,
    #[arg(long)]
    fuse: Vec<String>,
    #[arg(long)]
    line_info: bool,
    #[arg(long)]
    no_panic_reports: bool,
    #[arg(long)]
    debug_crate: Vec<String>,
    #[arg(long)]
    needs_cc: Option<Claim>,
    #[arg(long)]
    disable: Vec<String>,
    /// For `CHECK`: leave out the assembler.
    #[arg(long)]
    no_toolkit: bool,
}

/// What the checks after a `RUN`, `FAIL` or `CHECK` read.
#[derive(Default)]
struct Outcome {
    text: String,
    shard: Option<Shard>,
    cubin: Vec<u8>,
    complaints: Option<Complaints>,
    /// Whether a message fails the build.
    has_error: bool,
}

struct Runner {
    case: Case,
    llvm: Llvm,
    toolkit: Toolkit,
}

impl Runner {
    fn request(&self, run: &Run) -> Request {
        let Case { crate_bitcode, dep, std, .. } = &self.case;
        Request {
            crate_bitcode: crate_bitcode.clone(),
            dependencies: dep.clone(),
            std: std.clone(),
            line_info: run.line_info,
            panic_reports: !run.no_panic_reports,
            debug_crates: run.debug_crate.clone(),
            traced: false,
            versions: dep.iter().map(|bitcode| (bitcode.clone(), "1.2.3".to_owned())).collect(),
            kernel_crates: Vec::new(),
            needs_cc: run.needs_cc,
            fuse: run.fuse.clone(),
            shards: Some(1),
            llvm_digest: None,
        }
    }

    fn extract(&self, run: &Run, traced: bool) -> Result<Shard> {
        Ok(extract(&self.llvm, &Request { traced, ..self.request(run) })?.shards.remove(0))
    }

    /// What a build shows of its complaints.
    fn explain(&self, run: &Run, complaints: Complaints) -> Outcome {
        let image = Some(Image { shard: 0, source: run.arch, arch: run.arch });
        let (request, toolkit) = (self.request(run), Some(&self.toolkit));
        let build = Build { llvm: &self.case.llvm, request, fma: !run.no_fma, toolkit };
        let messages = explain(build, &[Trouble { image, complaints }]);
        let text = messages.iter().map(|message| message.render() + "\n\n").collect();
        Outcome { text, has_error: messages.iter().any(|it| it.is_error), ..Outcome::default() }
    }

    fn build(&self, run: &Run) -> Result<Outcome> {
        let (shard, libdevice) = (self.extract(run, false)?, self.case.libdevice.clone());
        let inspection = lower::Inspection { disabled: run.disable.clone(), ..Default::default() };
        let options = lower::Options { arch: run.arch, fma: !run.no_fma, libdevice, inspection };
        let lower::Output { ptx, lowered, .. } = lower::lower(&self.llvm, &shard, &options)?;
        let link = Link { lowered: Some(lowered), ..Link::of_ptx(run.arch, "kernels.ptx", &ptx) };
        let finalized = finalize(&self.toolkit, None, &link)?;
        Ok(Outcome {
            complaints: Some(finalized.complaints()),
            cubin: finalized.bytes,
            text: ptx.replace(" \t", " "),
            shard: Some(shard),
            has_error: false,
        })
    }

    fn check(&self, run: &Run) -> Result<Outcome> {
        let libdevice = files::read(&self.case.libdevice)?;
        let rejected =
            |error: cukiln_finalizer::Error| AssemblyError::Rejected(error.to_string(), None);
        let assemble =
            |ptx: &str| assemble(&self.toolkit, run.arch, ptx, []).map(drop).map_err(rejected);
        let assembler =
            (!run.no_toolkit).then_some(Assembler { libdevice: &libdevice, assemble: &assemble });
        let checked = check(&self.llvm, &self.extract(run, true)?, run.arch, assembler.as_ref())?;
        let verdicts =
            checked.iter().map(|kernel| format!("{} {}\n", kernel.verdict, kernel.kernel));
        let findings = checked
            .iter()
            .flat_map(|kernel| &kernel.findings)
            .map(|finding| format!("\n{}\n", finding.render(true)));
        Ok(Outcome { text: verdicts.chain(findings).collect(), ..Outcome::default() })
    }

    fn start(&self, directive: &str, options: &str) -> Result<Outcome> {
        let run = Run::try_parse_from(options.split_whitespace())?;
        match directive {
            "RUN" => self.build(&run),
            "CHECK" => self.check(&run),
            _ => {
                let complaints = match self.build(&run) {
                    Ok(built) => built.complaints.ok_or("it was not finalized")?,
                    Err(error) => Complaints::failed(error.to_string()),
                };
                match (self.explain(&run, complaints), directive) {
                    (Outcome { has_error: false, .. }, "FAIL") => Err("it built".into()),
                    (Outcome { has_error: true, text, .. }, "WARN") => Err(text.into()),
                    (outcome, _) => Ok(outcome),
                }
            }
        }
    }
}

fn has(text: &str, pattern: &str) -> bool {
    pattern.split(" ... ").try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

impl Outcome {
    /// The text about one kernel, and its machine code.
    fn about(&self, name: &str) -> Result<(String, Vec<u8>)> {
        let Some(shard) = &self.shard else {
            let own = |finding: &&str| {
                finding.lines().next().is_some_and(|line| line.contains(&format!("::{name}` ")))
            };
            return Ok((
                self.text.split("\n\n").filter(own).collect::<Vec<_>>().join("\n\n"),
                Vec::new(),
            ));
        };
        let kernel =
            shard.kernels.kernels.iter().find(|kernel| kernel.name.ends_with(&format!("::{name}")));
        let entry = &kernel.ok_or("there is no such kernel")?.entry;
        let code = |kind, bytes: &[u8]| -> Result<Vec<u8>> {
            let found = Inventory::read(kind, bytes)?.entries.remove(entry);
            Ok(bytes[found.ok_or("the image lacks it")?.code].to_vec())
        };
        Ok((
            String::from_utf8(code(ImageKind::Ptx, self.text.as_bytes())?)?,
            code(ImageKind::Cubin, &self.cubin)?,
        ))
    }

    fn unused_intrinsics(&self, of_hopper: bool) -> Vec<&str> {
        let bitcode =
            String::from_utf8_lossy(self.shard.as_ref().map_or(&[], |shard| &shard.bitcode));
        let paths = cukiln_catalog::CATALOG.iter().map(|intrinsic| intrinsic.path.as_str());
        let is_hoppers = |path: &str| HOPPER.split(' ').any(|part| path.contains(part));
        paths.filter(|path| is_hoppers(path) == of_hopper && !bitcode.contains(path)).collect()
    }
}

/// From sm_70 on an instruction is 16 bytes, and its low nine bits are the operation.
fn count_ffma(code: &[u8]) -> usize {
    code.chunks_exact(16)
        .filter(|instruction| instruction[0] == 0x23 && instruction[1] & 1 == 0)
        .count()
}

fn run(case: Case) -> Result<()> {
    let source = String::from_utf8(files::read(&case.source)?)?;
    let ptxas = case.ptxas.clone().map(|path| (Tool::Ptxas, path));
    let tools =
        [(Tool::NvJitLink, case.nvjitlink.clone()), (Tool::Libdevice, case.libdevice.clone())];
    let toolkit = Toolkit::from_paths(tools.into_iter().chain(ptxas));
    let runner = Runner { llvm: Llvm::load(&case.llvm)?, toolkit, case };
    let (mut outcome, mut text, mut code) = (Outcome::default(), String::new(), Vec::new());
    let (mut passed, mut failures, mut labelled) = (0, Vec::new(), HashMap::new());
    for (line, number) in source.lines().zip(1..) {
        let Some((directive, argument)) =
            line.trim().strip_prefix("// ").and_then(|rest| rest.split_once(':'))
        else {
            continue;
        };
        let (argument, place) = (argument.trim(), format!("line {number}: {}", line.trim()));
        let holds = match directive {
            "RUN" | "FAIL" | "WARN" | "CHECK" => {
                outcome = runner
                    .start(directive, argument)
                    .map_err(|error| format!("{place}\n{error}"))?;
                (text, code) = (outcome.text.clone(), Vec::new());
                continue;
            }
            "KERNEL" => {
                (text, code) =
                    outcome.about(argument).map_err(|error| format!("{place}\n{error}"))?;
                continue;
            }
            "HAS" => has(&text, argument),
            "LACKS" => !text.is_empty() && !has(&text, argument),
            "COUNT" => argument
                .split_once(' ')
                .is_some_and(|(count, part)| count.parse() == Ok(text.matches(part).count())),
            "FFMA" => !code.is_empty() && argument.parse() == Ok(count_ffma(&code)),
            "CODE" => {
                !code.is_empty()
                    && labelled.insert(argument, code.clone()).is_none_or(|last| last == code)
            }
            "QUIET" => {
                text = format!("{:#?}", outcome.complaints);
                outcome.complaints.as_ref().is_some_and(Complaints::is_empty)
            }
            "SPILLS" => {
                let entries = Inventory::read(ImageKind::Cubin, &outcome.cubin)?.entries;
                let own = entries
                    .values()
                    .filter(|it| code.is_empty() || outcome.cubin[it.code.clone()] == code);
                let spills = own.filter_map(|it| it.resources).any(|it| it.spills > 0);
                argument == if spills { "yes" } else { "no" }
            }
            "USES-EVERY-INTRINSIC" => {
                text = outcome.unused_intrinsics(argument == "hopper").join("\n");
                text.is_empty()
            }
            "BEFORE-LLVM" if runner.llvm.major_version() >= argument.parse()? => break,
            "BEFORE-LLVM" | "SAFETY" => continue,
            _ if directive.chars().all(|letter| letter.is_ascii_uppercase()) => {
                return Err(format!("{place}\nis no directive").into());
            }
            _ => continue,
        };
        if holds {
            passed += 1
        } else {
            failures.push(format!("{place}\ndoes not hold for:\n{text}"))
        }
    }
    println!("{passed} passed, {} failed", failures.len());
    match (passed, failures.is_empty()) {
        (0, true) => Err("the case checks nothing".into()),
        (_, true) => Ok(()),
        (_, false) => Err(failures.join("\n\n").into()),
    }
}

fn main() -> ExitCode {
    report::exit_on_error(run(Case::parse()))
}
