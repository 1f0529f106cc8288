//! `mma.sync`. Fragments pass through memory, whose layout does not depend on the host's calling convention.

use crate::asm::Asm;
use crate::builder::entry;
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

fn bits(ty: &str) -> usize {
    match ty {
        "s4" | "u4" => 4,
        "s8" | "u8" | "e4m3" | "e5m2" => 8,
        "f16" | "bf16" => 16,
        "f64" => 64,
        _ => 32,
    }
}

/// The product of an `m` × `k` matrix of `input` and a `k` × 8 one, added to a matrix of `sum`.
fn product([m, k]: [usize; 2], sum: &str, input: &str, arch: &str, ptx: u32) -> Intrinsic {
    let registers = |elements: usize, ty: &str| elements / 32 * bits(ty) / bits(ty).max(32);
    let sum_register = match sum {
        "f32" => "float",
        "f64" => "double",
        _ => "i32",
    };
    let input_register = if input == "f64" { "double" } else { "i32" };
    let mut asm = Asm::default();
    let c = asm.updated(sum_register, "%a", registers(m * 8, sum));
    let a = asm.vector(input_register, "%b", 0..registers(m * k, input));
    let b = asm.vector(input_register, "%c", 0..registers(k * 8, input));
    let name = format!("m{m}n8k{k}_{sum}_{input}");
    let instruction = format!("mma.sync.aligned.m{m}n8k{k}.row.col.{sum}.{input}.{input}.{sum}");
    entry(
        &format!("wmma::products::accumulate_{name}"),
        &instruction,
        "void",
        &["ptr", "ptr", "ptr"],
        Effects::WARP,
    )
    .reached_through(&format!("wmma::mma_{name}"))
    .floor(&[arch], ptx)
    .ir(asm.finish(Effects::WARP, &format!("{instruction} {c}, {a}, {b}, {c};")))
}

pub(super) fn entries() -> Vec<Intrinsic> {
    let mut entries = Vec::new();
    let mut add = |shapes: &[[usize; 2]], sum, inputs: &[&str], arch, ptx| {
        for input in inputs {
            entries.extend(shapes.iter().map(|shape| product(*shape, sum, input, arch, ptx)));
        }
    };
    for sum in ["f32", "f16"] {
        add(&[[16, 8]], sum, &["f16"], "sm_75", 65);
        add(&[[16, 16]], sum, &["f16"], "sm_80", 70);
    }
    add(&[[16, 8], [16, 16]], "f32", &["bf16"], "sm_80", 70);
    add(&[[16, 4], [16, 8]], "f32", &["tf32"], "sm_80", 70);
    add(&[[16, 32]], "f32", &["e4m3", "e5m2"], "sm_89", 84);
    add(&[[8, 4]], "f64", &["f64"], "sm_80", 70);
    add(&[[16, 4], [16, 8], [16, 16]], "f64", &["f64"], "sm_90", 78);
    add(&[[8, 16]], "s32", &["s8", "u8"], "sm_75", 65);
    add(&[[16, 16], [16, 32]], "s32", &["s8", "u8"], "sm_80", 70);
    add(&[[8, 32]], "s32", &["s4", "u4"], "sm_75", 65);
    add(&[[16, 32], [16, 64]], "s32", &["s4", "u4"], "sm_80", 70);
    entries
}
