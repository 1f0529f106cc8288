//! Reads a shard for a debug build, with its variables described as cuda-gdb needs them.
//!
//! This is a rewrite of text because the C API can change no compile unit or type, and before LLVM 22 read
//! no debug record.

mod arguments;
mod captures;
mod enums;
mod metadata;
mod statics;

use std::collections::HashMap;

use self::arguments::Indirect;
use self::metadata::{GENERIC, Nodes, definition, field, with_field};
use crate::debugging::is_debugged;
use crate::error::Error;
use crate::llvm::{Context, Function, Module};
use crate::shard::Shard;

struct Rewriter<'a> {
    nodes: Nodes<'a>,
    /// The compile unit into which all goes, as the assembler writes one table of lines.
    unit: &'a str,
    /// The `DIGlobalVariableExpression`s of the statics in GPU memory.
    globals: Vec<&'a str>,
    /// The variables that get another type. Those of a function are known before the text defines them.
    types: HashMap<&'a str, String>,
    indirect: Vec<Indirect>,
}

pub(in crate::lower) fn read<'c>(shard: &Shard, context: &'c Context) -> Result<Module<'c>, Error> {
    let module = Module::parse(context, "the shard", &shard.bitcode).map_err(Error::blame_input)?;
    let text = module.to_text();
    let nodes = Nodes::of(&text);
    let statics = statics::of(&module, &text, &nodes);
    let mut rewriter = Rewriter {
        unit: nodes.list("!llvm.dbg.cu").first().unwrap_or(&""),
        globals: statics.iter().map(|it| it.expression).collect(),
        types: statics.into_iter().map(|it| (it.variable, it.contents)).collect(),
        indirect: Vec::new(),
        nodes,
    };

    let (mut out, mut lines) = (String::new(), text.lines());
    let mut functions = module.definitions().into_iter();
    while let Some(line) = lines.next() {
        out += &if line.starts_with("define ") {
            let function = functions.next().expect("the text has them in their order");
            let body = lines.by_ref().take_while(|line| *line != "}");
            format!("{line}\n{}}}\n", rewriter.body(function, body))
        } else if let Some((name, node)) = definition(line) {
            format!("{name} = {}\n", rewriter.node(name, node))
        } else {
            format!("{line}\n")
        };
    }
    let module = Module::parse(context, "the shard", out.as_bytes())?;
    rewriter.indirect.iter().for_each(|it| it.move_to_frame(&module));
    Ok(module)
}

impl<'a> Rewriter<'a> {
    fn body(&mut self, function: Function<'_>, lines: impl Iterator<Item = &'a str>) -> String {
        let (mut out, is_debugged) = (String::new(), is_debugged(function));
        let is_closure = function.name().contains("{closure}");
        // NVPTX cannot say where an optimised value moves.
        let kept = lines.filter(|line| is_debugged || !line.trim_start().starts_with("#dbg_"));
        for (number, line) in kept.enumerate() {
            self.indirect.extend(Indirect::of(function, line, &self.nodes));
            match captures::rewrite(function, line, number, &self.nodes).filter(|_| is_closure) {
                Some((variable, lines)) => {
                    self.types.insert(variable, captures::reference_to(variable, &self.nodes));
                    out += &lines;
                }
                None => out += line,
            }
            out.push('\n');
        }
        out
    }

    fn node(&self, name: &str, node: &str) -> String {
        if name == "!llvm.dbg.cu" {
            format!("!{{{}}}", self.unit)
        } else if name == self.unit {
            format!(
                "distinct !DICompileUnit(language: DW_LANG_Rust, file: {}, producer: \"cukiln\", \
                 emissionKind: FullDebug, nameTableKind: None, globals: !{{{}}})",
                field(node, "file").unwrap_or_default(),
                self.globals.join(", ")
            )
        } else if let Some(ty) = self.types.get(name) {
            with_field(node, "type", ty)
        } else if let Some(members) = enums::members(name, &self.nodes) {
            with_field(node, "elements", &members)
        } else {
            with_field(&with_field(node, "unit", self.unit), "dwarfAddressSpace", GENERIC)
        }
    }
}
