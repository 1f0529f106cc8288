//! Reading and joining PTX, through the public API.

use cukiln_formats::inventory::{Inventory, InventoryError};
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::ptx;

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

fn read(body: &str) -> Result<Inventory, InventoryError> {
    Inventory::read(ImageKind::Ptx, format!("{HEADER}{body}").as_bytes())
}

fn merged(bodies: [&str; 2]) -> String {
    let [a, b] = bodies.map(|body| format!("{HEADER}{body}"));
    let text = String::from_utf8(ptx::merge(&[a.as_bytes(), b.as_bytes()]).unwrap()).unwrap();
    text.strip_prefix(HEADER).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn only_defined_entries_count() {
    let body = "// .entry in_comment() {}\n/* .entry in_block() {} */\n\
        .file 1 \"a \\\" .entry in_string() {}\", 1, 2\n\
        .extern .entry declared(.param .u64 p);\n\
        .global .u32 table[2] = {1, 2};\n\
        .visible .func (.param .b32 r) helper() { ret; }\n\
        .visible.entry\n$first /* here too */ () .maxntid 1, 1, 1 .pragma \"nounroll\"; { { ret; } }\n\
        .entry bare { ret; }\n\
        .section .debug_str { $L__name: .b8 0 }\n\0";
    assert_eq!(read(body).unwrap().entries.into_keys().collect::<Vec<_>>(), ["$first", "bare"]);
}

#[test]
fn parameters_have_their_sizes() {
    let body = ".entry k(.param .u64 .ptr .global .align 16 a, .param.u8 b, \
        .param .align 4 .b8 c[12], .param .f32 d[0x10], .param .f16 e) { ret; }";
    assert_eq!(read(body).unwrap().entries["k"].parameters, [8, 1, 12, 64, 2]);
}

#[test]
fn ptx_with_only_device_functions_fails_the_check() {
    let error = read(".visible .func fill() { ret; }").unwrap().require(["fill"]).unwrap_err();
    let (output, missing) = (ImageKind::Ptx, vec!["fill".to_owned()]);
    assert_eq!(error, InventoryError::MissingKernels { output, missing, present: vec![] });
}

#[test]
fn what_is_cut_short_or_no_ptx_is_unreadable() {
    let unreadable =
        |result| matches!(result, Err(InventoryError::UnreadableEntryInventory { .. }));
    for body in [".entry k() { ret;", ".entry k(", "/* open", ".file 1", ".entry k(.param a) {}"] {
        assert!(unreadable(read(body)), "{body}");
    }
    for bytes in [&b""[..], b"\x7fELF", b".entry k() {}", b".version 8.0\n.target gfx90a\n"] {
        assert!(unreadable(Inventory::read(ImageKind::Ptx, bytes)));
        assert!(unreadable(Inventory::read(ImageKind::Cubin, bytes)));
    }
}

#[test]
fn ptx_serves_only_outputs_whose_gpus_can_all_run_it() {
    for (from, to, serves) in [
        ("compute_80", "sm_120", true),
        ("compute_90", "sm_80", false),
        ("compute_90", "sm_90a", true),
        ("compute_90a", "sm_90", false),
        ("compute_90a", "sm_100a", false),
        ("compute_100f", "sm_103", true),
        ("compute_100f", "compute_100", false),
        ("compute_100f", "sm_120f", false),
    ] {
        assert_eq!(
            ptx::can_target(from.parse().unwrap(), to.parse().unwrap()),
            serves,
            "{from} {to}"
        );
    }
}

#[test]
fn merging_binds_imports_to_their_definitions() {
    let user = ".extern .func f(); .extern .func vprintf(); .extern .global .u32 g; .entry k() { call f; }";
    let library =
        ".extern .func vprintf(); .visible .global .u32 g = 7; .visible .func f() { ret; }";
    assert_eq!(
        merged([user, library]),
        ".visible .func f() ; .extern .func vprintf(); .visible .global .u32 g = 7; \
         .entry k() { call f; } .visible .func f() { ret; }"
    );
}

#[test]
fn merging_prefers_a_strong_definition_and_keeps_one_weak_one() {
    let first = ".weak .func a() { trap; } .weak .func b() { ret; }";
    let second = ".visible .func a() { ret; } .weak .func b() { trap; }";
    assert_eq!(
        merged([first, second]),
        ".visible .func a() ; .weak .func b() { ret; } .visible .func a() { ret; }"
    );
}

#[test]
fn merging_keeps_private_names_and_file_numbers_apart() {
    let module = ".global .u32 $str; .func f() { .loc 1 5 0, function_name $L, inlined_at 1 9 0\n\
        mov.u64 %r, $str; } .file 1 \"f\" .section .debug_str { $L: .b8 0 }";
    let second = ".global .u32 $str$module1; .func f$module1() { .loc 2 5 0, function_name \
        $L$module1, inlined_at 2 9 0 mov.u64 %r, $str$module1; } .file 2 \"f\" \
        .section .debug_str { $L$module1: .b8 0 }";
    assert_eq!(merged([module, module]), format!("{} {second}", module.replace('\n', " ")));
}
