//! `ldmatrix` and `stmatrix`.
//!
//! Fragments pass through memory, whose layout does not depend on the host's calling convention. The
//! last parameter is the caller's location, which only the CPU executor reads.

use crate::asm::Asm;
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
                    &["ptr", "ptr", "ptr"],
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
    entries.extend(stores());
    entries
}

fn stores() -> impl Iterator<Item = Intrinsic> {
    [1, 2, 4].into_iter().flat_map(|count| [(count, ""), (count, ".trans")]).map(
        |(count, transposed)| {
            let name = format!("x{count}{}", transposed.replace('.', "_"));
            let instruction = format!("stmatrix.sync.aligned.m8n8.x{count}{transposed}");
            let mut asm = Asm::default();
            let (row, fragment) = (asm.shared("%a"), asm.vector("i32", "%b", 0..count));
            let template = format!("{instruction}.shared.b16 [{row}], {fragment};");
            entry(
                &format!("wmma::store_{name}"),
                &instruction,
                "void",
                &["ptr", "ptr", "ptr"],
                Effects::WARP_WRITES,
            )
            .reached_through(&format!("wmma::stmatrix_{name}"))
            .floor(&["sm_90"], 78)
            .ir(asm.finish(Effects::WARP_WRITES, &template))
        },
    )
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
