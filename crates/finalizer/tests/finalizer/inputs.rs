//! Each kind of input, alone and together.

use std::path::PathBuf;

use cukiln_finalizer::{Link, finalize};
use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::sidecar::{self, DebugInfo, Options};

use crate::support::*;

/// What codegen writes for a kernel that calls `extern "C" fn scale(f32) -> f32`.
const CALLER: &str = r#"
.extern .func (.param .b32 func_retval0) scale(.param .b32 scale_param_0);
.global .align 1 .b8 $str[2] = {65, 0};
.visible .entry caller(.param .u64 out) {
    .reg .b64 %p;
    .reg .b32 %x;
    .loc 1 3 0
    ld.param.u64 %p, [out];
    ld.global.u8 %x, [$str];
    {
        .param .b32 argument;
        .param .b32 result;
        st.param.b32 [argument], %x;
        call.uni (result), scale, (argument);
        ld.param.b32 %x, [result];
    }
    st.b32 [%p], %x;
    ret;
}
.file 1 "src/main.rs""#;

const CALLEE: &str = r#"
#include "near.h"
#include <lib/far.h>
extern "C" __device__ float scale(float x) { printf("%f", x); return twice(x) + OFFSET; }
extern "C" __global__ void native(float* p, char c) { *p = scale(c); }"#;

fn with_headers(files: &Files, link: Link) -> Link {
    let twice = "#pragma once\n__device__ inline float twice(float x) { return 2 * x; }\n";
    let headers =
        vec![files.write("near.h", twice), files.write("include/lib/far.h", "#define OFFSET 1\n")];
    Link { headers, include_dirs: vec![files.0.path().join("include")], ..link }
}

#[test]
fn ptx_cuda_and_ir_link_together() {
    let files = Files::new();
    let inputs = [
        &files.write("caller.ptx", ptx(CALLER)),
        &files.write("callee.cu", CALLEE),
        &files.write("fill.ll", fill_ir(true)),
    ];
    for toolkit in &toolkits() {
        for (output, line_info) in
            [("sm_86", false), ("sm_86", true), ("compute_86", false), ("compute_86", true)]
        {
            let link = Link { options: sidecar::options(true, line_info), ..job(output, &inputs) };
            let finalized = finalize(toolkit, None, &with_headers(&files, link)).unwrap();
            assert_eq!(finalized.warnings, [""; 0]);
            let image = finalized.image;
            assert_eq!(image.entries, ["caller", "fill", "native"]);
            assert_eq!((&*image.parameters["native"], image.line_info), (&[8, 1][..], line_info));
            assert_eq!(
                image.provenance.tools.keys().collect::<Vec<_>>(),
                ["NVRTC", "libNVVM", "libdevice", "nvJitLink"]
            );
        }
    }
}

#[test]
fn an_unresolved_or_mismatched_call_fails_for_both_outputs() {
    let files = Files::new();
    let caller = files.write("caller.ptx", ptx(CALLER));
    let double =
        files.write("double.cu", "extern \"C\" __device__ double scale(double x) { return x; }");
    for output in ["sm_80", "compute_80"] {
        assert_fails(link(&toolkit(), output, &[&caller]), "Undefined reference to 'scale' in");
        assert_fails(link(&toolkit(), output, &[&caller]), "caller.ptx");
        assert_fails(link(&toolkit(), output, &[&caller, &double]), "does not match formal");
    }
}

#[test]
fn a_symbol_may_be_defined_twice_only_if_it_is_weak() {
    let files = Files::new();
    let twice = |source: &str| ["a.cu", "b.cu"].map(|name| files.write(name, source));
    let ir = files.emit("fill.ll", fill_ir(true), "sm_80", &["fill"]);
    for output in ["sm_80", "compute_80"] {
        let [a, b] = &twice("extern \"C\" __global__ void fill() {}");
        assert_fails(link(&toolkit(), output, &[a, b]), "the kernel fill is defined in both");
        assert_fails(link(&toolkit(), output, &[a, &ir]), "the kernel fill is defined in both");
        for source in ["__device__ int twin() { return 1; }", "__device__ int twin;"] {
            let [a, b] = &twice(source);
            assert_fails(link(&toolkit(), output, &[a, b]), "twin");
        }
        let [a, b] = &twice(
            "static __device__ int own;
            template <class T> __device__ T shared_by_all;
            template <class T> __device__ __noinline__ T f(T x) { return x + own++ + shared_by_all<T>++; }
            template <class T> __global__ void k(T* p) { *p = f(*p); printf(\"k\"); }
            template __global__ void k<int>(int*);",
        );
        assert_eq!(link(&toolkit(), output, &[a, b]).unwrap().image.entries, ["_Z1kIiEvPT_"]);
    }
}

#[test]
fn errors_in_sources_name_the_file() {
    let files = Files::new();
    assert_fails(
        link(&toolkit(), "sm_80", &[&files.write("bad.cu", "\n#include \"no.h\"")]),
        "bad.cu(2)",
    );
    assert_fails(link(&toolkit(), "sm_80", &[&files.write("bad.ll", "nonsense")]), "bad.ll");
    assert_fails(
        link(&toolkit(), "sm_80", &[&files.write("bad.ltoir", "nonsense")]),
        "nvJitLink failed",
    );
    assert_fails(
        link(&toolkit(), "sm_80", &[&files.write("wide.cu", b"i\0n\0")]),
        "wide.cu has a NUL",
    );
}

#[test]
fn an_input_for_another_arch_is_refused() {
    let files = Files::new();
    let source = files.write("k.ptx", ptx(".visible .entry k() { ret; }"));
    assert_fails(
        link(&toolkit(), "sm_75", &[&source]),
        "k.ptx: the image is for compute_80, not for sm_75",
    );
    let cubin = files.write("done.cubin", link(&toolkit(), "sm_90", &[&source]).unwrap().bytes);
    assert_fails(link(&toolkit(), "sm_80", &[&cubin]), "the image is for sm_90, not for sm_80");
    assert_fails(link(&toolkit(), "sm_90a", &[&cubin]), "the image is for sm_90, not for sm_90a");
    assert_fails(link(&toolkit(), "compute_90", &[&cubin]), "cannot become PTX");
    let other = files.write("other.ptx", ptx(""));
    assert_fails(link(&toolkit(), "sm_90", &[&cubin, &other]), "done.cubin is already linked");
}

#[test]
fn the_cubin_obeys_the_fma_switch() {
    let files = Files::new();
    let kernel = |rounding| {
        ptx(&format!(
            ".visible .entry k(.param .u64 p) {{ .reg .b64 %p; .reg .f32 %f<4>; ld.param.u64 %p, [p];
            ld.global.v4.f32 {{%f0, %f1, %f2, %f3}}, [%p]; mul{rounding}.f32 %f0, %f0, %f1;
            add{rounding}.f32 %f0, %f0, %f2; st.global.f32 [%p], %f0; ret; }}"
        ))
    };
    let code = |path: &PathBuf, fma| {
        let link = Link { options: sidecar::options(fma, false), ..job("sm_80", &[path]) };
        let cubin = finalize(&toolkit(), None, &link).unwrap().bytes;
        cubin[Inventory::read(ImageKind::Cubin, &cubin).unwrap().entries["k"].code.clone()].to_vec()
    };
    // An explicit rounding mode forbids fusing, so it shows what the switch must give.
    let unfused = code(&files.write("exact.ptx", kernel(".rn")), true);
    let plain = files.write("plain.ptx", kernel(""));
    assert_ne!(code(&plain, true), unfused);
    assert_eq!(code(&plain, false), unfused);
    files.write("plain.options", "cuda-oxide-compile-options-v1\nfma-contraction=off\n");
    assert_eq!(code(&plain, true), unfused);

    let cuda = files
        .write("k.cu", "extern \"C\" __global__ void k(float* p) { *p = p[0] * p[1] + p[2]; }");
    for fma in [true, false] {
        let link = Link { options: sidecar::options(fma, false), ..job("compute_80", &[&cuda]) };
        let text = String::from_utf8(finalize(&toolkit(), None, &link).unwrap().bytes).unwrap();
        assert_eq!(text.contains("fma.rn"), fma);
    }
}

#[test]
fn full_debug_info_reaches_each_tool() {
    let files = Files::new();
    let options = Options::new().with_debug_policy(DebugInfo::Full);
    let link = Link { options, ..job("sm_80", &[&files.write("fill.ll", fill_ir(true))]) };
    let options = finalize(&toolkit(), None, &link).unwrap().image.provenance.options;
    assert_eq!(options["libNVVM"], "-arch=compute_80 -gen-lto -fma=1 -g -opt=0");
    assert_eq!(options["nvJitLink"], "-arch=sm_80 -lto -fma=1 -g");
}

#[test]
fn the_image_does_not_depend_on_where_its_inputs_lie() {
    let images = ["a", "longer/b"].map(|stem| {
        let files = Files::new();
        let kernel = files.write(
            &format!("{stem}.ptx"),
            ptx(".entry k() { .loc 1 2 0\nret; }\n.file 1 \"k.rs\""),
        );
        let ir = files.write(&format!("{stem}.ll"), fill_ir(true));
        let link = Link { options: sidecar::options(true, true), ..job("sm_90", &[&kernel, &ir]) };
        finalize(&toolkit(), None, &link).unwrap().image
    });
    assert_eq!(images[0], images[1]);
}

#[test]
fn line_tables_of_cuda_hold_no_working_directory() {
    let files = Files::new();
    let mut link =
        job("compute_80", &[&files.write("k.cu", "extern \"C\" __global__ void k() {}")]);
    (link.modules[0].path, link.options) = ("kernels/k.cu".into(), sidecar::options(true, true));
    let text = String::from_utf8(finalize(&toolkit(), None, &link).unwrap().bytes).unwrap();
    assert!(text.contains("1 \"kernels/k.cu\""), "{text}");
}

#[test]
fn line_tables_hold_no_time_of_the_source_file() {
    let files = Files::new();
    let source = files.write("k.cu", "extern \"C\" __global__ void k() {}");
    let mut link = job("sm_80", &[&source]);
    link.options = sidecar::options(true, true);
    let before = finalize(&toolkit(), None, &link).unwrap().bytes;
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
    std::fs::File::open(&source).unwrap().set_modified(time).unwrap();
    assert!(before == finalize(&toolkit(), None, &link).unwrap().bytes);
}
