//! Lowers inline PTX, and calls of device functions that are not Rust.
//!
//! The library passes operands in an array of 64-bit slots. Each call gets a function of its own
//! that loads them, makes the real call and stores the results.

use std::collections::BTreeMap;
use std::fmt::Write;

use cukiln_catalog::{Effects, Memory};

use crate::error::Error;
use crate::llvm::{escaped, quoted};
use crate::lower::code::Code;
use crate::lower::foreign::{Request, requests};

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

    fn store(&mut self, slot: usize, ty: &str, value: &str) {
        self.line(format_args!("%to{slot} = getelementptr i64, ptr %slots, i64 {slot}"));
        self.line(format_args!("store {ty} {value}, ptr %to{slot}"));
    }

    fn inline_ptx(mut self, constraints: &[String], template: &str, is_pure: bool) -> String {
        let (mut outputs, mut inputs, mut tied) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, constraint) in constraints.iter().enumerate() {
            let register = constraint.trim_start_matches(['=', '+']);
            let ty = register_type(register.bytes().next().unwrap_or(b'l'));
            if register != constraint {
                outputs.push((format!("={register}"), ty));
            }
            match constraint.chars().next() {
                Some('=') => {}
                // A tied input goes after the other inputs, so that they keep their `$` numbers.
                Some('+') => tied.push((slot.to_string(), self.load(slot, ty))),
                _ => inputs.push((register.to_owned(), self.load(slot, ty))),
            }
        }
        let (input_constraints, arguments): (Vec<_>, Vec<_>) =
            inputs.into_iter().chain(tied).unzip();
        let (mut constraints, types): (Vec<_>, Vec<_>) = outputs.into_iter().unzip();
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
                self.store(0, ty, "%out");
            }
            _ => {
                let all = format!("{{{}}}", types.join(", "));
                self.line(format_args!("%out = call {all} {call}"));
                for (slot, ty) in types.iter().enumerate() {
                    self.line(format_args!("%out{slot} = extractvalue {all} %out, {slot}"));
                    self.store(slot, ty, &format!("%out{slot}"));
                }
            }
        }
        self.0
    }

    fn extern_call(mut self, symbol: &str, result: &str, parameters: &[&str]) -> String {
        let arguments: Vec<_> =
            parameters.iter().zip(1..).map(|(ty, slot)| self.load(slot, ty)).collect();
        let call = format!("call {result} @{symbol}({})", arguments.join(", "));
        if result == "void" {
            self.line(format_args!("{call}"));
        } else {
            self.line(format_args!("%out = {call}"));
            self.store(0, result, "%out");
        }
        self.0
    }
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, arch) = (&code.module, code.job.held_to());
    let (mut text, mut ptx_version, mut declared) = (String::new(), 0, BTreeMap::new());
    for (index, (call, request)) in requests(module)?.into_iter().enumerate() {
        let (literals, body) = match &request {
            Request::Ptx { floor, is_pure, constraints, template } => {
                if floor.is_met_by(arch) {
                    ptx_version = ptx_version.max(floor.ptx);
                }
                ("ptr, i64", Body::default().inline_ptx(constraints, template, *is_pure))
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
                (
                    "ptr, i64, ptr, i64",
                    Body::default().extern_call(&quoted(name), result, parameters),
                )
            }
        };
        let name = format!("cukiln.foreign.{index}");
        call.set_callee(module.declare(&name, call.called_type()));
        writeln!(text, "define void @{name}({literals}, ptr %slots) alwaysinline {{\nstart:\n{body}ret void\n}}")
            .expect("a String takes any text");
    }
    text.extend(declared.into_values());
    code.module.link_text(&text)?;
    code.require_ptx(ptx_version)
}
