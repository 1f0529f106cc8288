//! What every value has, and the checked casts to its subclasses.

use super::api::{LLVMValueRef, llvm};
use super::c_data::{copy_text, linked_list};
use super::enums::{Kind, Opcode};
use super::handles::{
    Argument, Call, Constant, Function, Global, Instruction, Module, Type, Value, Variable,
};
use super::numbering;

impl<'m> Value<'m> {
    /// Any handle as a plain value, through `Deref`.
    pub(crate) fn value(self) -> Self {
        self
    }

    pub(crate) fn module(self) -> &'m Module<'m> {
        self.module
    }

    /// Another value of the same module.
    pub(super) fn sibling(self, raw: LLVMValueRef) -> Self {
        Self::new(raw, self.module)
    }

    pub(crate) fn kind(self) -> Kind {
        numbering::kind(llvm!(LLVMGetValueKind(self.raw)))
    }

    pub(crate) fn ty(self) -> Type<'m> {
        Type::new(llvm!(LLVMTypeOf(self.raw)), self.module.context)
    }

    pub(crate) fn name(self) -> String {
        copy_text(|len| llvm!(LLVMGetValueName2(self.raw, len)))
    }

    /// The instruction or constant of each use.
    pub(super) fn all_users(self) -> impl Iterator<Item = Self> {
        let uses = linked_list(llvm!(LLVMGetFirstUse(self.raw)), |it| llvm!(LLVMGetNextUse(it)));
        uses.map(move |used| self.sibling(llvm!(LLVMGetUser(used))))
    }

    /// For an instruction or an argument. A constant's users may be in another module.
    pub(super) fn local_users(self) -> Vec<Instruction<'m>> {
        self.all_users().filter_map(Self::as_instruction).collect()
    }

    /// For an instruction or a constant, the only values that have operands.
    pub(super) fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.raw)) as u32
    }

    pub(super) fn operand_at(self, index: u32) -> Self {
        assert!(index < self.operand_count(), "there is no operand {index}");
        self.sibling(llvm!(LLVMGetOperand(self.raw, index)))
    }

    /// LLVM's `replaceAllUsesWith`. On a global it may free constants, so that needs `&mut Module`.
    pub(super) fn replace_all_uses_with(self, new: Self) {
        assert!(self.ty() == new.ty(), "a `{}` cannot replace a `{}`", new.ty(), self.ty());
        assert!(self != new, "a value cannot replace itself");
        llvm!(LLVMReplaceAllUsesWith(self.raw, new.raw_in(self.module)));
    }

    pub(crate) fn as_argument(self) -> Option<Argument<'m>> {
        (self.kind() == Kind::Argument).then_some(Argument(self))
    }

    pub(crate) fn as_constant(self) -> Option<Constant<'m>> {
        (llvm!(LLVMIsConstant(self.raw)) != 0).then_some(Constant(self))
    }

    pub(crate) fn as_function(self) -> Option<Function<'m>> {
        (self.kind() == Kind::Function).then_some(Function(Global(Constant(self))))
    }

    pub(crate) fn as_variable(self) -> Option<Variable<'m>> {
        (self.kind() == Kind::Variable).then_some(Variable(Global(Constant(self))))
    }

    /// The function or variable that it is.
    pub(crate) fn as_global(self) -> Option<Global<'m>> {
        matches!(self.kind(), Kind::Function | Kind::Variable).then_some(Global(Constant(self)))
    }

    pub(crate) fn as_instruction(self) -> Option<Instruction<'m>> {
        (self.kind() == Kind::Instruction).then_some(Instruction(self))
    }

    /// The instruction that it is, if that has this opcode.
    pub(crate) fn as_op(self, opcode: Opcode) -> Option<Instruction<'m>> {
        self.as_instruction().filter(|instruction| instruction.opcode() == opcode)
    }

    pub(crate) fn is(self, opcode: Opcode) -> bool {
        self.as_op(opcode).is_some()
    }

    pub(crate) fn as_call(self) -> Option<Call<'m>> {
        self.as_op(Opcode::Call).map(Call)
    }

    /// The number that it is, zero-extended, if it is a constant integer of up to 64 bits.
    pub(crate) fn as_integer(self) -> Option<u64> {
        // A splat vector may have this kind too.
        let fits = self.kind() == Kind::Int && self.ty().bits().is_some_and(|bits| bits <= 64);
        fits.then(|| llvm!(LLVMConstIntGetZExtValue(self.raw)))
    }
}
