//! Turns the calls that `core::fmt` makes through pointers into direct ones.
//!
//! The assembler takes such a call to reach every function of the image whose address is taken. One
//! kernel that formats a float would then give all that can panic its code and its registers. But
//! formatting calls only what the same kernel has just handed it. So kernels that can hand it the same
//! functions get a copy of their code, in which each call picks among those.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::{Builder, Call, Callee, Function, Linkage, Module, quoted};
use crate::lower::code::Code;
use crate::lower::legalise::formatting::FORMAT_CALL;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if !code.module.calls().into_iter().any(is_format_call) {
        return Ok(());
    }
    let (references, mut groups) = (References::of(&code.module), BTreeMap::<_, Vec<_>>::new());
    for (kernel, entry) in code.entries() {
        let (calls, targets) = calls_and_targets(&[entry], &references);
        if !calls.is_empty() {
            groups
                .entry(Vec::from_iter(targets.iter().map(|it| it.name())))
                .or_default()
                .push(&*kernel.entry);
        }
    }
    let groups: Vec<_> = groups.into_values().collect();
    if groups.len() > 1 {
        let whole = code.module.to_bitcode();
        for (number, entries) in groups.iter().enumerate().skip(1) {
            copy(&mut code.module, &whole, entries, number)?;
        }
    }

    let (module, mut text) = (&code.module, Dispatchers::default());
    let references = References::of(module);
    for (number, entries) in groups.iter().enumerate() {
        let entries: Vec<_> = entries.iter().filter_map(|entry| module.function(entry)).collect();
        let (calls, targets) = calls_and_targets(&entries, &references);
        calls.into_iter().for_each(|call| text.replace(call, &targets, number));
    }
    code.module
        .link_text(&text.definitions.into_values().chain(text.declarations).collect::<String>())?;
    code.internalise();
    code.export_variables();
    code.module.run("globaldce", None)
}

fn is_format_call(call: Call<'_>) -> bool {
    matches!(call.callee(), Callee::Pointer) && call.has_label(FORMAT_CALL)
}

/// The formatting calls that these kernels reach, and the functions that those may call.
fn calls_and_targets<'m>(
    entries: &[Function<'m>],
    references: &References<'m>,
) -> (Vec<Call<'m>>, Vec<Function<'m>>) {
    let reach = references.reach_all(entries.iter().map(|entry| entry.global()));
    let mut functions: Vec<_> = reach.order.iter().filter_map(|it| it.as_function()).collect();
    let calls: Vec<_> =
        functions.iter().flat_map(|it| it.calls()).filter(|it| is_format_call(*it)).collect();
    functions.retain(|it| {
        !it.is_declaration()
            && it.is_address_taken()
            && calls.iter().any(|call| call.called_type() == it.function_type())
    });
    functions.sort_by_key(|function| function.name());
    (calls, functions)
}

/// Gives these kernels their own copy of all that they reach in `whole`, but for exported variables.
fn copy(
    module: &mut Module<'_>,
    whole: &[u8],
    entries: &[&str],
    number: usize,
) -> Result<(), Error> {
    let context = module.context();
    module.replace_globals(|module| {
        let pairs = entries.iter().filter_map(|name| {
            let entry = module.function(name)?;
            entry.rename("");
            Some((entry.global(), module.declare(name, entry.function_type()).global()))
        });
        pairs.collect()
    });
    let mut source = Module::lazy(context, "the optimised code", whole)?;
    source.make_lazy_to_link(&format!(".copy{number}"));
    module.link(source)
}

/// Text IR for the functions that compare a pointer with each target, and call the one that it is.
#[derive(Default)]
struct Dispatchers {
    definitions: BTreeMap<String, String>,
    declarations: BTreeSet<String>,
}

impl Dispatchers {
    fn replace<'m>(&mut self, call: Call<'m>, targets: &[Function<'m>], group: usize) {
        // A call's last operand is what it calls.
        let operands: Vec<_> = call.operands().collect();
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let words: Vec<_> = types[..types.len() - 1].iter().map(ToString::to_string).collect();
        let name = format!("cukiln.format.{group}.{}", words.join("."));
        let dispatcher = call.module().declare(&name, call.ty().returned_by(&types));
        if !self.definitions.contains_key(&name) {
            let fitting = targets.iter().filter(|it| it.function_type() == call.called_type());
            let definition = self.define(&name, &words, fitting.copied());
            self.definitions.insert(name, definition);
        }
        call.replace_with(Builder::before(call.instruction()).call(dispatcher, &operands).value());
    }

    fn define<'m>(
        &mut self,
        name: &str,
        types: &[String],
        targets: impl Iterator<Item = Function<'m>>,
    ) -> String {
        let arguments: Vec<_> =
            types.iter().zip(0..).map(|(ty, index)| format!("{ty} %a{index}")).collect();
        let (arguments, mut body) = (arguments.join(", "), String::new());
        for (index, target) in targets.enumerate() {
            // A link cannot see an internal function.
            target.set_linkage(Linkage::External);
            let target = quoted(&target.name());
            self.declarations.insert(format!("declare i1 @{target}({})\n", types.join(", ")));
            writeln!(
                body,
                "%is{index} = icmp eq ptr %target, @{target}
                 br i1 %is{index}, label %call{index}, label %other{index}
                 call{index}:
                 %result{index} = call i1 @{target}({arguments})
                 ret i1 %result{index}
                 other{index}:"
            )
            .expect("a String takes any text");
        }
        let name = quoted(name);
        format!(
            "define i1 @{name}({arguments}, ptr %target) convergent {{\n{body}call void @llvm.trap()\nunreachable\n}}\n"
        )
    }
}
