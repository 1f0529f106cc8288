//! Blocks, and what instructions of any kind have.

use std::ptr::null_mut;

use super::api::{LLVMFastMathAllowContract, llvm};
use super::c_data::present;
use super::enums::{Opcode, Predicate};
use super::handles::{Block, Branch, Constant, Function, Global, Instruction, Phi, Value};
use super::numbering;

impl<'m> Block<'m> {
    /// Each instruction's successor is read before it is yielded, so the current one may be erased.
    pub(crate) fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        let first = present(llvm!(LLVMGetFirstInstruction(self.raw)));
        let first = first.map(|raw| Instruction(Value::new(raw, self.module)));
        std::iter::successors(first, |instruction| instruction.next())
    }

    pub(crate) fn first(self) -> Instruction<'m> {
        self.instructions().next().expect("a block has a terminator")
    }

    pub(crate) fn terminator(self) -> Instruction<'m> {
        Instruction(Value::new(llvm!(LLVMGetBasicBlockTerminator(self.raw)), self.module))
    }

    pub(crate) fn successors(self) -> impl Iterator<Item = Self> {
        let terminator = self.terminator().raw;
        (0..llvm!(LLVMGetNumSuccessors(terminator)))
            .map(move |index| Self::new(llvm!(LLVMGetSuccessor(terminator, index)), self.module))
    }

    /// Makes it lead to `new` where it led to `old`. No phi is changed.
    pub(crate) fn redirect(self, old: Self, new: Self) {
        for (_, index) in self.successors().zip(0..).filter(|(it, _)| *it == old) {
            llvm!(LLVMSetSuccessor(self.terminator().raw, index, new.raw_in(self.module)));
        }
    }

    /// Its terminator, if that is a `br` with a condition.
    pub(crate) fn branch(self) -> Option<Branch<'m>> {
        self.terminator().as_op(Opcode::Br).filter(|_| self.successors().count() == 2).map(Branch)
    }
}

impl<'m> Instruction<'m> {
    /// A call, an access or the like as a plain instruction, through `Deref`.
    pub(crate) fn instruction(self) -> Self {
        self
    }

    pub(crate) fn opcode(self) -> Opcode {
        numbering::opcode(llvm!(LLVMGetInstructionOpcode(self.raw)))
    }

    /// Panics if the instruction was erased.
    pub(crate) fn block(self) -> Block<'m> {
        Block::new(llvm!(LLVMGetInstructionParent(self.raw)), self.module)
    }

    pub(crate) fn function(self) -> Function<'m> {
        Function(Global(Constant(self.sibling(llvm!(LLVMGetBasicBlockParent(self.block().raw))))))
    }

    pub(crate) fn is_terminator(self) -> bool {
        self.block().terminator() == self
    }

    /// `None` after a terminator.
    pub(crate) fn next(self) -> Option<Self> {
        // LLVM follows the pointer to the block, which an erased instruction lacks.
        self.block();
        present(llvm!(LLVMGetNextInstruction(self.raw))).map(|raw| Self(self.sibling(raw)))
    }

    pub(crate) fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub(crate) fn operand(self, index: u32) -> Value<'m> {
        self.operand_at(index)
    }

    pub(crate) fn set_operand(self, index: u32, value: Value<'m>) {
        let is_block = |it: Value<'m>| it.ty().to_string() == "label";
        // LLVM casts a terminator's successors to blocks, unchecked.
        let old = self.operand(index);
        assert!(old.ty() == value.ty() || !is_block(old), "only a block can replace a block");
        llvm!(LLVMSetOperand(self.raw, index, value.raw_in(self.module)));
    }

    /// The instructions that use it, each once for each use.
    pub(crate) fn users(self) -> Vec<Instruction<'m>> {
        self.local_users()
    }

    pub(crate) fn redirect_uses(self, new: Value<'m>) {
        self.replace_all_uses_with(new);
    }

    /// Redirects every use to `new`, and erases the instruction.
    pub(crate) fn replace_with(self, new: Value<'m>) {
        self.redirect_uses(new);
        self.erase();
    }

    /// Takes an instruction that nothing uses out of its block. The module frees it later.
    pub(crate) fn erase(self) {
        assert!(!self.is_terminator(), "a block cannot lose its terminator");
        assert!(self.all_users().next().is_none(), "an erased instruction is still in use");
        llvm!(LLVMInstructionRemoveFromParent(self.raw));
        (0..self.operand_count()).for_each(|at| llvm!(LLVMSetOperand(self.raw, at, null_mut())));
        self.module.erased.borrow_mut().push(self.raw);
    }

    /// What it tests, if it is an `icmp`.
    pub(crate) fn predicate(self) -> Option<Predicate> {
        self.as_op(Opcode::ICmp)
            .and_then(|_| Predicate::from_raw(llvm!(LLVMGetICmpPredicate(self.raw))))
    }

    /// Whether it is an `or` of operands that share no bit.
    pub(crate) fn is_disjoint(self) -> bool {
        self.is(Opcode::Or) && llvm!(LLVMGetIsDisjoint(self.raw)) != 0
    }

    /// Whether it is a GEP that gives poison outside its object.
    pub(crate) fn is_in_bounds(self) -> bool {
        self.is(Opcode::GetElementPtr) && llvm!(LLVMIsInBounds(self.raw)) != 0
    }

    /// Whether it is an `lshr` or a `udiv` that gives poison if it leaves a remainder.
    pub(crate) fn is_exact(self) -> bool {
        matches!(self.opcode(), Opcode::LShr | Opcode::UDiv) && llvm!(LLVMGetExact(self.raw)) != 0
    }

    /// Whether it is a `sub` that gives poison below zero.
    pub(crate) fn is_natural_difference(self) -> bool {
        self.is(Opcode::Sub) && llvm!(LLVMGetNUW(self.raw)) != 0
    }

    pub(crate) fn as_phi(self) -> Option<Phi<'m>> {
        self.as_op(Opcode::Phi).map(Phi)
    }

    /// Lets this floating-point operation fuse with another.
    pub(crate) fn allow_contraction(self) {
        assert!(llvm!(LLVMCanValueUseFastMathFlags(self.raw)) != 0, "it is no float operation");
        let flags = llvm!(LLVMGetFastMathFlags(self.raw)) | LLVMFastMathAllowContract;
        llvm!(LLVMSetFastMathFlags(self.raw, flags));
    }
}

impl<'m> Branch<'m> {
    pub(crate) fn condition(self) -> Value<'m> {
        self.sibling(llvm!(LLVMGetCondition(self.raw)))
    }

    pub(crate) fn set_condition(self, condition: Value<'m>) {
        llvm!(LLVMSetCondition(self.raw, condition.raw_in(self.module)));
    }
}

impl<'m> Phi<'m> {
    pub(crate) fn add_incoming(self, block: Block<'m>, value: Value<'m>) {
        let (mut block, mut value) = (block.raw_in(self.module), value.raw_in(self.module));
        llvm!(LLVMAddIncoming(self.raw, &mut value, &mut block, 1));
    }

    /// The block after which it takes its operand `index`.
    pub(crate) fn source(self, index: u32) -> Block<'m> {
        assert!(index < self.operand_count(), "there is no operand {index}");
        Block::new(llvm!(LLVMGetIncomingBlock(self.raw, index)), self.module)
    }

    /// The value that it takes after `block`.
    pub(crate) fn incoming(self, block: Block<'m>) -> Option<Value<'m>> {
        let mut entries = self.operands().zip(0..);
        entries.find(|(_, index)| self.source(*index) == block).map(|(value, _)| value)
    }
}
