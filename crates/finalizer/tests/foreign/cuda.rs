//! C++ that was written for nvcc.

use cukiln_finalizer::{Link, Tool, Toolkit, finalize, load};
use cukiln_formats::sidecar;
use cukiln_toolkit::Cuda;

use crate::support::*;

const FOR_NVCC: &str = r#"
#include <assert.h>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <math.h>
#include <stdbool.h>
#include "stdint.h"
#include <type_traits>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <mma.h>
struct Pair { uint8_t a; std::uint64_t b; };
static_assert(sizeof(Pair) == 16 && std::is_same_v<int32_t, int> && UINT16_MAX == 65535);
static_assert(INT_MAX == std::numeric_limits<int>::max() && INFINITY > FLT_MAX && NAN != NAN);
static_assert(FLT_MAX == std::numeric_limits<float>::max() && HUGE_VAL > DBL_MAX);
static_assert(DBL_EPSILON == std::numeric_limits<double>::epsilon());
constexpr int shifted(int x) { return x + 1000; }
extern "C" __global__ void k(uint32_t* p, __half* h, float* f) {
    p[0] = shifted(offsetof(Pair, b));
    *h = __hadd(*h, *h);
    f[0] = std::sqrt(f[0]);
    f[1] = -INFINITY;
    f[2] = M_PI;
}"#;

fn text(toolkit: &Toolkit, link: &Link) -> String {
    String::from_utf8(finalize(toolkit, None, link).unwrap().bytes).unwrap()
}

#[test]
fn each_toolkit_finds_its_headers_and_the_standard_ones() {
    let files = Files::new();
    let source = files.write("k.cu", FOR_NVCC);
    for version in Cuda::pinned().toolkits.keys() {
        // As the command line names them: by file, with no folder of headers.
        let toolkit = only(&release(version), &[Tool::Nvrtc, Tool::Ptxas]);
        let ptx = text(&toolkit, &job("compute_80", &[&source]));
        // The offset, and the bits of minus infinity and of pi.
        for expected in ["1008", "add.f16", "sqrt.rn.f32", "-8388608", "1078530011"] {
            assert!(ptx.contains(expected), "{version} lacks {expected}:\n{ptx}");
        }
    }
}

#[test]
fn headers_are_found_at_load() {
    let files = Files::new();
    let source = "\u{feff}#include <stdint.h> \r\n#include <cuda_fp16.h>\r\n\
                  extern \"C\" __global__ void put(uint16_t x, __half2 y) {}";
    let linked = load::files(&toolkit(), None, &[files.write("k.cu", source)], HOPPER).unwrap();
    assert_eq!(linked.image.parameters["put"], [2, 4]);
}

#[test]
fn line_tables_do_not_say_where_the_toolkit_lies() {
    let files = Files::new();
    let source = "#include <cuda_fp8.h>
        extern \"C\" __global__ void k(__nv_fp8_e4m3* p, double x) { *p = __nv_fp8_e4m3(x); }";
    let mut link = job("compute_80", &[&files.write("k.cu", source)]);
    (link.modules[0].path, link.options) = ("k.cu".into(), sidecar::options(true, true));
    let ptx = text(&toolkit(), &link);
    assert!(ptx.contains(" \"cuda_fp8.hpp\"") && !ptx.contains("\"/"), "{ptx}");
}

#[test]
fn the_users_own_standard_header_comes_first() {
    let source = "#include \"stdint.h\"\nextern \"C\" __global__ void k(uint32_t x) {}";
    for header in ["stdint.h", "include/stdint.h"] {
        let files = Files::new();
        files.write(header, "typedef char uint32_t;");
        let include_dirs = vec![files.0.path().join("include")];
        let link = Link { include_dirs, ..job("sm_80", &[&files.write("k.cu", source)]) };
        assert_eq!(finalize(&toolkit(), None, &link).unwrap().image.parameters["k"], [1]);
    }
}

#[test]
fn a_header_in_a_subfolder_neither_hides_a_standard_one_nor_is_hidden() {
    let files = Files::new();
    let own = files.write("util/stdint.h", "typedef short own_t;");
    files.write("util/all.h", "#include \"stdint.h\"");
    let source = "#include <stdint.h>\n#include <math.h>\n#include \"util/all.h\"
        static __device__ float last;
        extern \"C\" __global__ void k(uint32_t x, own_t y) { last = std::sqrt(last + x); }";
    let source = files.write("k.cu", source);
    for headers in [vec![], vec![own]] {
        let options = cukiln_formats::sidecar::options(true, true);
        let link = Link { headers, options, ..job("compute_80", &[&source]) };
        let [first, second] = [(); 2].map(|()| finalize(&toolkit(), None, &link).unwrap());
        assert_eq!(first.image.parameters["k"], [4, 2]);
        assert!(first.bytes == second.bytes, "the image tells where the standard headers lay");
    }
}

#[test]
fn defines_reach_the_source_and_the_provenance() {
    let files = Files::new();
    let source = "struct S { char c[TWICE(N) + ON]; }; extern \"C\" __global__ void k(S s) {}";
    let source = files.write("k.cu", source);
    let link = |defines: &[&str]| {
        let defines = defines.iter().map(|it| (*it).to_owned()).collect();
        finalize(&toolkit(), None, &Link { defines, ..job("sm_80", &[&source]) })
    };
    let image = link(&["ON", " N = 3 + 2\r", "TWICE(x)=2*(x)", "ON=1"]).unwrap().image;
    assert_eq!(image.parameters["k"], [11]);
    assert!(image.provenance.options["NVRTC"].ends_with("-DN=3 + 2 -DON=1 -DTWICE(x)=2*(x)"));
    assert_fails(link(&["N=1", "N=2"]), "defined in two ways: N=1 and N=2");
    for bad in ["", "=1", "1N", "-DN", "A B", "N=1\n2"] {
        assert_fails(link(&[bad]), "expected NAME or NAME=VALUE");
    }
}

#[test]
fn what_nvrtc_cannot_take_says_what_to_do() {
    let files = Files::new();
    let compile = |toolkit: &Toolkit, text| link(toolkit, "sm_80", &[&files.write("k.cu", text)]);
    for host in ["__host__ void run() {}", "void run(void* p) { cudaFreeAsync(p, 0); }"] {
        assert_fails(compile(&toolkit(), host), "NVRTC compiles only device code");
    }
    assert_fails(compile(&toolkit(), "#include <vector>"), "of the standard ones cassert, ");

    let nvrtc = toolkit().locate(Tool::Nvrtc).unwrap();
    let bare = files.0.path().join("bare/cuda/lib");
    std::fs::create_dir_all(bare.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(nvrtc.parent().unwrap(), &bare).unwrap();
    let bare = Toolkit::from_root(bare.parent().unwrap());
    assert_fails(compile(&bare, "#include <stdint.h>"), "has no headers; `cukiln fetch`");
}

#[test]
fn a_hosts_launcher_is_left_out_of_the_image() {
    let files = Files::new();
    let source = "__device__ __noinline__ int seven() { return 7; }
        __device__ int (*volatile pointer)() = seven;
        template <class T> __global__ void k(T* p) { *p = pointer(); }
        extern \"C\" void launch(int* p) { k<<<1, 1>>>(p); }";
    let source = files.write("k.cu", source);
    assert_eq!(link(&toolkit(), "sm_80", &[&source]).unwrap().image.entries, ["_Z1kIiEvPT_"]);
    // With ptxas alone, as the driver assembles it: an undefined symbol would fail this.
    let ptx = files.write("k.ptx", text(&toolkit(), &job("compute_80", &[&source])));
    let whole = link(&only(&toolkit(), &[Tool::Ptxas]), "sm_80", &[&ptx]);
    assert_eq!(whole.unwrap().image.entries, ["_Z1kIiEvPT_"]);

    let nested = "__global__ void child() {} __global__ void parent() { child<<<1, 1>>>(); }";
    for output in ["sm_80", "compute_80"] {
        assert_fails(link(&toolkit(), output, &[&files.write("k.cu", nested)]), "libcudadevrt");
    }
}

#[test]
fn lines_may_end_in_carriage_returns() {
    let files = Files::new();
    let cuda = "#include <stdint.h>\nextern \"C\" __global__ void k(uint8_t x) {}".to_owned();
    for (name, text) in [("k.cu", cuda), ("k.ptx", ptx("// k\n.entry k(.param .u8 x) { ret; }"))] {
        let path = files.write(name, text.replace('\n', "\r"));
        assert_eq!(link(&toolkit(), "sm_80", &[&path]).unwrap().image.parameters["k"], [1]);
    }
}
