//! Tensor-core loads and products.
//!
//! Fragments pass through memory, whose layout does not depend on the host's calling convention.

use std::fmt::Write;

use crate::builder::entry;
use crate::effects::{Effects, Memory};
use crate::intrinsic::{ARCH_CONSTANT, Intrinsic};

pub(super) fn entries() -> Vec<Intrinsic> {
    let store_fields = |count: usize, ty: &str, aggregate: &str| -> String {
        let store = |index| {
            format!(
                "%field{index} = extractvalue {aggregate} %r, {index}
                 %slot{index} = getelementptr inbounds {ty}, ptr %a, i64 {index}
                 store {ty} %field{index}, ptr %slot{index}\n"
            )
        };
        (0..count).map(store).collect()
    };
    let load_effects = Effects { memory: Memory::Reads, ..Effects::WARP };
    let mut entries = Vec::new();
    for count in [1, 2, 4] {
        for transposed in ["", ".trans"] {
            let name = format!("x{count}{}", transposed.replace('.', "_"));
            let instruction = format!("ldmatrix.sync.aligned.m8n8.x{count}{transposed}");
            let (result, stores) = if count == 1 {
                ("i32".to_owned(), "store i32 %r, ptr %a".to_owned())
            } else {
                let result = format!("{{{}}}", vec!["i32"; count].join(", "));
                let stores = store_fields(count, "i32", &result);
                (result, stores)
            };
            let row = row_address(count);
            entries.push(
                entry(
                    &format!("wmma::load_{name}"),
                    &instruction,
                    "void",
                    &["ptr", "ptr"],
                    load_effects,
                )
                .reached_through(&format!("wmma::ldmatrix_{name}"))
                .floor(&["sm_75"], 65)
                .ir(format!(
                    "{row}
                         %r = call {result} @llvm.nvvm.{instruction}.b16.p3(ptr addrspace(3) %row)
                         {stores}
                         ret void"
                )),
            );
        }
    }
    let shapes = [
        ("m16n8k8", "f16", "sm_75", 65),
        ("m16n8k16", "f16", "sm_80", 70),
        ("m16n8k16", "bf16", "sm_80", 70),
    ];
    for (shape, ty, arch, ptx) in shapes {
        let (a_count, b_count) = if shape == "m16n8k8" { (2, 1) } else { (4, 2) };
        let fragments =
            [("b", "i32", "r", a_count), ("c", "i32", "r", b_count), ("a", "float", "f", 4)];
        let (mut loads, mut constraints) = (String::new(), "=f,=f,=f,=f".to_owned());
        let (mut arguments, mut groups) = (Vec::new(), vec!["{$0,$1,$2,$3}".to_owned()]);
        for (from, element, constraint, count) in fragments {
            let mut operands = Vec::new();
            for index in 0..count {
                writeln!(
                    loads,
                    "%{from}.at{index} = getelementptr inbounds {element}, ptr %{from}, i64 {index}
                     %{from}.{index} = load {element}, ptr %{from}.at{index}"
                )
                .expect("writing to a String cannot fail");
                operands.push(format!("${}", 4 + arguments.len()));
                arguments.push(format!("{element} %{from}.{index}"));
                constraints = format!("{constraints},{constraint}");
            }
            groups.push(format!("{{{}}}", operands.join(",")));
        }
        let instruction = format!("mma.sync.aligned.{shape}.row.col.f32.{ty}.{ty}.f32");
        let result = "{float, float, float, float}";
        let (groups, arguments) = (groups.join(", "), arguments.join(", "));
        let product =
            Effects::WARP.inline_ptx(&format!("{instruction} {groups};"), &constraints, &arguments);
        let stores = store_fields(4, "float", result);
        entries.push(
            entry(
                &format!("wmma::accumulate_{shape}_{ty}"),
                &instruction,
                "void",
                &["ptr", "ptr", "ptr"],
                Effects::WARP,
            )
            .reached_through(&format!("wmma::mma_{shape}_f32_{ty}"))
            .floor(&[arch], ptx)
            .ir(format!(
                "{loads}
                    %r = call {result} {product}
                    {stores}
                    ret void"
            )),
        );
    }
    entries
}

/// Defines `%row`, this lane's address for an `ldmatrix` of `count` matrices.
///
/// Only `8 * count` lanes give a row, but sm_75 needs a valid address in all. So there the other
/// lanes copy one, as the PTX manual suggests.
fn row_address(count: usize) -> String {
    if count == 4 {
        return "%row = addrspacecast ptr %b to ptr addrspace(3)".to_owned();
    }
    let last = 8 * count - 1;
    format!(
        "start:
         %own = addrspacecast ptr %b to ptr addrspace(3)
         %arch = load i32, ptr @{ARCH_CONSTANT}
         %needs_all = icmp ult i32 %arch, 80
         br i1 %needs_all, label %copy, label %load
         copy:
         %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
         %giver = and i32 %lane, {last}
         %offset = ptrtoint ptr addrspace(3) %own to i32
         %given = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %offset, i32 %giver, i32 31)
         %copied = inttoptr i32 %given to ptr addrspace(3)
         br label %load
         load:
         %row = phi ptr addrspace(3) [%own, %start], [%copied, %copy]"
    )
}
