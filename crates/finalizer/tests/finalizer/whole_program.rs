//! What ptxas takes and what nvJitLink takes, and that neither loses an instruction or an alignment.

use cukiln_finalizer::{Cache, Error, Finalized, Link, Tool, Toolkit, assemble, finalize, load};
use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::{json, sidecar};

use crate::support::*;

fn tools(finalized: &Finalized) -> String {
    finalized.image.provenance.tools.keys().cloned().collect::<Vec<_>>().join(" ")
}

/// A link of the Rust kernel `demo::kernels::fast`, whose entry is `k`.
fn rust_link(output: &str, bounds: &str, body: &str) -> Link {
    let lowered = br#"{"version":1,"arch":"compute_90a","fma":true,"line_info":false,"omitted":[],
        "shard_digest":"","tools":{},"kernels":[{"entry":"k","name":"demo::kernels::fast",
        "launch_dims":1,"arguments":[]}]}"#;
    let text = format!(
        ".version 8.1\n.target sm_90a\n.address_size 64\n\
         .visible .entry other() {{ ret; }}\n.visible .entry k() {bounds} {{ {body} ret; }}"
    );
    Link {
        lowered: Some(json::parse(lowered).unwrap()),
        ..Link::of_ptx(arch(output), "k.ptx", &text)
    }
}

const BOUNDS: &str = ".maxntid 384, 1, 1 .minnctapersm 1";
const HAND_OVER: &str = "setmaxnreg.dec.sync.aligned.u32 40;";

#[test]
fn ptxas_alone_takes_a_module_that_needs_only_the_driver() {
    let files = Files::new();
    let caller = "extern __device__ int f(); extern \"C\" __global__ void k(int* p) { *p = f(); }";
    let callee = "__device__ int f() { int* p = (int*)malloc(4); assert(p); printf(\"%p\", p); free(p); return 1; }";
    let inputs = [&files.write("caller.cu", caller), &files.write("callee.cu", callee)];
    for toolkit in &toolkits() {
        for output in ["sm_80", "compute_80"] {
            let finalized =
                link(&only(toolkit, &[Tool::Nvrtc, Tool::Ptxas]), output, &inputs).unwrap();
            assert_eq!((&*tools(&finalized), &finalized.warnings[..]), ("NVRTC ptxas", &[][..]));
            assert_eq!(
                tools(&link(&without_ptxas(toolkit), output, &inputs).unwrap()),
                "NVRTC nvJitLink"
            );
        }
    }
    let at_load = load::files(&toolkit(), None, &inputs, HOPPER).unwrap();
    assert_eq!(tools(&at_load), "NVRTC nvJitLink");
}

/// ptxas would only warn, and make a variable of its own.
#[test]
fn an_undefined_variable_fails() {
    let source = "extern __device__ int gone; extern \"C\" __global__ void k() { gone = 1; }";
    assert_fails(link(&toolkit(), "sm_80", &[&Files::new().write("k.cu", source)]), "gone");
}

#[test]
fn variables_that_point_at_each_other_need_no_link() {
    let files = Files::new();
    let cycle = ".extern .global .align 8 .u64 second;
        .visible .global .align 8 .u64 first = generic(second);
        .visible .global .align 8 .u64 second = generic(first);
        .entry k() { st.global.u64 [first], 0; ret; }";
    let (cycle, other) = (files.write("cycle.ptx", ptx(cycle)), files.write("other.ptx", ptx("")));
    for toolkit in &toolkits() {
        for inputs in [&[&cycle][..], &[&other, &cycle]] {
            let finalized = link(toolkit, "sm_80", inputs).unwrap();
            assert_eq!((&*tools(&finalized), &finalized.warnings[..]), ("ptxas", &[][..]));
        }
    }
}

#[test]
fn an_error_names_the_users_file_and_line() {
    let files = Files::new();
    let [good, bad] = [("good.ptx", ""), ("bad.ptx", ".entry k() { nonsense; }")]
        .map(|(name, body)| files.write(name, ptx(body)));
    assert_fails(link(&toolkit(), "sm_80", &[&bad]), "bad.ptx, line 4");
    assert_fails(link(&toolkit(), "sm_80", &[&good, &bad]), "bad.ptx, line 4");
    let not_a_program = Toolkit::from_paths([(Tool::Ptxas, bad)]);
    assert_fails(link(&not_a_program, "sm_80", &[&good]), "cannot load ptxas from");
}

#[test]
fn a_cubin_with_line_info_is_the_same_each_time() {
    let link = Link {
        options: sidecar::options(true, true),
        ..Link::of_ptx(
            arch("sm_90"),
            "k.ptx",
            &ptx(".entry k() { .loc 1 2 0\nret; }\n.file 1 \"k.rs\""),
        )
    };
    for toolkit in &toolkits() {
        let [first, second] = [(); 2].map(|()| finalize(toolkit, None, &link).unwrap().bytes);
        assert!(first == second);
    }
}

#[test]
fn the_assembler_can_be_told_not_to_optimise() {
    let source = "extern \"C\" __global__ void k(int* p) { p[threadIdx.x] *= p[1] + 3; }";
    let link = job("sm_80", &[&Files::new().write("k.cu", source)]);
    for toolkit in [toolkit(), without_ptxas(&toolkit())] {
        let [plain, optimised] = [false, true].map(|optimise| {
            let cubin = finalize(&toolkit, None, &Link { optimise, ..link.clone() }).unwrap().bytes;
            Inventory::read(ImageKind::Cubin, &cubin).unwrap().entries["k"].code.len()
        });
        assert!(plain > optimised, "{plain} and {optimised} bytes");
    }
}

#[test]
fn a_ptxas_that_cannot_be_run_is_passed_over() {
    let files = Files::new();
    files.write("ptxas", "");
    let linker = std::path::absolute(toolkit().locate(Tool::NvJitLink).unwrap()).unwrap();
    std::os::unix::fs::symlink(&linker, files.0.path().join(linker.file_name().unwrap())).unwrap();
    let finalized =
        finalize(&Toolkit::from_root(files.0.path()), None, &rust_link("sm_90a", "", ""));
    assert!(!tools(&finalized.unwrap()).contains("ptxas"));
}

#[test]
fn setmaxnreg_is_kept_or_the_link_fails() {
    for toolkit in &toolkits() {
        let cubin = finalize(toolkit, None, &rust_link("sm_90a", BOUNDS, HAND_OVER)).unwrap().bytes;
        let code = Inventory::read(ImageKind::Cubin, &cubin).unwrap().entries["k"].code.clone();
        // The low 12 bits of an instruction are its opcode, and this is USETMAXREG's.
        assert!(
            cubin[code].chunks(16).any(|it| u16::from_le_bytes([it[0], it[1]]) & 0xfff == 0x9c8)
        );

        let linker = without_ptxas(toolkit);
        for (toolkit, bounds, help) in
            [(&linker, BOUNDS, "has ptxas"), (toolkit, "", "launch_bounds")]
        {
            let error =
                finalize(toolkit, None, &rust_link("sm_90a", bounds, HAND_OVER)).unwrap_err();
            let error = error.to_string();
            assert!(error.starts_with("demo::kernels::fast: ") && error.contains(help), "{error}");
        }
        // The driver assembles PTX as a whole program.
        let ptx = finalize(&linker, None, &rust_link("compute_90a", BOUNDS, HAND_OVER)).unwrap();
        assert_eq!(ptx.warnings, [""; 0]);
    }
}

/// The 64-bit division is a call, which relocatable code cannot see into.
#[test]
fn wgmma_overlaps_or_the_link_warns() {
    let wgmma = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %d0, %d1, 1, 1, 1, 0, 0;";
    let body = format!(
        ".reg .b64 %d<3>; .reg .f32 %f<4>; mov.u64 %d2, %clock64; ld.global.v2.u64 {{%d0, %d1}}, [%d2];
        div.u64 %d0, %d0, %d1; ld.global.v4.f32 {{%f0, %f1, %f2, %f3}}, [%d2 + 16];
        wgmma.fence.sync.aligned; {wgmma} {wgmma} wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0; st.global.v4.f32 [%d2], {{%f0, %f1, %f2, %f3}};"
    );
    let link = rust_link("sm_90a", "", &body);
    assert_eq!(finalize(&toolkit(), None, &link).unwrap().warnings, [""; 0]);
    let warnings = finalize(&without_ptxas(&toolkit()), None, &link).unwrap().warnings;
    assert!(
        warnings.iter().any(|it| it.starts_with("demo::kernels::fast: (C7509)")),
        "{warnings:?}"
    );
}

#[test]
fn a_warning_names_the_rust_kernel_on_each_route_and_on_a_hit() {
    let files = Files::new();
    let cache = Cache::new(files.0.path(), 1 << 20);
    for toolkit in [toolkit(), without_ptxas(&toolkit())] {
        for output in ["sm_90a", "sm_90a", "compute_90a"] {
            let link = rust_link(output, ".maxntid 1024, 1, 1 .minnctapersm 8", "");
            let warnings = finalize(&toolkit, Some(&cache), &link).unwrap().warnings;
            let [warning] = &warnings[..] else { panic!("{warnings:?}") };
            assert!(
                warning.starts_with("demo::kernels::fast: ") && warning.contains("minnctapersm"),
                "{warning}"
            );
        }
    }
}

#[test]
fn assembling_one_module_names_its_kernels_and_tells_an_undefined_function() {
    let kernels = rust_link("sm_90a", "", "").lowered.unwrap().kernels;
    let assemble = |body| assemble(&toolkit(), arch("compute_90"), &ptx(body), &kernels);
    let warned = assemble(".entry k() { .pragma \"unheard_of\"; ret; }").unwrap();
    assert_eq!(warned.image.kind, ImageKind::Cubin);
    assert_eq!(warned.warnings, ["demo::kernels::fast: Pragma 'unheard_of' unsupported"]);

    let undefined = assemble(".extern .func f(); .visible .entry k() { call f; ret; }");
    assert!(undefined.unwrap_err().is_undefined_reference());
    assert!(!assemble(".entry k() { nonsense; }").unwrap_err().is_undefined_reference());
}

#[test]
fn a_warning_that_names_no_function_is_traced_to_its_kernel() {
    let pragma = finalize(&toolkit(), None, &rust_link("sm_90a", "", ".pragma \"unheard_of\";"));
    assert_eq!(pragma.unwrap().warnings, ["demo::kernels::fast: Pragma 'unheard_of' unsupported"]);

    let text = ".version 6.0\n.target sm_60\n.address_size 64\n.entry other() { ret; }
        .func f() { .reg .b32 %r; shfl.idx.b32 %r, %r, 0, 31; ret; }
        .entry k() { call f; ret; }";
    for toolkit in [release("12.9"), without_ptxas(&release("12.9"))] {
        let link = Link::of_ptx(arch("sm_60"), "old.ptx", text);
        let warnings = finalize(&toolkit, None, &link).unwrap().warnings.concat();
        assert!(
            warnings.contains("k: Instruction 'shfl'") && warnings.ends_with(", line 5)"),
            "{warnings}"
        );
    }
}

/// Dynamic shared memory starts where the static ends, so the cubin shows its alignment.
fn static_shared(finalized: Result<Finalized, Error>, kernel: &str) -> u64 {
    let inventory = Inventory::read(ImageKind::Cubin, &finalized.unwrap().bytes).unwrap();
    inventory.entries[kernel].resources.unwrap().shared_bytes
}

const AFTER_STATIC: &str = r#"
extern __shared__ __align__(256) char dynamic[];
__shared__ short common[3];
__device__ __noinline__ void* start() { return dynamic; }
extern "C" __global__ void after(void** p) { __shared__ int own; p[0] = &own; p[1] = common; p[2] = start(); }
extern "C" __global__ void apart(void** p) { __shared__ int own[4]; p[0] = own; }"#;

#[test]
fn dynamic_shared_memory_is_aligned_after_static_on_each_route() {
    let files = Files::new();
    let (cuda, ir) = (files.write("k.cu", AFTER_STATIC), files.write("fill.ll", fill_ir(true)));
    for toolkit in &["12.9", "13.0", "13.4"].map(release) {
        for output in ["sm_80", "sm_90"] {
            let linked = || link(&without_ptxas(toolkit), output, &[&cuda]);
            for result in
                [link(toolkit, output, &[&cuda]), link(toolkit, output, &[&cuda, &ir]), linked()]
            {
                let size = static_shared(result, "after");
                assert!(!size.is_multiple_of(1024) && size.is_multiple_of(256), "{output}: {size}");
            }
            assert_eq!(static_shared(linked(), "apart") % 1024, 16);
        }
    }
}

#[test]
fn dynamic_shared_memory_of_ir_is_aligned() {
    let files = Files::new();
    let ir = fill_ir(true).replace(
        "  ret void",
        "  %p = bitcast float* %out to i8 addrspace(3)**
        store volatile i8 addrspace(3)* @flag, i8 addrspace(3)** %p
        store volatile i8 addrspace(3)* getelementptr ([0 x i8], [0 x i8] addrspace(3)* @dynamic, i64 0, i64 0), i8 addrspace(3)** %p
        ret void",
    ) + "@flag = internal addrspace(3) global i8 undef
        @dynamic = external addrspace(3) global [0 x i8], align 128";
    let (ir, other) =
        (files.write("k.ll", ir), files.write("other.ptx", ptx(".entry k() { ret; }")));
    for inputs in [&[&ir][..], &[&ir, &other]] {
        assert_eq!(static_shared(link(&release("13.0"), "sm_80", inputs), "fill"), 128);
    }
}

#[test]
fn a_link_that_cannot_keep_the_alignment_fails() {
    let text = ptx(".extern .shared .align 128 .b8 dynamic[];
        .entry k() { .shared .b8 grid[2][4]; st.volatile.shared.u8 [grid], 1; st.volatile.shared.u8 [dynamic], 1; ret; }");
    let link = Link::of_ptx(arch("sm_80"), "k.ptx", &text);
    assert_eq!(static_shared(finalize(&toolkit(), None, &link), "k"), 128);
    assert_fails(
        finalize(&without_ptxas(&release("13.0")), None, &link),
        "shared memory of k to 128 bytes",
    );
}
