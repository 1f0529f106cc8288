//! PTX from the default toolkit loads on the driver of CUDA 13.0, for which 13.0's ptxas stands in.

use cukiln_finalizer::{Finalized, Link, Tool, finalize, load};
use cukiln_formats::sidecar;

use crate::support::*;

#[track_caller]
fn assert_loads(finalized: Finalized) {
    assert_eq!(finalized.warnings, [""; 0]);
    let link = Link::of_ptx(arch("sm_120"), "k.ptx", str::from_utf8(&finalized.bytes).unwrap());
    let assembled = finalize(&only(&release("13.0"), &[Tool::Ptxas]), None, &link).unwrap();
    assert_eq!(assembled.image.entries, finalized.image.entries);
}

#[test]
fn ptx_from_cuda_ir_and_joined_modules_loads() {
    let files = Files::new();
    let source = r#"extern "C" __global__ void k(float* p) {
        volatile float local = sinf(atomicAdd(p, 1));
        printf("%f", local);
    }"#;
    let (cuda, ir) = (files.write("k.cu", source), files.write("fill.ll", fill_ir(true)));
    let text = files.write("t.ptx", ptx(".entry t() { ret; }").replace("8.1", "9.4"));
    for inputs in [&[&cuda][..], &[&ir], &[&cuda, &text], &[&cuda, &ir, &text]] {
        for (toolkit, line_info) in [(toolkit(), false), (without_ptxas(&toolkit()), true)] {
            let options = sidecar::options(true, line_info);
            let link = Link { options, ..job("compute_90", inputs) };
            assert_loads(finalize(&toolkit, None, &link).unwrap());
        }
    }
    let older = files.emit("older.ll", fill_ir(true), "sm_90", &["fill"]);
    assert_loads(load::files(&toolkit(), None, &[older], BLACKWELL).unwrap());
}

#[test]
fn ptx_that_needs_a_newer_driver_keeps_its_version_and_says_so() {
    let source = Files::new();
    let source = source.write("k.cu", "extern \"C\" __global__ void k() {}");
    let Finalized { bytes, warnings, .. } = link(&toolkit(), "compute_107", &[&source]).unwrap();
    assert!(String::from_utf8(bytes).unwrap().contains(".version 9.4"));
    assert!(warnings.concat().contains("a driver that knows PTX ISA 9.4"), "{warnings:?}");
}
