//! Puts snippets of text IR among a module's instructions.
//!
//! Each is a call of a function that is only declared until a later pass
//! defines and inlines it. So a pass sees the instructions that earlier ones left, but not their snippets.

use std::collections::BTreeMap;

use crate::error::Error;
use crate::llvm::{Argument, Builder, Function, Instruction, Module, Type, Value};

const PREFIX: &str = "cukiln.snippet.";

/// The name of the function that stands for each snippet, by its result type and its definition.
#[derive(Default)]
pub(super) struct Snippets(BTreeMap<(String, String), String>);

impl Snippets {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Defines the functions of all snippets so far.
    pub(super) fn link(&mut self, module: &mut Module<'_>) -> Result<(), Error> {
        let define = |((result, rest), name)| format!("define {result} @{name}{rest}");
        module
            .link_helpers(&std::mem::take(&mut self.0).into_iter().map(define).collect::<String>())
    }
}

pub(super) fn is_snippet(function: Function<'_>) -> bool {
    function.name().starts_with(PREFIX)
}

pub(super) struct Rewriter<'m> {
    pub(super) module: &'m Module<'m>,
    snippets: &'m mut Snippets,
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

impl<'m> Rewriter<'m> {
    pub(super) fn new(module: &'m Module<'m>, snippets: &'m mut Snippets) -> Self {
        Self { module, snippets }
    }

    /// A snapshot, so that they may be replaced.
    pub(super) fn instructions(&self) -> Vec<Instruction<'m>> {
        self.module.instructions()
    }

    /// Inserts `body`, which computes `%r` from the operands `%a`, `%b` and so on.
    pub(super) fn insert(
        &mut self,
        builder: Builder<'m>,
        result: Type<'m>,
        operands: &[Value<'m>],
        body: &str,
    ) -> Instruction<'m> {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let parameters: Vec<_> =
            types.iter().zip('a'..).map(|(ty, name)| format!("{ty} %{name}")).collect();
        let rest =
            format!("({}) alwaysinline {{\n{body}\nret {result} %r\n}}\n", parameters.join(", "));
        let unused = format!("{PREFIX}{}", self.snippets.0.len());
        let name = self.snippets.0.entry((result.to_string(), rest)).or_insert(unused);
        builder.call(self.module.declare(name, result.returned_by(&types)), operands).instruction()
    }

    /// Of one or more `i32`s, as unsigned.
    pub(super) fn greatest(
        &mut self,
        builder: Builder<'m>,
        words: impl Iterator<Item = Value<'m>>,
    ) -> Value<'m> {
        let body = "%r = call i32 @llvm.umax.i32(i32 %a, i32 %b)";
        words
            .reduce(|a, b| self.insert(builder, a.ty(), &[a, b], body).value())
            .expect("there is one")
    }

    /// Replaces an instruction with `body` over its first `count` operands.
    pub(super) fn replace(&mut self, instruction: Instruction<'m>, count: usize, body: &str) {
        let operands: Vec<_> = instruction.operands().take(count).collect();
        let call = self.insert(Builder::before(instruction), instruction.ty(), &operands, body);
        instruction.replace_with(call.value());
    }

    /// Passes an integer result through an [`opaque`] `mov`, so that the back end cannot fold it
    /// into its users. The instruction must not be a phi.
    pub(super) fn hide(&mut self, instruction: Instruction<'m>) {
        let hidden = self.hidden(Builder::after(instruction), instruction.value());
        instruction.redirect_uses(hidden.value());
        hidden.set_operand(0, instruction.value());
    }

    /// Passes an integer parameter through an [`opaque`] `mov`.
    pub(super) fn hide_parameter(&mut self, parameter: Argument<'m>) {
        let start = Builder::before(parameter.function().first_after_allocas());
        let hidden = self.hidden(start, parameter.value());
        parameter.redirect_uses(hidden.value());
        hidden.set_operand(0, parameter.value());
    }

    /// Inserts an [`opaque`] copy of an integer.
    pub(super) fn hidden(&mut self, builder: Builder<'m>, value: Value<'m>) -> Instruction<'m> {
        let bits = value.ty().bits().expect("only integers are hidden");
        self.insert(builder, value.ty(), &[value], &opaque("%r", bits, "%a"))
    }

    /// Passes the low word of an integer operand through a `prmt` that leaves each byte in its
    /// place. The assembler keeps that instruction, and does not see through it. The higher words
    /// would not do, as a later shift may leave them unused.
    pub(super) fn hide_from_assembler(&mut self, user: Instruction<'m>, index: u32) {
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
        let hidden = self.insert(Builder::before(user), operand.ty(), &[operand], &body);
        user.set_operand(index, hidden.value());
    }
}
