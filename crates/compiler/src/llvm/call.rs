//! Calls.

use super::api::{
    LLVMAttributeFunctionIndex, LLVMAttributeRef, LLVMCCallConv, LLVMInlineAsmDialectIntel, llvm,
};
use super::c_data::{copy_text, present};
use super::enums::Kind;
use super::function::{flag_attribute, known_attribute};
use super::handles::{Call, Function, FunctionType, Type, Value};

/// What a call calls.
pub(crate) enum Callee<'m> {
    Function(Function<'m>),
    /// Inline assembly, with its template.
    Asm(String),
    Pointer,
}

/// All that a call of inline assembly says.
pub(crate) struct Assembly {
    pub(crate) template: String,
    pub(crate) constraints: String,
    pub(crate) is_intel_syntax: bool,
    pub(crate) has_side_effects: bool,
}

impl<'m> Call<'m> {
    fn called_value(self) -> Value<'m> {
        self.sibling(llvm!(LLVMGetCalledValue(self.raw)))
    }

    pub(crate) fn callee(self) -> Callee<'m> {
        let value = self.called_value();
        if value.kind() == Kind::InlineAsm {
            return Callee::Asm(copy_text(|len| llvm!(LLVMGetInlineAsmAsmString(value.raw, len))));
        }
        value.as_function().map_or(Callee::Pointer, Callee::Function)
    }

    pub(crate) fn assembly(self) -> Option<Assembly> {
        let Callee::Asm(template) = self.callee() else { return None };
        let raw = self.called_value().raw;
        Some(Assembly {
            template,
            constraints: copy_text(|len| llvm!(LLVMGetInlineAsmConstraintString(raw, len))),
            is_intel_syntax: llvm!(LLVMGetInlineAsmDialect(raw)) == LLVMInlineAsmDialectIntel,
            has_side_effects: llvm!(LLVMGetInlineAsmHasSideEffects(raw)) != 0,
        })
    }

    /// `None` unless the call is direct.
    pub(crate) fn called_function(self) -> Option<Function<'m>> {
        self.called_value().as_function()
    }

    pub(crate) fn called_type(self) -> FunctionType<'m> {
        FunctionType(Type::new(llvm!(LLVMGetCalledFunctionType(self.raw)), self.module.context))
    }

    pub(crate) fn set_callee(self, function: Function<'m>) {
        self.set_operand(self.operand_count() - 1, function.value());
    }

    /// They are its first operands.
    pub(crate) fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        self.operands().take(llvm!(LLVMGetNumArgOperands(self.raw)) as usize)
    }

    pub(crate) fn add_attribute(self, name: &str) {
        let attribute = flag_attribute(self.module.context, name);
        llvm!(LLVMAddCallSiteAttribute(self.raw, LLVMAttributeFunctionIndex, attribute));
    }

    pub(crate) fn remove_attribute(self, name: &str) {
        let kind = known_attribute(name);
        llvm!(LLVMRemoveCallSiteEnumAttribute(self.raw, LLVMAttributeFunctionIndex, kind));
    }

    /// The attributes of the result have the index 0, and those of the arguments follow.
    fn argument_attribute(self, index: u32, name: &str) -> Option<LLVMAttributeRef> {
        present(llvm!(LLVMGetCallSiteEnumAttribute(self.raw, index + 1, known_attribute(name))))
    }

    pub(crate) fn remove_argument_attribute(self, index: u32, name: &str) {
        llvm!(LLVMRemoveCallSiteEnumAttribute(self.raw, index + 1, known_attribute(name)));
    }

    /// The alignment that it promises for a pointer argument.
    pub(crate) fn argument_alignment(self, index: u32) -> u64 {
        let attribute = self.argument_attribute(index, "align");
        attribute.map_or(1, |attribute| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// The type that it copies for an argument, if that is `byval`.
    pub(crate) fn byval_type(self, index: u32) -> Option<Type<'m>> {
        let attribute = self.argument_attribute(index, "byval")?;
        Some(Type::new(llvm!(LLVMGetTypeAttributeValue(attribute)), self.module.context))
    }

    /// Removes the `tail` marker, which promises that the callee does not use the caller's stack.
    pub(crate) fn forbid_tail_call(self) {
        llvm!(LLVMSetTailCall(self.raw, 0));
    }

    pub(crate) fn use_c_convention(self) {
        llvm!(LLVMSetInstructionCallConv(self.raw, LLVMCCallConv));
    }
}
