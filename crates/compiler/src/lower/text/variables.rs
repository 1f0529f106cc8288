//! Reads a shard for a debug build, with its variables described as cuda-gdb needs them.
//!
//! This is a rewrite of text because the C API can change no compile unit, and before LLVM 22 read no
//! debug record.

use std::collections::HashMap;

use super::metadata::{Nodes, definition, field, fields, with_field};
use crate::debugging::is_debugged;
use crate::error::Error;
use crate::llvm::{Context, Function, Module};
use crate::shard::Shard;

/// In PTX's DWARF, the address class of a pointer that may point to any memory.
const GENERIC: &str = "12";

pub(in crate::lower) fn read<'c>(shard: &Shard, context: &'c Context) -> Result<Module<'c>, Error> {
    let module = Module::parse(context, "the shard", &shard.bitcode).map_err(Error::blame_input)?;
    let text = module.to_text();
    let nodes = Nodes::of(&text);
    let statics = statics(&module, &text, &nodes);
    let unit = *nodes.list("!llvm.dbg.cu").first().unwrap_or(&"");

    let (mut out, mut lines) = (String::new(), text.lines());
    let mut functions = module.definitions().into_iter();
    while let Some(line) = lines.next() {
        if line.starts_with("define ") {
            let body: Vec<_> = lines.by_ref().take_while(|line| *line != "}").collect();
            let function = functions.next().expect("the text has them in their order");
            out += &format!("{line}\n{}}}", rewrite_body(function, line, &body, &nodes));
        } else if let Some((name, node)) = definition(line) {
            out += &format!("{name} = {}", rewrite_node(name, node, unit, &statics));
        } else {
            out += line;
        }
        out.push('\n');
    }
    Module::parse(context, "the shard", out.as_bytes())
}

/// A static in GPU memory.
struct Static<'a> {
    /// Its `DIGlobalVariableExpression`.
    expression: &'a str,
    /// The type of what it holds. rustc gave it that of the header which stood for it.
    contents: String,
}

/// By their `DIGlobalVariable`s.
type Statics<'a> = HashMap<&'a str, Static<'a>>;

fn statics<'a>(module: &Module<'_>, text: &'a str, nodes: &Nodes<'a>) -> Statics<'a> {
    let lines = text.lines().filter(|line| line.starts_with('@'));
    let described = module.variables().into_iter().zip(lines).filter_map(|(storage, line)| {
        let (_, expression) = line.rsplit_once(", !dbg ").filter(|_| storage.address_space() > 0)?;
        let variable = nodes.field(expression, "var")?;
        let parameters = nodes.field(nodes.field(variable, "type")?, "templateParams")?;
        let element = nodes.field(nodes.list(parameters).first()?, "type")?;
        let (bytes, each) = (module.size_of(storage.value_type()), nodes.bytes_of(element)?);
        let contents = match storage.address_space() {
            crate::symbol::address_space::SHARED => format!(
                "!DICompositeType(tag: DW_TAG_array_type, baseType: {element}, size: {}, \
                 elements: !{{!DISubrange(count: {}, lowerBound: 0)}})",
                bytes * 8,
                bytes.checked_div(each)?
            ),
            _ => element.to_owned(),
        };
        Some((variable, Static { expression, contents }))
    });
    described.collect()
}

/// All goes into `unit`, as the assembler writes one table of lines.
fn rewrite_node(name: &str, node: &str, unit: &str, statics: &Statics<'_>) -> String {
    if name == "!llvm.dbg.cu" {
        format!("!{{{unit}}}")
    } else if name == unit {
        let mut globals = Vec::from_iter(statics.values().map(|it| it.expression));
        globals.sort_unstable();
        format!(
            "distinct !DICompileUnit(language: DW_LANG_Rust, file: {}, producer: \"cukiln\", \
             emissionKind: FullDebug, nameTableKind: None, globals: !{{{}}})",
            field(node, "file").unwrap_or_default(),
            globals.join(", ")
        )
    } else if let Some(Static { contents, .. }) = statics.get(name) {
        with_field(node, "type", contents)
    } else {
        with_field(&with_field(node, "unit", unit), "dwarfAddressSpace", GENERIC)
    }
}

/// Only a function that is not optimised keeps its variables: NVPTX cannot say where a value moves.
fn rewrite_body(function: Function<'_>, head: &str, body: &[&str], nodes: &Nodes<'_>) -> String {
    let is_record = |line: &&str| line.trim_start().starts_with("#dbg_");
    if !is_debugged(function) {
        return body.iter().filter(|line| !is_record(line)).flat_map(|line| [*line, "\n"]).collect();
    }
    let (mut copies, mut text) = (String::new(), body.join("\n") + "\n");
    // A large argument comes by address, but NVPTX finds a variable only in its own frame.
    for record in body.iter().copied().filter(is_record) {
        let [address, variable, "!DIExpression()", _] = fields(record)[..] else { continue };
        let number = address.strip_prefix("ptr %").and_then(|it| it.parse::<usize>().ok());
        let Some(number) = number.filter(|it| *it < function.parameters().count()) else { continue };
        let ty = nodes.field(variable, "type").unwrap_or_default();
        let is_result = number == 0 && head.contains(" sret(");
        let Some(bytes) = nodes.bytes_of(ty).filter(|_| !is_result && record.contains("#dbg_declare")) else { continue };
        let align = nodes.field(ty, "align").and_then(|it| it.parse().ok()).map_or(16, |bits: u64| bits / 8);
        let copy = format!("%argument.{number}");
        if !copies.contains(&format!("{copy} ")) {
            text = rename(&text, &format!("%{number}"), &copy);
            copies += &format!(
                "{copy} = alloca [{bytes} x i8], align {align}
                 call void @llvm.memcpy.p0.p0.i64(ptr {copy}, ptr %{number}, i64 {bytes}, i1 false)\n"
            );
        }
    }
    copies + &text
}

fn rename(text: &str, old: &str, new: &str) -> String {
    let mut parts = text.split(old);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let is_longer = part.starts_with(|it: char| it.is_ascii_digit());
        text + if is_longer { old } else { new } + part
    })
}
