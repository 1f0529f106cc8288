//! `cukiln debug`, `profile` and `sanitize`, which run a program under a tool that knows GPUs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use cukiln_io::files;

use crate::Result;
use crate::sources::{self, Root};

const DEVICE_VARIABLE: &str = "CUKILN_DEVICE";

/// The arguments of each of the three.
#[derive(clap::Args)]
pub struct Arguments {
    /// An argument for the tool, such as --kernel-name=step; it may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    tool_arg: Vec<String>,
    /// Where the tool is to look for sources.
    #[command(flatten)]
    pub sources: sources::Arguments,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// What the user wants of a tool.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Job {
    /// cuda-gdb, or gdb on the CPU executor.
    Debug,
    /// Nsight Compute.
    Profile,
    /// compute-sanitizer.
    Sanitize,
}

/// A program of NVIDIA's, on `PATH` or else in an installed toolkit.
pub(crate) fn find(name: &str, conda_package: &str) -> Result<PathBuf> {
    let toolkit = env::var_os("CUDA_HOME").map_or("/usr/local/cuda".into(), PathBuf::from);
    let found = folders_of_path()
        .chain([toolkit.join("bin")])
        .map(|it| it.join(name))
        .find(|it| it.is_file());
    found.ok_or_else(|| {
        let source = format!("NVIDIA's CUDA toolkit, and as {conda_package} from conda-forge");
        format!("{name} is neither on PATH nor in $CUDA_HOME/bin; it comes with {source}").into()
    })
}

fn folders_of_path() -> impl Iterator<Item = PathBuf> {
    Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default())).into_iter()
}

/// On the CPU executor NVIDIA's tools would see nothing, so it must be asked for.
fn device() -> OsString {
    env::var_os(DEVICE_VARIABLE).filter(|it| !it.is_empty()).unwrap_or_else(|| "gpu".into())
}

impl Job {
    /// Its tool, or an error that says how to get that.
    pub fn tool(self) -> Result<PathBuf> {
        match self {
            Self::Debug if device() == "cpu" => (folders_of_path().map(|it| it.join("gdb")))
                .find(|it| it.is_file())
                .ok_or_else(|| {
                    "gdb is not on PATH; it is the package gdb of Debian and of conda-forge".into()
                }),
            Self::Debug => find("cuda-gdb", "cuda-gdb").map_err(|error| {
                format!("{error}\nto debug on the CPU executor with gdb, set {DEVICE_VARIABLE}=cpu")
                    .into()
            }),
            Self::Profile => find("ncu", "nsight-compute"),
            Self::Sanitize => find("compute-sanitizer", "cuda-sanitizer-api"),
        }
    }

    /// Replaces this process with the tool.
    pub fn run(self, Arguments { tool_arg, sources, command }: Arguments) -> Result {
        let mut tool = Command::new(self.tool()?);
        // The program may be on `PATH`. If it is nowhere, the tool says so.
        let roots =
            sources.roots(command[0].as_ref(), &files::read(&command[0]).unwrap_or_default());
        let lacks = |option: &str| !tool_arg.iter().any(|it| it.starts_with(option));
        match self {
            Self::Debug => tool.args(gdb_arguments(&roots)?),
            Self::Profile if lacks("--import-source") && lacks("--source-folders") => {
                // It looks in each folder for a file whose path ends as the binary's does.
                let folders = Vec::from_iter(roots.iter().map(|root| root.folder.as_os_str()));
                tool.args(["--import-source=yes", "--source-folders"])
                    .arg(folders.join(OsStr::new(",")))
            }
            // A fault that the tool finds fails the command.
            Self::Sanitize if lacks("--error-exitcode") => tool.arg("--error-exitcode=1"),
            _ => &mut tool,
        };
        tool.args(tool_arg).args((self == Self::Debug).then_some("--args")).args(command);
        let error = tool.env(DEVICE_VARIABLE, device()).exec();
        Err(format!("cannot run {}: {error}", tool.get_program().display()).into())
    }
}

fn gdb_arguments(roots: &[Root]) -> Result<Vec<OsString>> {
    // A JSON string is a Python string too.
    let script = serde_json::to_string(include_str!("for_gdb.py"))?;
    // A kernel's code is loaded only once the program runs.
    let mut commands =
        vec!["set breakpoint pending on".to_owned(), format!("python exec({script})")];
    let mut arguments = vec![OsString::from("--quiet")];
    for Root { name, folder } in roots {
        if name.as_os_str().is_empty() {
            arguments.extend(["--directory".into(), folder.into()]);
        } else {
            let [name, folder] = [name, folder]
                .map(|it| it.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""));
            commands.push(format!("set substitute-path \"{name}\" \"{folder}\""));
        }
    }
    arguments.extend(commands.into_iter().flat_map(|command| ["-iex".into(), command.into()]));
    Ok(arguments)
}
