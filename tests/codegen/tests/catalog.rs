//! Proves each floor in the catalog against the real assembler, and keeps the docs' table current.

use codegen_test::assemble;
use cukiln_catalog::{CATALOG, Intrinsic, markdown_table};
use cukiln_compiler::extract::Shard;
use cukiln_compiler::{Llvm, lower};
use cukiln_finalizer::{Tool, Toolkit};
use cukiln_formats::arch::{Arch, ComputeCapability, Variant};
use cukiln_formats::signature::{Argument, ArgumentKind, ValueType};
use cukiln_formats::stage::{Kernel, ShardKernels};

/// A kernel that calls the intrinsic on values from a buffer, and stores its result there.
fn probe(intrinsic: Option<&Intrinsic>) -> Shard {
    let mut body =
        "%carrier = load ptr, ptr %carriers\n%data = load ptr, ptr %carrier\n".to_owned();
    let mut declaration = String::new();
    if let Some(Intrinsic { path, returns, parameters, .. }) = intrinsic {
        let mut arguments = Vec::new();
        for (index, ty) in parameters.iter().enumerate() {
            body += &format!("%p{index} = load volatile {ty}, ptr %data\n");
            arguments.push(format!("{ty} %p{index}"));
        }
        let call = format!("call {returns} @\"{path}\"({})\n", arguments.join(", "));
        body += &if *returns == "void" {
            call
        } else {
            format!("%r = {call}store {returns} %r, ptr %data\n")
        };
        declaration = format!("declare {returns} @\"{path}\"({})", parameters.join(", "));
    }
    let data = Argument::new(
        "data".to_owned(),
        ArgumentKind::DisjointSlice,
        ValueType { scalar: None, size: 8, align: 8 },
    );
    let (entry, name) = ("probe".to_owned(), "probe".to_owned());
    let kernel = Kernel {
        entry,
        name,
        arguments: vec![data],
        needs_cc: None,
        launch_bounds: None,
        launch_dims: 3,
    };
    Shard {
        bitcode: format!(
            "{declaration}\ndefine void @cukiln.body.probe(ptr %carriers) {{\n{body}ret void\n}}"
        )
        .into(),
        kernels: ShardKernels {
            version: 1,
            line_info: false,
            llvm_digest: String::new(),
            kernels: vec![kernel],
        },
    }
}

fn header<'a>(ptx: &'a str, directive: &str) -> &'a str {
    ptx.lines().find(|line| line.starts_with(directive)).unwrap()
}

/// CUDA 12.9 has every arch from sm_50 on, so each floor above that has an arch below it.
#[test]
fn each_intrinsic_assembles_at_its_floor_and_not_below() {
    let toolkit = Toolkit::from_root(cukiln_toolkit::for_test("12.9"));
    let libdevice = toolkit.locate(Tool::Libdevice).unwrap();
    let llvm = Llvm::load(&cukiln_toolkit::Rust::from_env().unwrap().llvm).unwrap();
    let archs: Vec<_> = toolkit
        .archs()
        .unwrap()
        .into_iter()
        .filter(|arch| arch.variant == Variant::Portable)
        .collect();
    let lowered = |intrinsic, arch| {
        lower::lower(
            &llvm,
            &probe(intrinsic),
            &lower::Options {
                arch,
                fma: true,
                libdevice: libdevice.clone(),
                inspection: Default::default(),
            },
        )
        .map(|output| output.ptx)
    };

    let mut wrong = Vec::new();
    for intrinsic in CATALOG.iter() {
        let mut expect = |holds: bool, what: &str| {
            wrong.extend((!holds).then(|| format!("{}: {what}", intrinsic.path)))
        };
        let floor = Arch::real(ComputeCapability::from_number(intrinsic.min_cc));
        let ptx = lowered(Some(intrinsic), floor)
            .unwrap_or_else(|error| panic!("{}: {error}", intrinsic.path));
        let assembled = assemble(&toolkit, floor, &ptx);
        expect(assembled.is_ok(), &format!("does not assemble for {floor}: {:?}", assembled.err()));
        let shown = intrinsic.instruction.split('.').take(2).collect::<Vec<_>>().join(".");
        // LLVM 21 gives these the device's scope, which covers the block's and needs no floor.
        if llvm.major_version() == 21 && intrinsic.instruction == "atom.cta.cas" {
            expect(ptx.contains("atom.cas"), "does not become atom.cas");
            continue;
        }
        // LLVM 23 spells out the default scope.
        let has_it = ptx.replace("atom.gpu.", "atom.").contains(&shown);
        expect(has_it, &format!("does not become {shown}:\n{ptx}"));

        if let Some(below) = archs.iter().filter(|arch| arch.cc < floor.cc).max() {
            let retargeted = ptx.replace(header(&ptx, ".target"), &format!(".target {below}"));
            expect(
                assemble(&toolkit, *below, &retargeted).is_err(),
                &format!("assembles for {below} too"),
            );
            let refusal = lowered(Some(intrinsic), *below).err().map(|error| error.to_string());
            expect(
                refusal.is_some_and(|message| message.contains(&format!("needs {floor}"))),
                "is not refused below its floor",
            );
        }
        // Where the intrinsic raises the version, the one before must not do.
        let version = header(&ptx, ".version");
        if version != header(&lowered(None, floor).unwrap(), ".version") {
            let versions = [40, 41, 42, 43, 50, 60, 61, 62, 63, 64, 65, 70];
            let before =
                versions.into_iter().rfind(|version| *version < intrinsic.min_ptx).unwrap();
            let older = ptx.replace(version, &format!(".version {}.{}", before / 10, before % 10));
            expect(
                assemble(&toolkit, floor, &older).is_err(),
                "assembles with an older PTX version too",
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `UPDATE_DOCS=1 cargo test -p codegen-test` rewrites the table.
#[test]
fn the_table_in_the_docs_is_the_catalog() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/intrinsics.md");
    let page = std::fs::read_to_string(path).unwrap();
    let expected = format!("{}{}", &page[..page.find("| Function").unwrap()], markdown_table());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == expected,
        "docs/intrinsics.md is stale; set UPDATE_DOCS=1"
    );
}
