//! Proves the catalog's floors against the real assembler and its effects against LLVM, and keeps
//! the docs' table current.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use cukiln_catalog::{CATALOG, Convergence, Intrinsic, Memory, markdown_table};
use cukiln_compiler::extract::Shard;
use cukiln_compiler::{Llvm, lower};
use cukiln_finalizer::{Tool, Toolkit, assemble};
use cukiln_formats::arch::{Arch, Variant};
use cukiln_formats::signature::{Argument, ArgumentKind, ValueType};
use cukiln_formats::stage::{Kernel, LaunchAttributes, LaunchBounds, ShardKernels};

/// A kernel that calls the intrinsic on values from a buffer, and stores its result there.
fn probe(intrinsic: Option<&Intrinsic>) -> Shard {
    let mut body =
        "%carrier = load ptr, ptr %carriers\n%data = load ptr, ptr %carrier\n".to_owned();
    let mut declaration = String::new();
    if let Some(intrinsic @ Intrinsic { path, returns, parameters, .. }) = intrinsic {
        for (index, ty) in parameters.iter().enumerate() {
            body += &format!("%p{index} = load volatile {ty}, ptr %data\n");
        }
        for constants in intrinsic.samples() {
            let argument = |(index, ty)| match constants.get(index) {
                Some(constant) => format!("{ty} {constant}"),
                None => format!("{ty} %p{index}"),
            };
            let arguments: Vec<_> = parameters.iter().enumerate().map(argument).collect();
            let call = format!("call {returns} @\"{path}\"({})\n", arguments.join(", "));
            body += &if *returns == "void" {
                call
            } else {
                format!("%r = {call}store {returns} %r, ptr %data\n")
            };
        }
        declaration = format!("declare {returns} @\"{path}\"({})", parameters.join(", "));
        if path.ends_with("::heap::malloc") {
            // What `#[heap]` adds to a kernel.
            let allow = path.replace("malloc", "allow");
            body += &format!("call void @\"{allow}\"()\n");
            declaration += &format!("\ndeclare void @\"{allow}\"()");
        }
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
        // `setmaxnreg` needs both bounds, and the grid's barrier a cooperative launch.
        launch_bounds: Some(LaunchBounds { max_threads: 384, min_blocks: Some(1) }),
        launch_dims: 3,
        launch: LaunchAttributes { cooperative: true, ..Default::default() },
        cliffs: Default::default(),
    };
    Shard {
        bitcode: format!(
            "{declaration}\ndefine void @cukiln.body.probe(ptr %carriers) {{\n{body}ret void\n}}"
        )
        .into(),
        kernels: ShardKernels {
            version: 1,
            line_info: false,
            debug: false,
            llvm_digest: String::new(),
            kernels: vec![kernel],
            places: None,
        },
    }
}

fn header<'a>(ptx: &'a str, directive: &str) -> &'a str {
    ptx.lines().find(|line| line.starts_with(directive)).unwrap()
}

struct Tools {
    llvm: Llvm,
    toolkit: Toolkit,
    archs: Vec<Arch>,
    /// The PTX of a kernel that calls nothing.
    empty: RefCell<HashMap<Arch, String>>,
}

impl Tools {
    /// CUDA 12.9 has every arch from sm_50 on, so each floor above that has an arch below it.
    fn new() -> Self {
        let llvm = Llvm::load(&cukiln_toolkit::Rust::from_env().unwrap().llvm).unwrap();
        let toolkit = Toolkit::from_root(cukiln_toolkit::for_test("12.9"));
        Self {
            llvm,
            archs: toolkit.archs().unwrap().into_iter().collect(),
            toolkit,
            empty: RefCell::default(),
        }
    }

    fn lower(
        &self,
        intrinsic: Option<&Intrinsic>,
        arch: Arch,
        dump_ir: Option<PathBuf>,
    ) -> Result<String, String> {
        let libdevice = self.toolkit.locate(Tool::Libdevice).unwrap();
        let inspection = lower::Inspection { dump_ir, ..Default::default() };
        let options = lower::Options { arch, fma: true, libdevice, inspection };
        let output = lower::lower(&self.llvm, &probe(intrinsic), &options);
        output.map(|output| output.ptx).map_err(|error| error.to_string())
    }

    fn assemble(&self, arch: Arch, ptx: &str) -> Result<(), String> {
        assemble(&self.toolkit, arch, ptx, []).map(drop).map_err(|error| error.to_string())
    }

    /// Proves one of the features in an intrinsic's floor.
    fn check_feature(&self, intrinsic: &Intrinsic, feature: Arch) -> Result<(), String> {
        let require = |holds: bool, what: &str| if holds { Ok(()) } else { Err(what.to_owned()) };
        let ptx = self.lower(Some(intrinsic), feature, None)?;
        self.assemble(feature, &ptx)?;
        // LLVM 21 gives these the device's scope, which covers the block's and needs no floor.
        if self.llvm.major_version() == 21 && intrinsic.instruction == "atom.cta.cas" {
            return require(ptx.contains("atom.cas"), "does not become atom.cas");
        }
        let shown = intrinsic.instruction.split('.').take(2).collect::<Vec<_>>().join(".");
        // LLVM 23 spells out the default scope.
        let has_it = ptx.replace("atom.gpu.", "atom.").contains(&shown);
        require(has_it, &format!("does not become {shown}:\n{ptx}"))?;

        let archs = self.archs.iter().copied().filter(|it| it.variant == Variant::Portable);
        let lacking =
            archs.filter(|arch| arch.cc <= feature.cc && !intrinsic.floor.is_met_by(*arch));
        if let Some(below) = lacking.max() {
            let retargeted = ptx.replace(header(&ptx, ".target"), &format!(".target {below}"));
            require(
                self.assemble(below, &retargeted).is_err(),
                &format!("assembles for {below} too"),
            )?;
            let refusal = self.lower(Some(intrinsic), below, None).err().unwrap_or_default();
            let is_refused = refusal.contains(&format!("needs {}", intrinsic.floor));
            require(is_refused, &format!("is not refused for {below}"))?;
        }
        // Where the intrinsic raises the version, the one before must not do.
        let version = header(&ptx, ".version");
        let mut empty = self.empty.borrow_mut();
        let empty =
            empty.entry(feature).or_insert_with(|| self.lower(None, feature, None).unwrap());
        if version != header(empty, ".version") {
            let versions = [40..=43, 50..=50, 60..=65, 70..=78, 80..=88].into_iter().flatten();
            let before = versions.filter(|version| *version < intrinsic.floor.ptx).max().unwrap();
            let older = ptx.replace(version, &format!(".version {}.{}", before / 10, before % 10));
            require(
                self.assemble(feature, &older).is_err(),
                "assembles with an older PTX version too",
            )?;
        }
        Ok(())
    }
}

#[test]
fn each_intrinsic_assembles_at_its_floor_and_not_below() {
    let (tools, mut wrong) = (Tools::new(), Vec::new());
    for intrinsic in CATALOG.iter() {
        for feature in &intrinsic.floor.features {
            let error = tools.check_feature(intrinsic, *feature).err();
            wrong.extend(error.map(|error| format!("{} for {feature}: {error}", intrinsic.path)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// What LLVM's declaration of one of its own intrinsics says: whether it is convergent, and what it
/// does to memory that a kernel can see.
fn declared_effects(ir: &str, name: &str) -> Option<(bool, Memory)> {
    let declaration =
        ir.lines().find(|it| it.starts_with("declare") && it.contains(&format!("@{name}(")))?;
    let group = format!("attributes #{} =", declaration.rsplit_once('#')?.1);
    let attributes = ir.lines().find(|line| line.starts_with(&group))?;
    let memory = match attributes.split_once("memory(").and_then(|(_, rest)| rest.split_once(')')) {
        // LLVM gives warp operations hidden state, so that it keeps their order.
        Some(("none", _)) => Memory::Untouched,
        Some((effects, _)) if effects.starts_with("inaccessiblemem") => Memory::Untouched,
        Some((effects, _)) if !effects.contains("write") => Memory::Reads,
        _ => Memory::Writes,
    };
    Some((attributes.contains("convergent"), memory))
}

/// Passes find an entry by the operation that is left of it, so LLVM must not rename that.
#[test]
fn each_operation_keeps_its_name_and_has_the_effects_that_llvm_gives_it() {
    let (tools, folder, mut wrong) = (Tools::new(), tempfile::tempdir().unwrap(), Vec::new());
    for intrinsic in CATALOG.iter().filter(|intrinsic| !intrinsic.operations().is_empty()) {
        let Intrinsic { path, floor, effects, .. } = intrinsic;
        tools.lower(Some(intrinsic), floor.features[0], Some(folder.path().to_owned())).unwrap();
        let ir = std::fs::read_to_string(folder.path().join("before.ll")).unwrap();
        let stated = (effects.convergence != Convergence::Independent, effects.memory);
        for operation in intrinsic.operations() {
            if !operation.starts_with("llvm.") {
                wrong
                    .extend((!ir.contains(operation)).then(|| format!("{path}: no `{operation}`")));
            } else if let declared = declared_effects(&ir, operation)
                && declared != Some(stated)
            {
                wrong.push(format!(
                    "{path}: (convergent, memory) is {stated:?}, but LLVM says {declared:?}"
                ));
            }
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
