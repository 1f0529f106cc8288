//! `cukiln doctor`: what this machine has for building and running kernels.

use std::fmt;

use cukiln_finalizer::{Tool, Toolkit};
use cukiln_formats::arch::Arch;
use cukiln_formats::driver::DriverVersion;
use cukiln_plumbing::report::list;
use cukiln_toolkit::{Cuda, Rust};
use serde::Serialize;

use crate::Result;
use crate::driver::Driver;
use crate::output::{self, table};

/// The arguments of `cukiln doctor`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    subject: &'static str,
    found: String,
    /// `None` where all is well.
    advice: Option<String>,
}

/// Runs the subcommand. It succeeds whatever is missing: many machines rightly have no GPU.
pub fn run(arguments: &Arguments) -> Result {
    let mut findings = driver();
    findings.extend([rust(), pinned_cuda()]);
    findings.extend(local_assembler().into_iter().chain([load_time_cuda()]));
    output::print(&Report { findings }, arguments.json)
}

fn good(subject: &'static str, found: String) -> Finding {
    Finding { subject, found, advice: None }
}

fn lacking(subject: &'static str, found: impl ToString, advice: &str) -> Finding {
    Finding { subject, found: found.to_string(), advice: Some(advice.to_owned()) }
}

fn driver() -> Vec<Finding> {
    let opened = Driver::open().and_then(|driver| Ok((driver.version()?, driver)));
    let (version, driver) = match opened {
        Ok(opened) => opened,
        Err(why) => {
            let advice =
                "install NVIDIA's driver to use a GPU; building and the CPU executor need none";
            return vec![lacking("driver", why, advice)];
        }
    };
    let (found, default) = (format!("supports CUDA {version}"), &Cuda::pinned().default);
    let default_major = default.split('.').next().and_then(|major| major.parse().ok());
    let (major, oldest) = (version.major, DriverVersion::OLDEST.major);
    let mut findings = vec![if version < DriverVersion::OLDEST {
        lacking("driver", found, &format!("update it to one for CUDA {oldest} or later"))
    } else if Some(major) < default_major {
        let advice =
            format!("update it, or build with CUDA {major} instead of the default {default}");
        lacking("driver", found, &advice)
    } else {
        good("driver", found)
    }];
    let advice =
        "check `nvidia-smi` and CUDA_VISIBLE_DEVICES, and that a container was given a GPU";
    match driver.gpus() {
        Ok(gpus) if gpus.is_empty() => {
            findings.push(lacking("gpu", "the driver sees none", advice))
        }
        Ok(gpus) => findings.extend(gpus.iter().enumerate().map(|(ordinal, (name, cc))| {
            good("gpu", format!("gpu:{ordinal} is {name}; build for {}", Arch::real(*cc)))
        })),
        Err(why) => findings.push(lacking("gpu", why, advice)),
    }
    findings
}

fn rust() -> Finding {
    match Rust::from_env() {
        Ok(Rust { version, llvm, .. }) => good("rust", format!("{version}, {}", llvm.display())),
        Err(error) => {
            lacking("rust", error, "`cargo cukiln` needs this; Bazel and Nix bring their own")
        }
    }
}

fn pinned_cuda() -> Finding {
    let Cuda { default, toolkits } = Cuda::pinned();
    let fetched = toolkits.iter().filter(|(_, pin)| pin.root().is_ok_and(|root| root.is_dir()));
    let fetched: Vec<_> = fetched.map(|(version, _)| version).collect();
    let found = format!("pinned: {}; fetched: {}", list(toolkits.keys()), list(&fetched));
    let advice =
        format!("`cukiln fetch`, or the first `cargo cukiln build`, gets {default} with pip");
    if fetched.is_empty() { lacking("cuda", found, &advice) } else { good("cuda", found) }
}

/// Whether the local toolkit in `CUKILN_CUDA` has ptxas. Each pinned release does.
fn local_assembler() -> Option<Finding> {
    let root = std::env::var("CUKILN_CUDA").ok().filter(|cuda| cuda.contains('/'))?;
    let advice = "without it nvJitLink assembles, and refuses a kernel that uses `setmaxnreg`";
    Some(match Toolkit::from_root(&root).locate(Tool::Ptxas) {
        Ok(path) => good("assembler", path.display().to_string()),
        Err(_) => lacking("assembler", format!("{root} has no ptxas"), advice),
    })
}

fn load_time_cuda() -> Finding {
    const SUBJECT: &str = "load-time cuda";
    let advice = "only programs that finalize IR or PTX at load need it: \
                  export CUKILN_CUDA_ROOT=\"$(cukiln fetch)\"";
    let toolkit = Toolkit::from_env();
    let (version, path) = match toolkit
        .version()
        .and_then(|it| Ok((it, toolkit.locate(Tool::NvJitLink)?)))
    {
        Ok(found) => found,
        Err(cukiln_finalizer::Error::ToolMissing { .. }) => {
            return lacking(SUBJECT, "no nvJitLink in CUKILN_CUDA_ROOT or on the system", advice);
        }
        Err(error) => return lacking(SUBJECT, error, advice),
    };
    let found = format!("nvJitLink {version}, {}", path.display());
    // Finalizing at load uses only nvJitLink, never ptxas.
    let needed = Tool::ALL.into_iter().filter(|tool| *tool != Tool::Ptxas);
    let missing: Vec<_> = needed.filter(|tool| toolkit.locate(*tool).is_err()).collect();
    if missing.is_empty() {
        good(SUBJECT, found)
    } else {
        lacking(SUBJECT, format!("{found}; no {}", list(missing)), advice)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.findings.iter().flat_map(|Finding { subject, found, advice }| {
            let status = if advice.is_none() { "ok" } else { "missing" };
            let advice =
                advice.as_ref().map(|it| [String::new(), String::new(), format!("help: {it}")]);
            [[status, subject, found].map(String::from)].into_iter().chain(advice)
        });
        table(f, "", rows)
    }
}
