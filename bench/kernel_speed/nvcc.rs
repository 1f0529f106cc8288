//! Builds peers with the `nvcc` on the `PATH`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// Compiles `text` for this machine's GPU, and returns the path of a cubin in `folder`.
pub fn build(folder: &Path, text: &str) -> Result<PathBuf> {
    let [source, cubin] = ["kernels.cu", "kernels.cubin"].map(|name| folder.join(name));
    std::fs::write(&source, text)?;
    let built = Command::new("nvcc")
        .args(["-O3", "-arch=native", "-cubin", "-o"])
        .arg(&cubin)
        .arg(source)
        .status();
    if !built.map_err(|error| format!("cannot run nvcc: {error}"))?.success() {
        return Err("nvcc failed".into());
    }
    Ok(cubin)
}
