//! Turns device IR into IR for the host. It works on LLVM's own printing, an instruction a line.
//!
//! x86-64 takes the GPU's address spaces and scopes as plain ones, so little else changes.

use std::collections::BTreeMap;

use crate::fusion::Fusion;
use crate::models;

/// Before an entry's name: the function that takes its parameters as `cuLaunchKernel` does.
pub(crate) const ENTRY_PREFIX: &str = "simulated_";

/// The most dynamic shared memory that any GPU gives a block.
const DYNAMIC_SHARED_BYTES: usize = 227 << 10;

pub(crate) fn for_host(ir: &str) -> String {
    let (mut text, mut wrappers) = (String::new(), String::new());
    // Each intrinsic's name or template of inline PTX, and the number of the function in its place.
    let mut modelled = BTreeMap::new();
    let mut fusion = Fusion::default();
    for line in ir.lines() {
        if let Some(fused) = fusion.fuse(line) {
            text += &fused;
        } else if let Some(entry) =
            line.strip_prefix("define ").filter(|it| it.contains("ptx_kernel "))
        {
            wrappers += &wrapper(entry).unwrap_or_default();
            text += &line.replacen("ptx_kernel ", "", 1);
        } else if let Some((name, _)) =
            line.split_once(" = external ").filter(|_| line.contains("addrspace(3)"))
        {
            text += &format!(
                "{name} = internal addrspace(3) global [{DYNAMIC_SHARED_BYTES} x i8] zeroinitializer, align 1024"
            );
        } else if let Some((before, callee, after)) = device_call(line) {
            let next = modelled.len();
            text += &format!("{before}@model.{}({after}", modelled.entry(callee).or_insert(next));
        } else {
            text += line;
        }
        text.push('\n');
    }
    let definitions = modelled
        .into_iter()
        .map(|(callee, number)| models::define(callee, &format!("model.{number}")));
    [text, wrappers, models::support(), definitions.collect()].concat()
}

/// Splits a call of an intrinsic or of inline PTX around its callee.
fn device_call(line: &str) -> Option<(&str, &str, &str)> {
    let call = line.strip_prefix("  ").and_then(|_| line.find("call "))?;
    if let Some(start) = line[call..].find(" asm ") {
        let (before, rest) = line.split_at(call + start + 1);
        // A quote within a string is written `\22`.
        let [_, template, _, _, after] = rest.splitn(5, '"').collect::<Vec<_>>().try_into().ok()?;
        return Some((before, template, after.strip_prefix('(')?));
    }
    let (before, rest) = line.split_at(line.find("@llvm.")?);
    let (name, after) = rest[1..].split_once('(')?;
    (name.starts_with("llvm.nvvm.") || name == "llvm.trap").then_some((before, name, after))
}

/// Splits the text after an opening parenthesis at its commas, up to the one that closes it.
fn parameters(text: &str) -> Vec<&str> {
    let (mut depth, mut start, mut found) = (0, 0, Vec::new());
    for (at, letter) in text.char_indices() {
        match (letter, depth) {
            ('(', _) => depth += 1,
            (')', 1..) => depth -= 1,
            (',' | ')', 0) => {
                found.extend(Some(text[start..at].trim()).filter(|it| !it.is_empty()));
                start = at + 1;
                if letter == ')' {
                    break;
                }
            }
            _ => {}
        }
    }
    found
}

fn wrapper(entry: &str) -> Option<String> {
    let (name, rest) = entry.split_once('@')?.1.split_once('(')?;
    let (mut loads, mut arguments) = (String::new(), Vec::new());
    for (index, parameter) in parameters(rest).into_iter().enumerate() {
        let ((ty, _), (typed, _)) = (parameter.split_once(' ')?, parameter.rsplit_once(' ')?);
        loads += &format!(
            "%slot{index} = getelementptr ptr, ptr %all, i64 {index}\n\
             %carrier{index} = load ptr, ptr %slot{index}\n"
        );
        if parameter.contains("byval(") {
            arguments.push(format!("{typed} %carrier{index}"));
        } else {
            loads += &format!("%value{index} = load {ty}, ptr %carrier{index}, align 1\n");
            arguments.push(format!("{typed} %value{index}"));
        }
    }
    let (plain, arguments) = (name.trim_matches('"'), arguments.join(", "));
    Some(format!(
        "define void @\"{ENTRY_PREFIX}{plain}\"(ptr %all) {{\n{loads}call void @{name}({arguments})\nret void\n}}\n"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_of_the_gpu_are_found_and_others_are_left() {
        let asm = r#"  %a = tail call i1 asm sideeffect "mov.pred $0, $1;", "=b,b"(i1 %b) #3"#;
        assert_eq!(
            device_call(asm),
            Some(("  %a = tail call i1 ", "mov.pred $0, $1;", "i1 %b) #3"))
        );
        let trap = "  call void @llvm.trap()";
        assert_eq!(device_call(trap), Some(("  call void ", "llvm.trap", ")")));
        for line in ["declare void @llvm.trap()", "  %a = call i8 @llvm.abs.i8(i8 %b, i1 false)"] {
            assert_eq!(device_call(line), None);
        }
    }

    #[test]
    fn parameters_keep_their_attributes_whole() {
        let found = parameters("i64 range(i64 0, 9) %a, ptr byval([3 x i8]) %b) #0 {");
        assert_eq!(found, ["i64 range(i64 0, 9) %a", "ptr byval([3 x i8]) %b"]);
        assert_eq!(parameters(") {"), [""; 0]);
    }
}
