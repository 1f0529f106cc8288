//! `wgmma` and `setmaxnreg`.
//!
//! The last `ptr` of most is the caller's location, which only the CPU executor reads.

use crate::asm::Asm;
use crate::builder::{Entry, Types, entry, plumbing};
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

const EFFECTS: Effects = Effects::WARP_WRITES;

/// N, whether A and B are transposed, the sums, whether to add to them, A, B and the location. An
/// operand in shared memory is a pointer and a descriptor whose address counts from there.
const FROM_SHARED: Types = &["i64", "i32", "i32", "ptr", "i32", "ptr", "i64", "ptr", "i64", "ptr"];
const FROM_REGISTERS: Types = &["i64", "i32", "ptr", "i32", "ptr", "ptr", "i64", "ptr"];

fn private(name: &str, public_name: &str, instruction: &str, parameters: Types, ptx: u32) -> Entry {
    entry(&format!("wgmma::instructions::{name}"), instruction, "void", parameters, EFFECTS)
        .reached_through(public_name)
        .floor(&["sm_90a"], ptx)
}

/// Only the low word changes with the address, so the steps along K differ by one 32-bit addition.
fn descriptor(asm: &mut Asm, pointer: &str, relative: &str) -> String {
    let offset = asm.offset(pointer);
    let in_window = asm.compute(&format!("and i32 {offset}, 262143"));
    let start = asm.compute(&format!("lshr i32 {in_window}, 4"));
    let fields = asm.compute(&format!("trunc i64 {relative} to i32"));
    let low = asm.compute(&format!("add i32 {start}, {fields}"));
    let shifted = asm.compute(&format!("lshr i64 {relative}, 32"));
    let high = asm.compute(&format!("trunc i64 {shifted} to i32"));
    format!("{{{}, {}}}", asm.value("i32", &low), asm.value("i32", &high))
}

#[derive(Clone, Copy)]
struct Product {
    a: &'static str,
    b: &'static str,
}

impl Product {
    fn is_integer(self) -> bool {
        matches!(self.a, "s8" | "u8")
    }

    fn is_half(self) -> bool {
        matches!(self.a, "f16" | "bf16")
    }

    /// `transposes` is for A and B, or for B alone where A is in registers.
    fn lowering(self, n: u64, transposes: &[u64]) -> String {
        let (register, sum) = if self.is_integer() { ("i32", "s32") } else { ("float", "f32") };
        let (mut asm, count) = (Asm::default(), n as usize / 2);
        let (d, adds, a, b);
        let mut setup = String::new();
        if let [_, _] = transposes {
            (d, adds) = (asm.updated(register, "%d", count), asm.value("i32", "%e"));
            setup = format!(".reg .b64 left; mov.b64 left, {}; ", descriptor(&mut asm, "%f", "%g"));
            (a, b) = ("left".to_owned(), descriptor(&mut asm, "%h", "%i"));
        } else {
            (d, adds) = (asm.updated(register, "%c", count), asm.value("i32", "%d"));
            (a, b) = (asm.vector("i32", "%e", 0..4), descriptor(&mut asm, "%f", "%g"));
        }
        let scales = if self.is_integer() { "" } else { ", 1, 1" };
        let transposes: String =
            transposes.iter().filter(|_| self.is_half()).map(|it| format!(", {it}")).collect();
        let k = if self.is_half() {
            16
        } else if self.a == "tf32" {
            8
        } else {
            32
        };
        let instruction =
            format!("wgmma.mma_async.sync.aligned.m64n{n}k{k}.{sum}.{}.{}", self.a, self.b);
        let template = format!(
            "{{ {setup}.reg .b64 right; mov.b64 right, {b}; .reg .pred adds; setp.ne.u32 adds, {adds}, 0; \
             {instruction} {d}, {a}, right, adds{scales}{transposes}; }}"
        );
        asm.finish(EFFECTS, &template)
    }

    fn entries(self) -> [Intrinsic; 2] {
        let Self { a, b } = self;
        let ptx = if self.is_integer() && a != b { 84 } else { 80 };
        let entry = |source: &str, parameters| {
            let public_name = format!("InFlight::mma ({a} × {b}, A in {source})");
            private(&format!("{a}_{b}_{source}"), &public_name, "wgmma.mma_async", parameters, ptx)
        };
        let lowering = move |constants: &[u64]| self.lowering(constants[0], &constants[1..]);
        [
            entry("shared", FROM_SHARED).of_constants(&[&[8, 1, 1], &[256, 0, 0]], lowering),
            entry("registers", FROM_REGISTERS).of_constants(&[&[8, 1], &[256, 0]], lowering),
        ]
    }
}

/// An empty statement that LLVM takes to change the registers. No use of them then moves across the
/// `wgmma.fence` or the wait next to it.
fn pin(register: &'static str, count: u64) -> String {
    let mut asm = Asm::default();
    asm.updated(register, "%b", count as usize);
    asm.finish(Effects::WRITES, "")
}

pub(super) fn entries() -> Vec<Intrinsic> {
    let pairs = |types: [&'static str; 2]| {
        types.into_iter().flat_map(move |a| types.map(|b| Product { a, b }))
    };
    let products = ["f16", "bf16", "tf32"].map(|a| Product { a, b: a }).into_iter();
    let products = products.chain(pairs(["e4m3", "e5m2"])).chain(pairs(["s8", "u8"]));
    let mut entries: Vec<_> = products.flat_map(Product::entries).collect();
    for name in ["fence", "commit_group"] {
        let instruction = format!("wgmma.{name}");
        let entry = private(name, "InFlight::mma", &instruction, &[], 80);
        entries.push(entry.ptx(&format!("{instruction}.sync.aligned;"), ""));
    }
    entries.push(
        private("wait_group", "wgmma::wait_group", "wgmma.wait_group", &["i32", "ptr"], 80)
            .of_constants(&[&[0], &[7]], |pending| {
                Asm::default()
                    .finish(EFFECTS, &format!("wgmma.wait_group.sync.aligned {};", pending[0]))
            }),
    );
    for (name, register) in [("pin_floats", "float"), ("pin_words", "i32")] {
        let entry = plumbing(&format!("wgmma::instructions::{name}"), "void", &["i64", "ptr"]);
        entries.push(entry.of_constants(&[&[4]], move |count| pin(register, count[0])));
    }
    const COUNTS: [(&str, &[&[u64]]); 2] = [("inc", &[&[256]]), ("dec", &[&[24]])];
    for (name, samples) in COUNTS {
        let instruction = format!("setmaxnreg.{name}");
        entries.push(
            entry(&format!("warpgroup::{name}"), &instruction, "void", &["i32", "ptr"], EFFECTS)
                .reached_through(&format!("warpgroup::setmaxnreg_{name}"))
                .floor(&["sm_90a", "sm_100f"], 80)
                .of_constants(samples, move |count| {
                    Asm::default()
                        .finish(EFFECTS, &format!("{instruction}.sync.aligned.u32 {};", count[0]))
                }),
        );
    }
    entries
}
