//! Inline PTX, and calls of device functions that are not Rust.
//!
//! The library passes operands in an array of 64-bit slots. Each call gets a function of its own
//! that loads them, makes the real call and stores the results.

use std::collections::BTreeMap;
use std::fmt::Write;

use cukiln_formats::arch::ComputeCapability;

use crate::Error;
use crate::constant::slice_argument;
use crate::llvm::{Machine, Module, Value};
use crate::symbol::{EXTERN_CALL, INLINE_PTX, quoted};

pub(super) enum Request {
    Ptx {
        min_cc: u32,
        min_ptx: u32,
        is_pure: bool,
        constraints: Vec<String>,
        template: String,
    },
    /// The registers are the result's and then the arguments'.
    Extern {
        name: String,
        registers: Vec<u8>,
    },
}

/// Each call of the two library functions, with what it asks for.
pub(super) fn requests(module: &Module<'_>) -> Result<Vec<(Value, Request)>, Error> {
    let [inline_ptx, extern_call] = [INLINE_PTX, EXTERN_CALL].map(|name| module.function(name));
    let parsed = module.instructions().filter_map(|call| {
        let callee = call.callee()?;
        let text = || String::from_utf8(slice_argument(call, 0)?).ok();
        let request = if Some(callee) == inline_ptx {
            text().and_then(|text| parse_ptx(&text))
        } else if Some(callee) == extern_call {
            text()
                .zip(slice_argument(call, 2))
                .map(|(name, registers)| Request::Extern { name, registers })
        } else {
            return None;
        };
        Some(request.map(|request| (call, request)).ok_or_else(|| {
            let caller = call.block().function().name();
            Error::BadInput(format!(
                "`{caller}` calls into cukiln's private functions without its macros"
            ))
        }))
    });
    parsed.collect()
}

fn parse_ptx(request: &str) -> Option<Request> {
    let mut fields = request.splitn(5, '\n');
    Some(Request::Ptx {
        min_cc: fields.next()?.parse().ok()?,
        min_ptx: fields.next()?.parse().ok()?,
        is_pure: fields.next()? == "pure",
        constraints: fields.next()?.split_terminator(',').map(str::to_owned).collect(),
        template: fields.next()?.to_owned(),
    })
}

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
                // After the inputs, so that the template's numbers hold.
                Some('+') => tied.push((slot.to_string(), self.load(slot, ty))),
                _ => inputs.push((register.to_owned(), self.load(slot, ty))),
            }
        }
        let (input_constraints, arguments): (Vec<_>, Vec<_>) =
            inputs.into_iter().chain(tied).unzip();
        let (mut constraints, types): (Vec<_>, Vec<_>) = outputs.into_iter().unzip();
        constraints.extend(input_constraints);
        constraints.extend((!is_pure).then(|| "~{memory}".to_owned()));
        let (effects, memory) =
            if is_pure { ("", "willreturn memory(none)") } else { ("sideeffect", "") };
        let (template, constraints, arguments) =
            (quoted(template), quoted(&constraints.join(",")), arguments.join(", "));
        let call = format!(
            "asm {effects} {template}, {constraints}({arguments}) convergent nounwind {memory}"
        );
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

/// Returns the PTX version that the calls need.
pub(super) fn link(
    module: &Module<'_>,
    machine: &Machine,
    requests: &[(Value, Request)],
    cc: ComputeCapability,
) -> Result<u32, Error> {
    let (mut text, mut ptx_version, mut declared) = (String::new(), 0, BTreeMap::new());
    for (index, (call, request)) in requests.iter().enumerate() {
        let (literals, body) = match request {
            Request::Ptx { min_cc, min_ptx, is_pure, constraints, template } => {
                if *min_cc <= cc.number() {
                    ptx_version = ptx_version.max(*min_ptx);
                }
                ("ptr, i64", Body::default().inline_ptx(constraints, template, *is_pure))
            }
            Request::Extern { name, registers } => {
                let types: Vec<_> = registers.iter().copied().map(register_type).collect();
                let (result, parameters) = types.split_first().unwrap_or((&"void", &[]));
                let declaration =
                    format!("declare {result} @{}({})\n", quoted(name), parameters.join(", "));
                if *declared.entry(name).or_insert(declaration.clone()) != declaration {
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
    module.link_text(&text, machine)?;
    Ok(ptx_version)
}
