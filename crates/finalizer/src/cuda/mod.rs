//! Compiles CUDA C++ to PTX, with the headers and macros that nvcc would give it.

mod headers;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use cukiln_formats::manifest::ImageKind;
use cukiln_formats::module::{Language, Module};
use cukiln_io::files::FileError;

use crate::plan::debug_option;
use crate::{Error, Link, Tool, Toolkit, nvidia};

const HOST_CODE: &str = "help: NVRTC compiles only device code. Put host code and its headers \
    under `#ifndef __CUDACC_RTC__`, or give the file that `nvcc -fatbin` makes of it";

/// NVRTC's options, apart from the include paths.
pub fn options(link: &Link) -> Result<Vec<String>, Error> {
    let options = link.combined_options();
    let mut list = vec![
        format!("-arch={}", link.arch.to_virtual()),
        // Keeps the device functions that only another module calls.
        "-rdc=true".to_owned(),
        // Takes the `constexpr` and `inline` helpers with no `__device__`, and the prototypes of cuda.h.
        "-default-device".to_owned(),
        format!("-fmad={}", options.fma_contraction_enabled()),
    ];
    list.extend(debug_option(link.options_of_cpp(), "-G"));
    list.extend(defines(&link.defines)?);
    Ok(list)
}

/// The `-D` options, sorted by name. Of two values for one macro NVRTC would take one in silence.
fn defines(defines: &[String]) -> Result<Vec<String>, Error> {
    let mut by_name = BTreeMap::new();
    for define in defines {
        let (head, value) = define.split_once('=').unwrap_or((define, "1"));
        let name = head.split('(').next().unwrap_or(head).trim();
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name || define.trim().contains(['\n', '\r']) {
            return Err(Error::Define(define.clone()));
        }
        let define = format!("{}={}", head.trim(), value.trim());
        if let Some(other) = by_name.insert(name, define.clone()).filter(|it| *it != define) {
            return Err(Error::Redefined(other, define));
        }
    }
    Ok(by_name.into_values().map(|define| format!("-D{define}")).collect())
}

/// The PTX module of a C++ one.
pub fn compile(toolkit: &Toolkit, link: &Link, module: &Module) -> Result<Module, Error> {
    let options = options(link)?.into_iter().map(OsString::from);
    let nvrtc = toolkit.locate(Tool::Nvrtc)?;
    let cuda_dirs = headers::of_toolkit(&nvrtc);
    let standard =
        headers::standard().map_err(|error| FileError::Write(std::env::temp_dir(), error))?;
    let system_dirs = [&[standard.path().to_owned()], &cuda_dirs[..]].concat();
    let includes = link.include_dirs.iter().chain(&system_dirs);
    let includes = includes.map(|dir| OsString::from_iter(["-I".as_ref(), dir.as_os_str()]));
    let options: Vec<_> = options.chain(includes).collect();
    let ptx = nvidia::compile_cuda(&nvrtc, module, &options);
    let ptx = ptx.map_err(|error| {
        if error.says("not allowed in JIT mode") || error.says("identifier \"cuda") {
            error.with_note(HOST_CODE)
        } else if error.says("open source file") {
            error.with_note(&headers::help(&nvrtc, &cuda_dirs))
        } else {
            error
        }
    })?;
    let (language, bytes) =
        (Language::Compiled(ImageKind::Ptx), relative_files(&ptx, &system_dirs));
    Ok(Module { language, bytes, path: module.path.clone(), sidecars: module.sidecars.clone() })
}

/// Removes a folder of system headers or the working directory from each `.file` path, so that the PTX is
/// the same wherever it is built.
fn relative_files(ptx: &[u8], system_dirs: &[PathBuf]) -> Vec<u8> {
    let current = std::env::current_dir().unwrap_or_default();
    let dirs = system_dirs.iter().map(|dir| current.join(dir)).chain([current.clone()]);
    let prefixes: Vec<_> = dirs.map(|dir| dir.join("")).collect();
    let mut out = Vec::with_capacity(ptx.len());
    for line in ptx.split_inclusive(|byte| *byte == b'\n') {
        let is_file = line.trim_ascii_start().starts_with(b".file");
        let quote = is_file.then(|| line.iter().position(|byte| *byte == b'"')).flatten();
        let (head, path) = line.split_at(quote.map_or(line.len(), |quote| quote + 1));
        let relative = prefixes.iter().find_map(|it| path.strip_prefix(it.as_os_str().as_bytes()));
        out.extend(head);
        out.extend(relative.unwrap_or(path));
    }
    out
}
