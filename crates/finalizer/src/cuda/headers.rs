//! Where `#include` finds CUDA's headers and the standard ones.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// Where CUDA's headers may lie: so many levels above NVRTC's file, then in this folder. These are
/// the layouts of NVIDIA's installer and wheels for 13, of conda, of the wheels for 12, and of Debian.
const FOLDERS: &[(usize, &str)] = &[
    (2, "include"),
    (2, "include/cccl"),
    (2, "targets/x86_64-linux/include"),
    (2, "targets/x86_64-linux/include/cccl"),
    (3, "cuda_runtime/include"),
    (3, "cuda_nvcc/include"),
    (3, "cuda_cccl/include"),
    (3, "include"),
];

/// A file of each of the runtime's, the compiler's and CCCL's headers.
const MARKERS: [&str; 3] = ["cuda_runtime.h", "crt/mma.h", "cuda/std/version"];

/// NVRTC has no C library, and NVIDIA ships none. These stand in for the parts that device code can
/// use: the C name, the C++ name and the text.
const C_HEADERS: &[(&str, &str, &str)] = &[
    ("assert.h", "cassert", ""),
    ("float.h", "cfloat", include_str!("include/float.h")),
    ("limits.h", "climits", "#include <cuda/std/climits>"),
    ("math.h", "cmath", include_str!("include/math.h")),
    ("stdbool.h", "cstdbool", ""),
    ("stddef.h", "cstddef", include_str!("include/stddef.h")),
    ("stdint.h", "cstdint", include_str!("include/stdint.h")),
    ("stdio.h", "cstdio", "namespace std { using ::printf; using ::size_t; }"),
    ("stdlib.h", "cstdlib", include_str!("include/stdlib.h")),
    ("string.h", "cstring", "namespace std { using ::memcpy; using ::memset; using ::size_t; }"),
];

/// The C++ headers for which CCCL's of the same name stand in.
const CPP_HEADERS: &[&str] = &["array", "limits", "tuple", "type_traits", "utility"];

/// The header folders of the toolkit that holds `nvrtc`, so that both are of one release.
///
/// Links are not followed: in a sandbox they lead to files that the build did not declare.
pub fn of_toolkit(nvrtc: &Path) -> Vec<PathBuf> {
    let current = std::env::current_dir().unwrap_or_default();
    let nvrtc = current.join(nvrtc);
    let dirs = FOLDERS.iter().filter_map(|&(up, dir)| Some(nvrtc.ancestors().nth(up)?.join(dir)));
    let dirs: Vec<_> = dirs.collect();
    let homes = MARKERS.iter().filter_map(|file| dirs.iter().find(|dir| dir.join(file).is_file()));
    // A relative path keeps the working directory out of `__FILE__`.
    let homes = homes.map(|dir| dir.strip_prefix(&current).unwrap_or(dir).to_owned());
    let mut homes: Vec<_> = homes.collect();
    homes.dedup();
    homes
}

/// A folder of the standard headers. NVRTC also takes headers from memory, but would prefer those
/// to any of the user's with the same name.
pub fn standard() -> io::Result<TempDir> {
    let of_c = C_HEADERS.iter().flat_map(|&(c, cpp, text)| {
        let guard = format!("__CUKILN_{cpp}");
        [c, cpp].map(|name| (name, format!("#ifndef {guard}\n#define {guard}\n{text}\n#endif\n")))
    });
    let of_cpp = CPP_HEADERS.iter().map(|&name| {
        let alias = "namespace std { using namespace ::cuda::std; }";
        (name, format!("#include <cuda/std/{name}>\n{alias}\n"))
    });
    let dir = TempDir::new()?;
    for (name, text) in of_c.chain(of_cpp) {
        std::fs::write(dir.path().join(name), text)?;
    }
    Ok(dir)
}

/// What to say where a header is not found.
pub fn help(nvrtc: &Path, cuda_dirs: &[PathBuf]) -> String {
    if cuda_dirs.is_empty() {
        return format!(
            "help: the toolkit of {} has no headers; `cukiln fetch` downloads one that has",
            nvrtc.display()
        );
    }
    let names = C_HEADERS.iter().map(|(_, cpp, _)| cpp).chain(CPP_HEADERS);
    format!(
        "help: device code has CUDA's headers, and of the standard ones {}, with their C forms. \
         Put the host's under `#ifndef __CUDACC_RTC__`, and your own in an include folder",
        cukiln_plumbing::report::list(names)
    )
}
