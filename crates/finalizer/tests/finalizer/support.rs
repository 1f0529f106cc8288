use std::fs;
use std::path::PathBuf;

use cukiln_finalizer::{Error, Finalized, Link, Tool, Toolkit, finalize};
use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::inventory::InventoryError;
use cukiln_formats::sidecar::Options;
use cukiln_io::{modules, sidecars};
use tempfile::TempDir;

pub const HOPPER: ComputeCapability = ComputeCapability::from_number(90);
pub const BLACKWELL: ComputeCapability = ComputeCapability::from_number(120);

pub fn release(version: &str) -> Toolkit {
    Toolkit::from_root(cukiln_toolkit::for_test(version))
}

pub fn toolkit() -> Toolkit {
    release(&cukiln_toolkit::Cuda::pinned().default)
}

pub fn only(toolkit: &Toolkit, tools: &[Tool]) -> Toolkit {
    Toolkit::from_paths(tools.iter().map(|&tool| (tool, toolkit.locate(tool).unwrap())))
}

pub fn without_ptxas(toolkit: &Toolkit) -> Toolkit {
    only(toolkit, &[Tool::NvJitLink, Tool::Nvvm, Tool::Libdevice, Tool::Nvrtc])
}

/// CUDA 12 writes another ELF ABI, and another `e_version`.
pub fn toolkits() -> [Toolkit; 2] {
    [release("12.9"), toolkit()]
}

pub fn arch(name: &str) -> Arch {
    name.parse().unwrap()
}

pub fn ptx(body: &str) -> String {
    format!(".version 8.1\n.target sm_80\n.address_size 64\n{body}\n")
}

/// The kernel `fill` in NVVM IR. Unless it is rooted, a link drops it and reports success.
pub fn fill_ir(rooted: bool) -> String {
    let root = "@llvm.used = appending global [1 x i8*] \
        [i8* bitcast (void (float*)* @fill to i8*)], section \"llvm.metadata\"";
    format!(
        r#"target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
{}
declare float @__nv_expf(float)
define void @fill(float* %out) {{
  %x = load float, float* %out
  %y = call float @__nv_expf(float %x)
  store float %y, float* %out
  ret void
}}
!nvvm.annotations = !{{!0}}
!nvvmir.version = !{{!1}}
!0 = !{{void (float*)* @fill, !"kernel", i32 1}}
!1 = !{{i32 2, i32 0}}
"#,
        if rooted { root } else { "" }
    )
}

/// A scratch folder of inputs.
pub struct Files(pub TempDir);

impl Files {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("cukiln test ").unwrap())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A module with the sidecars that a compiler gives it.
    pub fn emit(
        &self,
        name: &str,
        content: impl AsRef<[u8]>,
        target: &str,
        kernels: &[&str],
    ) -> PathBuf {
        let path = self.write(name, content);
        sidecars::write(&path, arch(target), Options::new(), kernels.iter().copied()).unwrap();
        path
    }
}

pub fn job(target: &str, paths: &[&PathBuf]) -> Link {
    Link::new(arch(target), paths.iter().map(|path| modules::read(path).unwrap()).collect())
}

pub fn link(toolkit: &Toolkit, target: &str, paths: &[&PathBuf]) -> Result<Finalized, Error> {
    finalize(toolkit, None, &job(target, paths))
}

/// The missing and the present kernels of a link that must have lost some.
#[track_caller]
pub fn lost(result: Result<Finalized, Error>) -> (String, String) {
    match result.map(|finalized| finalized.image) {
        Err(Error::Inventory(InventoryError::MissingKernels { missing, present, .. })) => {
            (missing.join(" "), present.join(" "))
        }
        other => panic!("expected missing kernels, got {other:?}"),
    }
}

#[track_caller]
pub fn assert_fails(result: Result<Finalized, Error>, words: &str) {
    let error = result.map(|finalized| finalized.image).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}
