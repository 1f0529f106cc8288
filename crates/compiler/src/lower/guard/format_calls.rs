//! Gives the methods of `core::fmt`'s traits numbers in place of addresses, and makes their calls direct.
//!
//! The assembler links each function whose address is taken, anywhere in the image, into every kernel
//! that takes an address. One kernel that formats a float would then give that code and its registers
//! to all that can panic. But formatting calls only what the same kernel has just handed it. So the
//! kernels that can hand it the same methods get a copy of their code, in which each call picks among
//! those.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::{Builder, Call, Callee, Function, Linkage, Module, quoted};
use crate::lower::code::Code;

/// The first number, which is no function's address.
const FIRST_NUMBER: u64 = 0xf0f0 << 48;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if !code.module.definitions().into_iter().any(is_method) {
        return Ok(());
    }
    let (references, mut groups) = (References::of(&code.module), BTreeMap::<_, Vec<_>>::new());
    for (kernel, entry) in code.entries() {
        let methods = reached(&[entry], &references).into_iter().filter(|it| is_method(*it));
        // A debugger should find one of each function, and registers matter little there.
        let names: BTreeSet<_> =
            methods.filter(|_| !code.job.is_debug).map(|method| method.name()).collect();
        groups.entry(names).or_default().push(&*kernel.entry);
    }
    // The first group keeps the code that is there. If some kernels format nothing, it is theirs.
    let (groups, whole) = (Vec::from_iter(groups.into_values()), code.module.to_bitcode());
    for (number, entries) in groups.iter().enumerate().skip(1) {
        copy(&mut code.module, &whole, entries, number)?;
    }
    code.internalise();
    code.export_variables();
    code.module.run("globaldce", None)?;

    let mut dispatchers = Dispatchers::default();
    code.module.replace_addresses(|module| {
        let (methods, others): (Vec<_>, Vec<_>) =
            module.definitions().into_iter().partition(|it| is_method(*it));
        let numbered: Vec<_> = methods.into_iter().zip(FIRST_NUMBER..).collect();
        let references = References::of(module);
        for (group, entries) in groups.iter().enumerate() {
            let entries: Vec<_> =
                entries.iter().filter_map(|entry| module.function(entry)).collect();
            let functions = reached(&entries, &references);
            let calls: Vec<_> = functions.iter().flat_map(|function| function.calls()).collect();
            for call in calls.into_iter().filter(|call| matches!(call.callee(), Callee::Pointer)) {
                let fits = |function: &Function<'_>| function.function_type() == call.called_type();
                let own = numbered.iter().filter(|(it, _)| fits(it) && functions.contains(it));
                let has_others = || others.iter().any(|it| fits(it) && it.is_address_taken());
                dispatchers.replace(call, group, own.copied().collect(), has_others);
            }
        }
        numbered
    });
    let Dispatchers { definitions, declarations } = dispatchers;
    code.module.link_text(&definitions.into_values().chain(declarations).collect::<String>())?;
    code.internalise();
    code.export_variables();
    code.module.run("globaldce", None)
}

/// Whether it is a formatting trait's method whose address is taken. Each returns a `fmt::Result`.
fn is_method(function: Function<'_>) -> bool {
    let name = function.name();
    // A standard library with legacy mangling names some `<impl core::fmt::Display for u8>::fmt`.
    let legacy = || {
        let (name, rest) = name.split_once("<impl core::fmt::")?.1.split_once(" for ")?;
        Some((name, rest.rsplit_once(">::")?.1))
    };
    let after_trait =
        name.rsplit_once(" as core::fmt::").and_then(|(_, rest)| rest.split_once(">::"));
    after_trait.or_else(legacy).is_some_and(|(name, method)| {
        name.chars().all(char::is_alphabetic) && !method.contains(['<', ':'])
    }) && function.value_type().to_string().starts_with("i1 (")
        && function.is_address_taken()
}

fn reached<'m>(entries: &[Function<'m>], references: &References<'m>) -> Vec<Function<'m>> {
    let reach = references.reach_all(entries.iter().map(|entry| entry.global()));
    reach.order.iter().filter_map(|it| it.as_function()).filter(|it| !it.is_declaration()).collect()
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

/// Text IR for the functions that call the method with a given number.
#[derive(Default)]
struct Dispatchers {
    definitions: BTreeMap<String, String>,
    declarations: BTreeSet<String>,
}

impl Dispatchers {
    /// Unless other functions of its type have addresses, a call that has no method's number traps.
    fn replace<'m>(
        &mut self,
        call: Call<'m>,
        group: usize,
        methods: Vec<(Function<'m>, u64)>,
        has_others: impl Fn() -> bool,
    ) {
        if methods.is_empty() {
            return;
        }
        // A call's last operand is what it calls.
        let operands: Vec<_> = call.operands().collect();
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let words: Vec<_> = types[..types.len() - 1].iter().map(ToString::to_string).collect();
        let name = format!("cukiln::format{group}::{}", words.join("_"));
        let dispatcher = call.module().declare(&name, call.ty().returned_by(&types));
        if !self.definitions.contains_key(&name) {
            let definition = self.define(&name, &words, &methods, has_others());
            self.definitions.insert(name, definition);
        }
        call.replace_with(Builder::before(call.instruction()).call(dispatcher, &operands).value());
    }

    fn define(
        &mut self,
        name: &str,
        types: &[String],
        methods: &[(Function<'_>, u64)],
        has_others: bool,
    ) -> String {
        let arguments: Vec<_> =
            types.iter().zip(0..).map(|(ty, index)| format!("{ty} %a{index}")).collect();
        let (arguments, mut body) = (arguments.join(", "), String::new());
        for (index, (method, number)) in methods.iter().enumerate() {
            // A link cannot see an internal function.
            method.set_linkage(Linkage::External);
            let method = quoted(&method.name());
            self.declarations.insert(format!("declare i1 @{method}({})\n", types.join(", ")));
            writeln!(
                body,
                "%is{index} = icmp eq i64 %number, {number}
                 br i1 %is{index}, label %call{index}, label %next{index}
                 call{index}:
                 %result{index} = call i1 @{method}({arguments})
                 ret i1 %result{index}
                 next{index}:"
            )
            .expect("a String takes any text");
        }
        let last = match has_others {
            true => format!("%result = call i1 %target({arguments}) convergent\nret i1 %result"),
            false => "call void @llvm.trap()\nunreachable".to_owned(),
        };
        format!(
            "define i1 @{}({arguments}, ptr %target) convergent {{
             %number = ptrtoint ptr %target to i64
             {body}{last}\n}}\n",
            quoted(name)
        )
    }
}
