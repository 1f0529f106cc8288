//! Cargo's command line for rustc, and the device pass that is made from it.
//!
//! Both passes must agree on the crate's identity, environment and cfgs, or an id could name
//! another closure. So the device pass keeps all that it does not know to be for the host alone.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cukiln_io::files;

use super::unit::{Unit, Unusable};
use crate::next_wrapper::wrapped;
use crate::policy::POLICY;

/// One run of rustc that compiles a crate of the program.
pub struct Invocation {
    /// rustc, after any wrapper of the workspace, such as Clippy's driver.
    compiler: Vec<OsString>,
    /// Its arguments, as Cargo gave them.
    given: Vec<OsString>,
    /// Each flag that the policy lists with its value, however it was spelt, and each other
    /// argument alone.
    arguments: Vec<(String, Option<String>)>,
    pub crate_name: String,
    out_dir: PathBuf,
}

impl Invocation {
    /// `None` for a query, a build script, a procedural macro or what they depend on.
    pub fn parse(command: &[OsString]) -> crate::Result<Option<Self>> {
        // Build scripts probe rustc through the wrapper too, but without this variable.
        let Ok(crate_name) = std::env::var("CARGO_CRATE_NAME") else { return Ok(None) };
        let (compiler, given) = split_command(command);
        let mut words = Vec::new();
        for word in given {
            let word = word.to_str().ok_or("rustc takes only UTF-8 arguments")?;
            match word.strip_prefix('@') {
                Some(file) => {
                    words.extend(String::from_utf8(files::read(file)?)?.lines().map(String::from))
                }
                None => words.push(word.to_owned()),
            }
        }
        Ok(Self::of(compiler, given, words, crate_name))
    }

    fn of(
        compiler: &[OsString],
        given: &[OsString],
        words: Vec<String>,
        crate_name: String,
    ) -> Option<Self> {
        let (compiler, given, arguments) = (compiler.to_vec(), given.to_vec(), pairs(words));
        let mut rustc = Self { compiler, given, arguments, crate_name, out_dir: PathBuf::new() };
        rustc.out_dir = rustc.values("--out-dir").last()?.into();
        let is_ours = rustc.values("--target").next().is_some()
            && rustc.values("--crate-name").any(|name| name == rustc.crate_name);
        is_ours.then_some(rustc)
    }

    fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().filter(move |it| it.0 == flag).filter_map(|it| it.1.as_deref())
    }

    /// The last value of a `-C` option, which is empty where it has none.
    fn option(&self, name: &str) -> Option<&str> {
        self.values("-C").map(split_option).filter(|it| it.0 == name).last().map(|it| it.1)
    }

    fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|it| it.0 == flag)
    }

    /// `lib`, `bin` or `test`. One package may have one of each with the same name.
    pub fn kind(&self) -> &'static str {
        match self.values("--crate-type").next() {
            // A test with no harness has neither `--test` nor a type.
            None => "test",
            Some("bin") => "bin",
            Some(_) => "lib",
        }
    }

    /// A name that no other compilation in the target folder has. Cargo leaves the hash out of the
    /// file names of a `cdylib`, and from 1.100 of a program.
    pub fn unique_name(&self) -> String {
        let hash = self.option("metadata").map(|hash| format!("-{hash}")).unwrap_or_default();
        format!("{}{}", self.crate_name, self.option("extra-filename").unwrap_or(&hash))
    }

    /// Such as `demo-0123abcd`, or `demo`.
    fn output_stem(&self) -> String {
        format!("{}{}", self.crate_name, self.option("extra-filename").unwrap_or_default())
    }

    pub fn unit(&self) -> Unit {
        Unit::new(&self.out_dir, &format!("lib{}", self.output_stem()))
    }

    pub fn makes(&self, crate_type: &str) -> bool {
        self.values("--crate-type").any(|it| it == crate_type)
    }

    /// The programs and shared libraries that it writes.
    pub fn linked_outputs(&self) -> Vec<PathBuf> {
        let stem = self.output_stem();
        let names = [(self.makes("cdylib"), format!("lib{stem}.so")), (self.kind() != "lib", stem)];
        names.into_iter().filter(|it| it.0).map(|it| self.out_dir.join(it.1)).collect()
    }

    /// Its direct dependencies.
    pub fn linked_crates(&self) -> Result<Vec<Unit>, Unusable> {
        let paths =
            self.values("--extern").filter_map(|value| Some(Path::new(value.split_once('=')?.1)));
        let unit = |path: &Path| match Unit::of_output(path) {
            None if path.extension().is_some_and(|extension| extension == "so") => None,
            unit => Some(unit.ok_or_else(|| Unusable::NoDevicePass(path.display().to_string()))),
        };
        paths.filter_map(unit).collect()
    }

    /// Whether a direct dependency is a procedural macro.
    pub fn has_macros(&self) -> bool {
        self.values("--extern").any(|value| value.ends_with(".so"))
    }

    /// The programs that come before rustc.
    pub fn wrappers(&self) -> Vec<String> {
        let wrappers = &self.compiler[..self.compiler.len() - 1];
        wrappers.iter().map(|it| it.to_string_lossy().into_owned()).collect()
    }

    /// rustc itself.
    pub fn program(&self) -> &OsString {
        &self.compiler[self.compiler.len() - 1]
    }

    /// rustc with the linker that Cargo gives build scripts, and no other argument.
    pub fn bare(&self) -> Command {
        let mut rustc = Command::new(self.program());
        rustc.args(self.option("linker").map(|linker| format!("-Clinker={linker}")));
        rustc
    }

    /// The direct or indirect dependencies with this stem. Two versions of a
    /// crate have the same where Cargo leaves out the hash.
    pub fn units_of(&self, stem: &str) -> Result<Vec<Unit>, Unusable> {
        let dirs = self.values("-L").filter_map(|value| value.strip_prefix("dependency="));
        let units = dirs.map(|dir| Unit::new(dir.as_ref(), stem));
        // A program can have its library's stem, and its own folder is among those.
        let own = self.unit().file("json");
        let is_other = |unit: &Unit| unit.file("json").is_file() && unit.file("json") != own;
        let units: Vec<_> = units.filter(is_other).collect();
        if units.is_empty() { Err(Unusable::NoDevicePass(stem.to_owned())) } else { Ok(units) }
    }

    /// What Cargo asked for, through the user's `RUSTC_WRAPPER`.
    pub fn host_pass(&self) -> Command {
        wrapped([&self.compiler[..], &self.given].concat())
    }

    /// The arguments that give the same crate as unoptimised bitcode, but for its output folder.
    pub fn device_pass(&self, debug_info: u8) -> Vec<String> {
        let mut words = Vec::new();
        for (flag, value) in &self.arguments {
            if is_kept(flag, value.as_deref()) {
                words.extend([flag].into_iter().chain(value).cloned());
            }
        }
        // Closures are numbered after cfgs are applied, so the passes must see the same ones.
        words.extend(self.has_debug_assertions().then(|| "--cfg=debug_assertions".to_owned()));
        words.extend(POLICY.device_flags.iter().cloned());
        words.extend([format!("-Cdebuginfo={debug_info}"), "--emit=metadata,llvm-bc".to_owned()]);
        words
    }

    fn has_debug_assertions(&self) -> bool {
        let optimised =
            self.has("-O") || self.option("opt-level").is_some_and(|level| level != "0");
        self.switch("debug-assertions").unwrap_or(!optimised)
    }

    /// Whether the host pass does.
    pub fn checks_overflow(&self) -> bool {
        self.switch("overflow-checks").unwrap_or_else(|| self.has_debug_assertions())
    }

    fn switch(&self, name: &str) -> Option<bool> {
        self.option(name).map(|value| !["n", "no", "off", "false"].contains(&value))
    }
}

/// The programs at the start of a command line, and then the arguments, of which Cargo's first is
/// always a flag or a file of them.
fn split_command(command: &[OsString]) -> (&[OsString], &[OsString]) {
    let is_argument = |word: &OsString| matches!(word.as_encoded_bytes(), [b'-' | b'@', ..]);
    command.split_at(1 + command[1..].iter().take_while(|word| !is_argument(word)).count())
}

fn pairs(words: Vec<String>) -> Vec<(String, Option<String>)> {
    let known =
        |flag: &str| POLICY.host_flags.iter().chain(&POLICY.kept_flags).any(|known| known == flag);
    let mut words = words.into_iter();
    let mut pairs = Vec::new();
    while let Some(word) = words.next() {
        let joined =
            if word.starts_with("--") { word.split_once('=') } else { word.split_at_checked(2) };
        let (flag, value) = match joined {
            _ if known(&word) => (&*word, words.next()),
            Some((flag, value)) if known(flag) => (flag, Some(value.to_owned())),
            _ => (&*word, None),
        };
        pairs.push((if flag == "--codegen" { "-C" } else { flag }.to_owned(), value));
    }
    pairs
}

fn split_option(option: &str) -> (String, &str) {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    (name.replace('_', "-"), value)
}

/// Whether the device pass keeps one of the host pass's arguments.
fn is_kept(flag: &str, value: Option<&str>) -> bool {
    match value {
        None => !POLICY.host_switches.iter().any(|it| it == flag),
        Some(option) if flag == "-C" => {
            let name = split_option(option).0;
            let mut own = POLICY.device_flags.iter().filter_map(|flag| flag.strip_prefix("-C"));
            !POLICY.host_codegen_options.contains(&name)
                && !own.any(|it| split_option(it).0 == name)
        }
        Some(_) => !POLICY.host_flags.iter().any(|it| it == flag),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<Invocation> {
        Invocation::of(
            &["rustc".into()],
            &[],
            line.split(' ').map(String::from).collect(),
            "a".to_owned(),
        )
    }

    fn device_pass(flags: &str) -> String {
        let rustc = parse(&format!("--crate-name a --target t --out-dir /d {flags}")).unwrap();
        rustc.device_pass(2).join(" ")
    }

    #[test]
    fn only_crates_of_the_program_are_taken() {
        assert!(parse("--crate-name a --target=t --out-dir /d").is_some());
        for line in
            ["-vV", "--crate-name a --out-dir /d", "--crate-name probe --target t --out-dir /d"]
        {
            assert!(parse(line).is_none(), "{line}");
        }
    }

    #[test]
    fn outputs_with_no_hash_in_their_names_are_told_apart() {
        let program = |flags| {
            parse(&format!("--crate-name a --crate-type bin --target t --out-dir /d {flags}"))
                .unwrap()
        };
        let (old, new) = (program("-C metadata=1 -C extra-filename=-2"), program("-C metadata=1"));
        assert_eq!([old.unique_name(), new.unique_name()], ["a-2", "a-1"]);
        assert_eq!(new.linked_outputs(), [Path::new("/d/a")]);
        assert_eq!(
            [new.unit().dep_info(), new.unit().file("json")],
            ["/d/a.d", "/d/cukiln/liba.json"].map(Path::new)
        );
    }

    #[test]
    fn a_program_is_not_taken_for_its_library() {
        let root = tempfile::tempdir().unwrap();
        let [library, program] = ["lib", "bin"].map(|name| root.path().join(name));
        for dir in [&library, &program] {
            files::create_dir(dir.join("cukiln")).unwrap();
            files::write_atomic(dir.join("cukiln/liba.json"), b"").unwrap();
        }
        let (lib, bin) = (library.display(), program.display());
        let line = format!(
            "--crate-name a --target t --out-dir {bin} -L dependency={bin} -L dependency={lib}"
        );
        let units = parse(&line).unwrap().units_of("liba").unwrap();
        assert_eq!(Vec::from_iter(units.into_iter().map(|it| it.dir)), [library.join("cukiln")]);
    }

    #[test]
    fn wrappers_are_told_from_arguments() {
        for line in
            ["sccache clippy-driver rustc --crate-name a", "sccache clippy-driver rustc @file"]
        {
            let words: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(split_command(&words).0, &words[..3]);
        }
    }

    #[test]
    fn overflow_checks_follow_the_shared_cases() {
        for (host, checks) in crate::policy::cases::<(String, String)>("OVERFLOW_CHECKS") {
            let rustc = parse(&format!("--crate-name a --target t --out-dir /d {host}")).unwrap();
            assert_eq!(rustc.checks_overflow(), checks == "on", "{host}");
        }
    }

    #[test]
    fn the_device_pass_follows_the_shared_cases() {
        for (host, kept) in crate::policy::cases::<(String, String)>("DEVICE_PASSES") {
            let own = POLICY.device_flags.join(" ");
            let expected = format!(
                "--crate-name a --target t {kept} {own} -Cdebuginfo=2 --emit=metadata,llvm-bc"
            );
            assert_eq!(device_pass(&host), expected.replace("  ", " "));
        }
    }
}
