//! NVVM IR that comes with no sidecar.

use cukiln_finalizer::load;
use cukiln_io::modules;
use cukiln_packaging::pack::pack;
use cukiln_toolkit::Cuda;

use crate::support::*;

fn module(body: &str) -> String {
    let layout = fill_ir(false).lines().next().unwrap().to_owned();
    format!(
        "{layout}\ntarget triple = \"nvptx64-nvidia-cuda\"\n\
         !nvvmir.version = !{{!99}}\n!99 = !{{i32 2, i32 0}}\n{body}"
    )
}

/// Each way to mark a kernel, and things that only look like one.
const KERNELS: &str = r#"
%pair = type { i32, float }
@note = addrspace(1) global [27 x i8] c"define ptx_kernel void @no("
; define ptx_kernel void @commented() { ret void }
define void @annotated(i32* nocapture %p) { store i32 7, i32* %p  ret void }
define void @"\71uoted"() { ret void }
define linkonce_odr void @template() { ret void }
define ptx_kernel void @convention(%pair* byval align 4 %a, float addrspace(1)* noalias %b,
    <2 x i16>, { i8, [2 x i32] } %d, void (i32)* dereferenceable(8) %e) { ret void }
define cc 71 void @numbered() { ret void }
define void @bounded_only() { ret void }
define void @unlisted() { ret void }
declare void @elsewhere()
!nvvm.annotations = !{!0, !1, !2}
!nvvm.annotations = !{!3, !4}
!0 = !{void (i32*)* @annotated, !"maxntidx", i32 64, !"kernel", i32 1}
!1 = distinct !{void ()* @quoted, !"kernel", i32 1}
!2 = !{void ()* @template, !"kernel", i32 1}
!3 = !{void ()* @bounded_only, !"maxntidx", i32 1}
!4 = !{void ()* @elsewhere, !"kernel", i32 1}
!5 = !{void ()* @unlisted, !"kernel", i32 1} ; and no last newline"#;

const NAMES: [&str; 5] = ["annotated", "convention", "numbered", "quoted", "template"];

#[test]
fn each_kernel_that_ir_marks_is_in_the_image() {
    let files = Files::new();
    let path = files.write("k.ll", module(KERNELS));
    assert!(modules::read(&path).unwrap().expected_kernels().unwrap().iter().eq(NAMES));
    for version in Cuda::pinned().toolkits.keys() {
        assert_eq!(link(&release(version), "sm_90", &[&path]).unwrap().image.entries, NAMES);
    }
}

#[test]
fn ir_saved_on_windows_gives_the_same_image() {
    let files = Files::new();
    let image = |text: String| link(&toolkit(), "sm_90", &[&files.write("k.ll", text)]).unwrap();
    let saved = format!("\u{feff}{}", module(KERNELS).replace('\n', " \t\r\n"));
    assert!(image(saved).bytes == image(module(KERNELS)).bytes);
}

#[test]
fn kernels_join_whatever_llvm_used_lists() {
    let files = Files::new();
    let typed = "define ptx_kernel void @a() { ret void }
        define ptx_kernel void @b(i32 addrspace(1)* %p) { ret void }";
    let opaque = typed.replace("i32 addrspace(1)*", "ptr addrspace(1) captures(none)");
    for (output, kernels, used) in [
        ("sm_90", typed, "[1 x i8*] [i8* bitcast (void ()* @a to i8*)]"),
        ("sm_90", typed, "[0 x i8*] zeroinitializer"),
        ("sm_90", typed, "[0 x i8*] []"),
        ("sm_100", &opaque, "[1 x ptr] [ptr @a]"),
    ] {
        let used = format!("@llvm.used = appending global {used}, section \"llvm.metadata\"");
        let path = files.write("k.ll", module(&format!("{used}\n{kernels}")));
        assert_eq!(link(&toolkit(), output, &[&path]).unwrap().image.entries, ["a", "b"], "{used}");
    }
}

#[test]
fn two_modules_may_share_a_kernel_only_if_it_is_weak() {
    let files = Files::new();
    let twice = |linkage| {
        let text = module(&format!("define {linkage} ptx_kernel void @k() {{ ret void }}"));
        link(&toolkit(), "sm_90", &[&files.write("a.ll", &text), &files.write("b.ll", &text)])
    };
    assert_eq!(twice("weak_odr").unwrap().image.entries, ["k"]);
    assert_fails(twice(""), "the kernel k is defined in both");
}

#[test]
fn a_link_with_no_kernel_is_silent_only_if_a_sidecar_says_so() {
    let files = Files::new();
    let ir = files.write("ir.ll", module("define void @forgotten() { ret void }"));
    let text = files.write("text.ptx", ptx(".visible .func forgotten() { ret; }"));
    let at_load = |path| load::files(&toolkit(), None, &[path], HOPPER);
    let packed = |path| pack("demo", vec![], &[modules::read(path).unwrap()]).map(drop);

    assert_fails(link(&toolkit(), "sm_90", &[&ir]), "ir.ll for sm_90 yields no kernel");
    let warnings = link(&toolkit(), "sm_90", &[&text]).unwrap().warnings;
    assert!(matches!(&warnings[..], [it] if it.contains("text.ptx for sm_90 yields no kernel")));
    for path in [&ir, &text] {
        assert_fails(at_load(path), "yields no kernel");
        assert!(packed(path).unwrap_err().to_string().contains("has no kernel"));
        std::fs::write(path.with_extension("kernels"), "cuda-oxide expected-kernels v1").unwrap();
        assert_eq!(link(&toolkit(), "sm_90", &[path]).unwrap().warnings, [""; 0]);
        assert_eq!(at_load(path).unwrap().image.entries, [""; 0]);
        packed(path).unwrap();
    }
}

#[test]
fn a_call_of_the_device_runtime_is_refused_by_name() {
    let files = Files::new();
    let body = "declare i32 @cudaLaunchDeviceV2(i8*, i8*)
        define ptx_kernel void @k() { call i32 @cudaLaunchDeviceV2(i8* null, i8* null)  ret void }";
    for output in ["sm_90", "compute_90"] {
        assert_fails(
            link(&toolkit(), output, &[&files.write("k.ll", module(body))]),
            "libcudadevrt",
        );
    }
}
