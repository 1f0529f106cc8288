//! Puts snippets of text IR among a module's instructions.

use std::collections::BTreeMap;

use crate::Error;
use crate::llvm::{Linkage, Machine, Module, Opcode, Type, Value};

pub(super) struct Rewriter<'a> {
    pub(super) module: &'a Module<'a>,
    /// The name of the function that stands for each snippet, by its type and its body.
    snippets: BTreeMap<(String, String), String>,
}

/// Sets `to` to the integer `from`, which LLVM's back end then cannot see through. The assembler
/// removes the move.
pub(super) fn opaque(to: &str, bits: u32, from: &str) -> String {
    let (kind, register) = match bits {
        1 => ("pred", 'b'),
        16 => ("b16", 'h'),
        32 => ("b32", 'r'),
        64 => ("b64", 'l'),
        ..16 => {
            let hidden = opaque(&format!("{to}.hidden"), 16, &format!("{to}.wide"));
            return format!(
                "{to}.wide = zext i{bits} {from} to i16\n{hidden}{to} = trunc i16 {to}.hidden to i{bits}\n"
            );
        }
        _ => {
            let words = bits.div_ceil(32);
            let mut text = format!("{to}.0 = or i{bits} 0, 0\n");
            for word in 0..words {
                let (part, shift, next) = (format!("{to}.part{word}"), 32 * word, word + 1);
                text += &format!(
                    "{part}.shifted = lshr i{bits} {from}, {shift}
                     {part} = {narrow} i{bits} {part}.shifted to i32
                     {hidden}{part}.wide = {widen} i32 {part}.hidden to i{bits}
                     {part}.placed = shl i{bits} {part}.wide, {shift}
                     {to}.{next} = or i{bits} {to}.{word}, {part}.placed\n",
                    hidden = opaque(&format!("{part}.hidden"), 32, &part),
                    narrow = if bits < 32 { "zext" } else { "trunc" },
                    widen = if bits < 32 { "trunc" } else { "zext" },
                );
            }
            return format!("{text}{to} = or i{bits} {to}.{words}, 0\n");
        }
    };
    format!(
        "{to} = call i{bits} asm \"mov.{kind} $0, $1;\", \"={register},{register}\"(i{bits} {from}) \
         nounwind willreturn memory(none)\n"
    )
}

/// The name of the LLVM intrinsic that an instruction calls, without `llvm.` and its types.
pub(super) fn intrinsic_name(instruction: Value) -> Option<String> {
    let name = instruction.callee()?.name();
    Some(name.strip_prefix("llvm.")?.rsplit_once('.')?.0.to_owned())
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(module: &'a Module<'a>) -> Self {
        Self { module, snippets: BTreeMap::new() }
    }

    /// A snapshot, so that they may be replaced.
    pub(super) fn instructions(&self) -> Vec<Value> {
        self.module.instructions().collect()
    }

    /// Inserts `body`, which computes `%r` from the operands `%a`, `%b` and so on.
    pub(super) fn insert(
        &mut self,
        before: Value,
        result: Type,
        operands: &[Value],
        body: &str,
    ) -> Value {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let parameters: Vec<_> =
            types.iter().zip('a'..).map(|(ty, name)| format!("{ty} %{name}")).collect();
        let rest =
            format!("({}) alwaysinline {{\n{body}\nret {result} %r\n}}\n", parameters.join(", "));
        let unused = format!("cukiln.workaround.{}", self.snippets.len());
        let name = self.snippets.entry((result.to_string(), rest)).or_insert(unused);
        before.insert_call_before(self.module.declare(name, result.returned_by(&types)), operands)
    }

    /// Replaces an instruction with `body` over its first `count` operands.
    pub(super) fn replace(&mut self, instruction: Value, count: usize, body: &str) {
        let operands: Vec<_> = instruction.operands().take(count).collect();
        instruction.replace_with(self.insert(instruction, instruction.ty(), &operands, body));
    }

    /// Makes [`opaque`] an integer parameter of `function`, or an instruction in it that is no phi.
    pub(super) fn hide(&mut self, function: Value, value: Value) {
        // An `alloca` must stay ahead of what is inlined.
        let first = || function.instructions().find(|it| !it.is(Opcode::ALLOCA));
        let place = value.as_opcode().map(|_| value.next()).or_else(first);
        let hidden = self.hidden(place.expect("a block has a terminator"), value);
        value.redirect_uses(hidden);
        hidden.set_operand(0, value);
    }

    /// Inserts an [`opaque`] copy of an integer.
    pub(super) fn hidden(&mut self, before: Value, value: Value) -> Value {
        let bits = value.ty().bits().expect("only integers are hidden");
        self.insert(before, value.ty(), &[value], &opaque("%r", bits, "%a"))
    }

    /// Passes an integer operand through an instruction that the assembler keeps, and that leaves
    /// each byte in its place. It takes the low word, as a shift may leave the others unused.
    pub(super) fn hide_from_assembler(&mut self, user: Value, index: u32) {
        let operand = user.operand(index);
        let bits = operand.ty().bits().expect("only integers are hidden");
        let wide = bits.next_multiple_of(32);
        let words = format!("<{} x i32>", wide / 32);
        let (widen, narrow) = if bits < wide { ("zext", "trunc") } else { ("bitcast", "bitcast") };
        let body = format!(
            r#"%wide = {widen} i{bits} %a to i{wide}
            %words = bitcast i{wide} %wide to {words}
            %low = extractelement {words} %words, i32 0
            %same = call i32 asm "prmt.b32 $0, $1, 0, 0x3210;", "=r,r"(i32 %low) nounwind willreturn memory(none)
            %joined = insertelement {words} %words, i32 %same, i32 0
            %whole = bitcast {words} %joined to i{wide}
            %r = {narrow} i{wide} %whole to i{bits}"#
        );
        user.set_operand(index, self.insert(user, operand.ty(), &[operand], &body));
    }

    pub(super) fn finish(self, machine: &Machine) -> Result<(), Error> {
        if self.snippets.is_empty() {
            return Ok(());
        }
        let module = self.module;
        let define = |((result, rest), name): (&(String, String), &String)| {
            format!("define {result} @{name}{rest}")
        };
        module.link_text(&self.snippets.iter().map(define).collect::<String>(), machine)?;
        for name in self.snippets.values() {
            module.function(name).expect("it was just linked").set_linkage(Linkage::INTERNAL);
        }
        module.run("always-inline,globaldce", Some(machine))
    }
}
