//! A package's CUDA C++, PTX and IR.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cukiln_finalizer::Link;
use cukiln_formats::text::strip_bom;
use cukiln_io::{files, modules};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::policy::POLICY;

/// What one link takes besides Rust's PTX. The keys are the attributes of `cuda_device_library`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sources {
    srcs: Vec<PathBuf>,
    #[serde(default)]
    includes: Vec<PathBuf>,
    #[serde(default)]
    defines: Vec<String>,
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        self.srcs.is_empty()
    }

    /// The same, with paths that count from `dir` made absolute.
    pub fn within(mut self, dir: &Path) -> Self {
        self.srcs.iter_mut().chain(&mut self.includes).for_each(|path| *path = dir.join(&*path));
        self
    }

    /// Adds what `other` has and this lacks.
    pub fn merge(&mut self, other: Self) {
        fn add<T: PartialEq>(own: &mut Vec<T>, others: Vec<T>) {
            for other in others {
                if !own.contains(&other) {
                    own.push(other);
                }
            }
        }
        add(&mut self.srcs, other.srcs);
        add(&mut self.includes, other.includes);
        add(&mut self.defines, other.defines);
    }

    /// Every file that a link reads: the modules, their sidecars and their headers.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let extensions = &POLICY.sidecar_extensions;
        let beside =
            self.srcs.iter().flat_map(|it| extensions.iter().map(|e| it.with_extension(e)));
        let sidecars = beside.filter(|path| path.is_file());
        Ok(self.srcs.iter().cloned().chain(sidecars).chain(self.headers()?).collect())
    }

    /// The files that `#include` may reach. NVRTC does not tell which it read, so this follows
    /// every such line, whatever `#if` surrounds it.
    fn headers(&self) -> Result<Vec<PathBuf>> {
        let is_cuda = |path: &&PathBuf| path.extension().is_some_and(|it| it == "cu");
        let mut pending: Vec<_> = self.srcs.iter().filter(is_cuda).cloned().collect();
        let (mut seen, mut headers) = (BTreeSet::new(), Vec::new());
        while let Some(file) = pending.pop() {
            let bytes = files::read(&file)?;
            for name in String::from_utf8_lossy(strip_bom(&bytes)).lines().filter_map(included) {
                let dirs = file.parent().into_iter().chain(self.includes.iter().map(|it| &**it));
                for header in dirs.map(|dir| dir.join(name)).filter(|path| path.is_file()) {
                    if seen.insert(header.canonicalize()?) {
                        headers.push(header.clone());
                        pending.push(header);
                    }
                }
            }
        }
        Ok(headers)
    }

    pub fn add_to(&self, link: &mut Link) -> Result {
        for path in shortened(&self.srcs)? {
            link.modules.push(modules::read(path)?);
        }
        link.headers = shortened(&self.headers()?)?;
        link.include_dirs = shortened(&self.includes)?;
        link.defines.clone_from(&self.defines);
        Ok(())
    }

    /// For Nix: copies the files into `dir`, and writes there the finalizer's arguments, a line
    /// each, after the folder to run it in.
    pub fn emit(&self, dir: &Path, flags: &[&str]) -> Result {
        let copy_of = |path: &Path| -> Result<PathBuf> {
            Ok(Path::new("sources").join(path.strip_prefix("/")?))
        };
        for file in self.files()? {
            let copy = dir.join(copy_of(&file)?);
            files::create_dir(copy.parent().unwrap_or(dir))?;
            files::write_atomic(copy, &files::read(file)?)?;
        }
        let current = copy_of(&std::env::current_dir()?)?;
        files::create_dir(dir.join(&current))?;
        // A file outside the working directory is reached by way of the copies' root.
        let up: PathBuf = current.iter().skip(1).map(|_| "..").collect();
        let mut lines = vec![current.display().to_string()];
        lines.extend(flags.iter().map(|&flag| flag.to_owned()));
        lines.extend(self.defines.iter().map(|define| format!("--define={define}")));
        let headers = self.headers()?;
        for (flag, paths) in
            [("--include-dir=", &self.includes), ("--header=", &headers), ("./", &self.srcs)]
        {
            for path in shortened(paths)? {
                let path = path.strip_prefix("/").map_or(path.clone(), |rest| up.join(rest));
                lines.push(format!("{flag}{}", path.display()));
            }
        }
        if let Some(line) = lines.iter().find(|line| line.contains('\n')) {
            return Err(format!("{line:?} holds a line break").into());
        }
        let text = lines.join("\n") + "\n";
        Ok(files::write_atomic(dir.join(&POLICY.link_arguments_file), text.as_bytes())?)
    }
}

/// The paths from the working directory, where they lie under it, so that an image does not depend
/// on where the workspace is.
fn shortened(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let current = std::env::current_dir()?;
    let shorten = |path: &PathBuf| match path.strip_prefix(&current) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
        rest => rest.unwrap_or(path).to_owned(),
    };
    Ok(paths.iter().map(shorten).collect())
}

/// The file that a line of C++ includes.
fn included(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    rest.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_followed_through_folders_and_circles() {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in [
            (
                "src/a.cu",
                "\u{feff}#include \"near.h\"\r\n # include <far.h> // why\r\n#include <math.h>",
            ),
            ("src/a.kernels", "a"),
            ("src/near.h", "#include \"../src/near.h\"\n// #include \"unused.h\""),
            ("src/unused.h", ""),
            ("include/far.h", "#include \"near.h\""),
        ] {
            files::create_dir(dir.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(dir.path().join(name), text).unwrap();
        }
        let sources: Sources =
            toml::from_str("srcs = ['src/a.cu']\nincludes = ['include']").unwrap();
        let found = sources.within(dir.path()).files().unwrap();
        let expected = ["src/a.cu", "src/a.kernels", "src/near.h", "include/far.h"];
        assert_eq!(found, expected.map(|name| dir.path().join(name)));
    }
}
