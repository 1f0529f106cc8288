//! The options that `cargo cukiln` takes for itself, and those that it hands on to Cargo.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Subcommand;

/// What every subcommand that builds takes.
#[derive(clap::Args)]
pub struct Options {
    /// Archs in place of those in Cargo.toml, such as sm_89 or compute_80:sm_80,sm_86
    #[arg(long, value_name = "ARCHS")]
    pub arch: Vec<String>,
    /// A pinned CUDA release such as 12.9, or the path of a local toolkit
    #[arg(long, value_name = "RELEASE|DIR")]
    pub cuda: Option<String>,
    /// Keep products and sums apart
    #[arg(long)]
    pub no_fma: bool,
    /// Crates that may fuse products and sums besides those that depend on cukiln, or * for all
    #[arg(long, value_name = "CRATES", value_delimiter = ',')]
    pub fma_crates: Vec<String>,
    /// Keep line tables, for panic messages, compute-sanitizer and Nsight
    #[arg(long)]
    pub line_info: bool,
    /// With --line-info, leave a panic a bare trap, so that a profile is of the usual code
    #[arg(long)]
    pub no_panic_reports: bool,
    /// Crates whose device code is left unoptimised for cuda-gdb, or * for all that depend on cukiln
    #[arg(long, value_name = "CRATES", value_delimiter = ',')]
    pub debug_crates: Vec<String>,
    /// For Nix: stop after `extract`, and write each kernel crate's files to a folder in DIR
    #[arg(long, hide = true, value_name = "DIR", conflicts_with = "link_anchors")]
    pub emit_shards: Option<PathBuf>,
    /// For Nix: run no stage, and link the anchor in each kernel crate's folder in DIR
    #[arg(long, hide = true, value_name = "DIR")]
    pub link_anchors: Option<PathBuf>,
    /// Anything else goes to Cargo
    #[arg(value_name = "CARGO_ARGS")]
    pub cargo: Vec<OsString>,
}

/// Reorders a command line so that this program's options come first, and Cargo's after a `--`.
///
/// Users mix the two freely, and clap would hand on everything after the first that it does not
/// know.
pub fn own_first<Command: Subcommand>(arguments: Vec<OsString>) -> Vec<OsString> {
    let commands = Command::augment_subcommands(clap::Command::new("cukiln"));
    let command = arguments.get(2).and_then(|name| commands.find_subcommand(name));
    let Some(command) = command.filter(|it| it.get_positionals().any(|it| it.get_id() == "cargo"))
    else {
        return arguments;
    };
    let mut rest = arguments.into_iter();
    let mut own: Vec<_> = rest.by_ref().take(3).collect();
    let mut cargos = Vec::new();
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy().into_owned();
        let name = text.strip_prefix("--").and_then(|long| long.split('=').next());
        let known = command.get_arguments().find(|it| name.is_some() && it.get_long() == name);
        if known.is_some() || text == "--help" || text == "-h" {
            let wants_next = known.is_some_and(|it| it.get_action().takes_values());
            own.push(argument);
            own.extend(rest.by_ref().take(usize::from(wants_next && !text.contains('='))));
        } else {
            cargos.push(argument);
            if text == "--" {
                cargos.extend(rest.by_ref());
            }
        }
    }
    [own, vec!["--".into()], cargos].concat()
}

/// Removes Cargo's option `name` from `arguments`, and returns its value.
pub fn take_value(arguments: &mut Vec<OsString>, name: &str) -> Option<OsString> {
    let joined = |argument: &OsString| {
        Some(OsString::from(argument.to_str()?.strip_prefix(name)?.strip_prefix('=')?))
    };
    let mut before_program = arguments.iter().take_while(|argument| *argument != "--");
    let index =
        before_program.position(|argument| argument == name || joined(argument).is_some())?;
    let option = arguments.remove(index);
    joined(&option).or_else(|| (index < arguments.len()).then(|| arguments.remove(index)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::Command;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn own_options_are_found_among_cargos_but_not_among_the_programs() {
        let typed =
            "x cukiln run -p app --arch sm_89 --release --no-fma --cuda=12.9 -- --arch 1 -h";
        let parsed =
            "x cukiln run --arch sm_89 --no-fma --cuda=12.9 -- -p app --release -- --arch 1 -h";
        assert_eq!(own_first::<Command>(words(typed)), words(parsed));
        assert_eq!(
            own_first::<Command>(words("x cukiln new a --git b")),
            words("x cukiln new a --git b")
        );
    }

    #[test]
    fn a_value_is_taken_in_either_spelling() {
        let mut arguments = words("--target-dir=a --target b -- --config c");
        assert_eq!(take_value(&mut arguments, "--target").unwrap(), "b");
        assert_eq!(take_value(&mut arguments, "--target-dir").unwrap(), "a");
        assert_eq!(take_value(&mut arguments, "--config"), None);
        assert_eq!(arguments, words("-- --config c"));
    }
}
