//! Shards of text IR.

use std::path::Path;

use cukiln_formats::stage::{Kernel, ShardKernels, VERSION};
use cukiln_io::files;

pub const CODEGEN: &str = env!("CARGO_BIN_EXE_cukiln-codegen");

/// Writes a shard whose one kernel has this body, and returns the arguments that lower it.
pub fn lowering(dir: &Path, name: &str, body: &str) -> Vec<String> {
    lowering_with(dir, name, body, "")
}

/// The same, with further definitions.
pub fn lowering_with(dir: &Path, name: &str, body: &str, globals: &str) -> Vec<String> {
    let path = |extension| dir.join(name).with_extension(extension).display().to_string();
    let kernel = Kernel {
        entry: "entry".to_owned(),
        name: "app::kernels::blur".to_owned(),
        arguments: Vec::new(),
        needs_cc: None,
        launch_bounds: None,
        launch_dims: 3,
        launch: Default::default(),
        cliffs: Default::default(),
    };
    let list = ShardKernels {
        version: VERSION,
        line_info: false,
        debug: false,
        llvm_digest: String::new(),
        kernels: vec![kernel],
        places: None,
    };
    files::write_json(path("json"), &list).unwrap();
    let ir = format!("{globals}\ndefine void @cukiln.body.entry(ptr %p) {{\n{body}\nret void\n}}");
    std::fs::write(path("ll"), ir).unwrap();
    // No kernel here links it.
    std::fs::write(path("libdevice"), "").unwrap();
    let llvm = cukiln_toolkit::Rust::from_env().unwrap().llvm;
    vec![
        "lower".to_owned(),
        "--arch=compute_75".to_owned(),
        format!("--llvm={}", llvm.display()),
        format!("--libdevice={}", path("libdevice")),
        format!("--shard={}", path("ll")),
        format!("--shard-kernels={}", path("json")),
        format!("--ptx={}", path("ptx")),
        format!("--lowered={}", path("lowered")),
    ]
}
