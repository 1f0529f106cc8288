//! Lowers inline PTX, and calls of device functions that are not Rust.
//!
//! The library passes an array of 64-bit slots, which hold a device function's operands or the addresses of
//! inline PTX's. Each call gets a function of its own that loads them, makes the real call and stores the results.

use std::collections::BTreeMap;
use std::fmt::Write;

use cukiln_catalog::{Effects, Memory};

use crate::error::Error;
use crate::llvm::{escaped, quoted};
use crate::lower::code::Code;
use crate::lower::foreign::{PtxOperand, Request, requests};

fn register_type(register: u8) -> &'static str {
    match register {
        b'h' => "i16",
        b'r' => "i32",
        b'f' => "float",
        b'd' => "double",
        b'v' => "void",
        _ => "i64",
    }
}

/// The template with CUDA's `%0` as what stands for that operand, and `%%` as `%`.
fn llvm_template(source: &str, operands: &[String]) -> Result<String, Error> {
    let escaped = source.replace('$', "$$");
    let (mut template, mut rest) = (String::new(), escaped.as_str());
    while let Some((before, after)) = rest.split_once('%') {
        template.push_str(before);
        rest = after.trim_start_matches(|next: char| next.is_ascii_digit());
        let number = &after[..after.len() - rest.len()];
        if number.is_empty() {
            template.push('%');
            rest = after.strip_prefix('%').unwrap_or(after);
        } else {
            template +=
                number.parse().ok().and_then(|index: usize| operands.get(index)).ok_or_else(
                    || {
                        Error::BadInput(format!(
                            "there is no operand %{number} in the inline PTX {source:?}"
                        ))
                    },
                )?;
        }
    }
    Ok(template + rest)
}

/// Builds the body of one call's function.
#[derive(Default)]
struct Body(String);

impl Body {
    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        writeln!(self.0, "{line}").expect("a String takes any text");
    }

    /// Returns the typed value. The host is little-endian, so a slot's low bits come first.
    fn load(&mut self, slot: usize, ty: &str) -> String {
        self.line(format_args!("%from{slot} = getelementptr i64, ptr %slots, i64 {slot}"));
        self.line(format_args!("%in{slot} = load {ty}, ptr %from{slot}"));
        format!("{ty} %in{slot}")
    }

    /// Defines and returns the address of an operand of inline PTX, or of one of its elements.
    fn element(&mut self, slot: usize, index: usize, ty: &str) -> String {
        let name = format!("%at{slot}.{index}");
        self.line(format_args!("{name}.slot = getelementptr ptr, ptr %slots, i64 {slot}"));
        self.line(format_args!("{name}.first = load ptr, ptr {name}.slot"));
        self.line(format_args!("{name} = getelementptr {ty}, ptr {name}.first, i64 {index}"));
        name
    }

    fn read(&mut self, address: &str, ty: &str) -> String {
        self.line(format_args!("{address}.value = load {ty}, ptr {address}"));
        format!("{ty} {address}.value")
    }

    fn inline_ptx(
        mut self,
        operands: &[PtxOperand],
        template: &str,
        is_pure: bool,
    ) -> Result<String, Error> {
        let (mut outputs, mut inputs, mut tied) = (Vec::new(), Vec::new(), Vec::new());
        let mut in_template = Vec::new();
        for (slot, PtxOperand { constraint, len }) in operands.iter().enumerate() {
            let register = constraint.trim_start_matches(['=', '+']);
            let (ty, mut numbers) =
                (register_type(register.bytes().last().unwrap_or(b'l')), Vec::new());
            for index in 0..len.unwrap_or(1) {
                let (address, number) =
                    (self.element(slot, index, ty), outputs.len() + inputs.len());
                match constraint.chars().next() {
                    Some('=') => {}
                    // A tied input goes after the other inputs, so that they keep their `$` numbers.
                    Some('+') => tied.push((number.to_string(), self.read(&address, ty))),
                    _ => inputs.push((register.to_owned(), self.read(&address, ty))),
                }
                if register != constraint {
                    outputs.push((format!("={register}"), (ty, address)));
                }
                numbers.push(format!("${{{number}}}"));
            }
            let numbers = numbers.join(", ");
            in_template.push(if len.is_some() { format!("{{{numbers}}}") } else { numbers });
        }
        let template = &llvm_template(template, &in_template)?;
        let (input_constraints, arguments): (Vec<_>, Vec<_>) =
            inputs.into_iter().chain(tied).unzip();
        let (mut constraints, (types, addresses)): (Vec<_>, (Vec<_>, Vec<_>)) =
            outputs.into_iter().unzip();
        constraints.extend(input_constraints);
        // The user's PTX may hold a warp-level instruction, so the call is `convergent`.
        let effects = if is_pure {
            Effects::WARP
        } else {
            Effects { memory: Memory::Writes, ..Effects::WARP }
        };
        let (template, constraints) = (escaped(template), escaped(&constraints.join(",")));
        let call = effects.inline_ptx(&template, &constraints, &arguments.join(", "));
        match types[..] {
            [] => self.line(format_args!("call void {call}")),
            [ty] => {
                self.line(format_args!("%out = call {ty} {call}"));
                self.line(format_args!("store {ty} %out, ptr {}", addresses[0]));
            }
            _ => {
                let all = format!("{{{}}}", types.join(", "));
                self.line(format_args!("%out = call {all} {call}"));
                for (slot, (ty, address)) in types.iter().zip(addresses).enumerate() {
                    self.line(format_args!("%out{slot} = extractvalue {all} %out, {slot}"));
                    self.line(format_args!("store {ty} %out{slot}, ptr {address}"));
                }
            }
        }
        Ok(self.0)
    }

    fn extern_call(mut self, symbol: &str, result: &str, parameters: &[&str]) -> String {
        let arguments: Vec<_> =
            parameters.iter().zip(1..).map(|(ty, slot)| self.load(slot, ty)).collect();
        let call = format!("call {result} @{symbol}({})", arguments.join(", "));
        if result == "void" {
            self.line(format_args!("{call}"));
        } else {
            self.line(format_args!("%out = {call}"));
            self.line(format_args!("store {result} %out, ptr %slots"));
        }
        self.0
    }
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, arch) = (&code.module, code.job.held_to());
    let (mut text, mut ptx_version, mut declared) = (String::new(), 0, BTreeMap::new());
    for (index, (call, request)) in requests(module)?.into_iter().enumerate() {
        let body = match &request {
            Request::Ptx { floor, is_pure, operands, template } => {
                if floor.is_met_by(arch) {
                    ptx_version = ptx_version.max(floor.ptx);
                }
                Body::default().inline_ptx(operands, template, *is_pure)?
            }
            Request::Extern { name, registers } => {
                let types: Vec<_> = registers.iter().copied().map(register_type).collect();
                let (result, parameters) = types.split_first().unwrap_or((&"void", &[]));
                let declaration =
                    format!("declare {result} @{}({})\n", quoted(name), parameters.join(", "));
                if *declared.entry(name.clone()).or_insert(declaration.clone()) != declaration {
                    return Err(Error::BadInput(format!(
                        "the device function `{name}` is declared with two different types"
                    )));
                }
                Body::default().extern_call(&quoted(name), result, parameters)
            }
        };
        let name = format!("cukiln.foreign.{index}");
        call.set_callee(module.declare(&name, call.called_type()));
        writeln!(text, "define void @{name}(ptr, i64, ptr, i64, ptr %slots) alwaysinline {{\nstart:\n{body}ret void\n}}")
            .expect("a String takes any text");
    }
    text.extend(declared.into_values());
    code.module.link_text(&text)?;
    code.require_ptx(ptx_version)
}
