//! Reads a shard for a debug build, with its variables described as cuda-gdb needs them.
//!
//! This is a rewrite of text because the C API can change no compile unit, and before LLVM 22 read no
//! debug record.

use std::collections::HashMap;

use super::metadata::{Nodes, definition, field, fields, with_field};
use crate::debugging::is_debugged;
use crate::error::Error;
use crate::llvm::{Builder, Context, Function, Module, SourcePlace};
use crate::shard::Shard;
use crate::symbol::address_space;

/// In PTX's DWARF, the address class of a pointer that may point to any memory.
const GENERIC: &str = "12";

pub(in crate::lower) fn read<'c>(shard: &Shard, context: &'c Context) -> Result<Module<'c>, Error> {
    let module = Module::parse(context, "the shard", &shard.bitcode).map_err(Error::blame_input)?;
    let text = module.to_text();
    let nodes = Nodes::of(&text);
    let statics = statics(&module, &text, &nodes);
    let unit = *nodes.list("!llvm.dbg.cu").first().unwrap_or(&"");

    let (mut out, mut lines) = (String::new(), text.lines());
    let (mut functions, mut indirect) = (module.definitions().into_iter(), Vec::new());
    while let Some(line) = lines.next() {
        if line.starts_with("define ") {
            let mut body: Vec<_> = lines.by_ref().take_while(|line| *line != "}").collect();
            let function = functions.next().expect("the text has them in their order");
            // NVPTX cannot say where an optimised value moves.
            body.retain(|line| is_debugged(function) || !line.trim_start().starts_with("#dbg_"));
            let has_result = line.contains(" sret(");
            indirect.extend(
                body.iter().filter_map(|it| Indirect::of(function, has_result, it, &nodes)),
            );
            out += &format!("{line}\n{}\n}}", body.join("\n"));
        } else if let Some((name, node)) = definition(line) {
            out += &format!("{name} = {}", rewrite_node(name, node, unit, &statics));
        } else {
            out += line;
        }
        out.push('\n');
    }
    let module = Module::parse(context, "the shard", out.as_bytes())?;
    indirect.iter().for_each(|it| it.move_to_frame(&module));
    Ok(module)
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
        let (_, expression) =
            line.rsplit_once(", !dbg ").filter(|_| storage.address_space() > 0)?;
        let variable = nodes.field(expression, "var")?;
        let parameters = nodes.field(nodes.field(variable, "type")?, "templateParams")?;
        let element = nodes.field(nodes.list(parameters).first()?, "type")?;
        let (bytes, each) = (module.size_of(storage.value_type()), nodes.bytes_of(element)?);
        let contents = match storage.address_space() {
            address_space::SHARED => format!(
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

/// A variable that is an argument passed by address, as a large one is.
struct Indirect {
    function: String,
    argument: usize,
    bytes: u64,
    align: u32,
}

impl Indirect {
    /// The one that a line of `function` declares. A result is passed by address too, but must stay there.
    fn of(function: Function<'_>, has_result: bool, line: &str, nodes: &Nodes<'_>) -> Option<Self> {
        let record = line.trim_start().strip_prefix("#dbg_declare")?;
        let [address, variable, "!DIExpression()", _] = fields(record)[..] else { return None };
        // A shard's values have no names, and the arguments have the first numbers.
        let argument = address.strip_prefix("ptr %")?.parse().ok()?;
        let ty = nodes.field(variable, "type")?;
        let align = nodes.field(ty, "align")?.parse::<u32>().ok()? / 8;
        let is_argument =
            (usize::from(has_result)..function.parameters().count()).contains(&argument);
        is_argument.then_some(Self {
            function: function.name(),
            argument,
            bytes: nodes.bytes_of(ty)?,
            align,
        })
    }

    /// NVPTX can describe a variable only in its function's own frame. The callee owns such an argument,
    /// so it may work on a copy.
    fn move_to_frame(&self, module: &Module<'_>) {
        let function = module.function(&self.function).expect("the text had it");
        let argument = function.parameters().nth(self.argument).expect("it was counted");
        let first = function.instructions().next().expect("it has a body");
        let copy =
            Builder::before(first).alloca(module.context().bytes_type(self.bytes), self.align);
        argument.redirect_uses(copy.value());
        Builder::after(copy).memcpy(copy.value(), argument.value(), self.bytes, self.align);
        // A breakpoint on the function stops after the code of its heading.
        let heading = SourcePlace::of(function).map_or(0, |place| place.line);
        copy.next().expect("that is the copying").set_line(heading);
    }
}
