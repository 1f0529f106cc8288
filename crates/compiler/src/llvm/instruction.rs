//! Blocks and instructions.

use std::ptr::{null, null_mut};

use super::api::{Ref, llvm};
use super::value::{FUNCTION_INDEX, attribute_kind};
use super::{Kind, Type, Value, copy_text, linked_list, metadata_kind, numbering};

/// `LLVMOpcode`, as LLVM 22 numbers it; see `numbering`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Opcode(pub(super) i32);

impl Opcode {
    pub(crate) const RETURN: Self = Self(1);
    pub(crate) const BRANCH: Self = Self(2);
    pub(crate) const ADD: Self = Self(8);
    pub(crate) const FADD: Self = Self(9);
    pub(crate) const SUB: Self = Self(10);
    pub(crate) const FSUB: Self = Self(11);
    pub(crate) const MUL: Self = Self(12);
    pub(crate) const FMUL: Self = Self(13);
    pub(crate) const SIGNED_DIVIDE: Self = Self(15);
    pub(crate) const SIGNED_REMAINDER: Self = Self(18);
    pub(crate) const FREM: Self = Self(19);
    pub(crate) const SHIFT_LEFT: Self = Self(20);
    pub(crate) const SHIFT_RIGHT: Self = Self(21);
    pub(crate) const SIGNED_SHIFT_RIGHT: Self = Self(22);
    pub(crate) const AND: Self = Self(23);
    pub(crate) const OR: Self = Self(24);
    pub(crate) const XOR: Self = Self(25);
    pub(crate) const ALLOCA: Self = Self(26);
    pub(crate) const LOAD: Self = Self(27);
    pub(crate) const STORE: Self = Self(28);
    pub(crate) const ELEMENT_ADDRESS: Self = Self(29);
    pub(crate) const TRUNCATE: Self = Self(30);
    pub(crate) const ZERO_EXTEND: Self = Self(31);
    pub(crate) const SIGN_EXTEND: Self = Self(32);
    pub(crate) const UNSIGNED_TO_FLOAT: Self = Self(35);
    pub(crate) const SIGNED_TO_FLOAT: Self = Self(36);
    pub(crate) const BITCAST: Self = Self(41);
    pub(crate) const COMPARE: Self = Self(42);
    pub(crate) const PHI: Self = Self(44);
    pub(crate) const CALL: Self = Self(45);
    pub(crate) const SELECT: Self = Self(46);
    pub(crate) const EXTRACT_VALUE: Self = Self(53);
    pub(crate) const COMPARE_EXCHANGE: Self = Self(56);
    pub(crate) const READ_MODIFY_WRITE: Self = Self(57);
    pub(crate) const FNEG: Self = Self(66);
    pub(crate) const FREEZE: Self = Self(68);
}

impl Opcode {
    /// Whether it only computes an integer, and so may run where it was not going to.
    pub(crate) fn is_integer_arithmetic(self) -> bool {
        // add, sub, mul; shifts and logic; integer casts; icmp; select.
        matches!(self.0, 8 | 10 | 12 | 20..=25 | 30..=32 | 42 | 46)
    }

    /// Whether it computes with floats, and so may make any NaN of any other.
    pub(crate) fn is_float_arithmetic(self) -> bool {
        // fadd, fsub, fmul, fdiv, frem; casts from floats; fcmp.
        matches!(self.0, 9 | 11 | 13 | 16 | 19 | 33 | 34 | 37 | 38 | 43)
    }
}

/// `LLVMIntPredicate`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Predicate(pub(super) i32);

impl Predicate {
    pub(crate) const ABOVE: Self = Self(34);
    pub(crate) const NOT_BELOW: Self = Self(35);
    pub(crate) const BELOW: Self = Self(36);
    pub(crate) const NOT_ABOVE: Self = Self(37);

    pub(crate) fn is_signed(self) -> bool {
        self.0 > Self::NOT_ABOVE.0
    }
}

/// `LLVMAtomicOrdering`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ordering(pub(super) i32);

impl Ordering {
    pub(crate) const RELAXED: Self = Self(2);
    pub(crate) const ACQUIRE: Self = Self(4);
    pub(crate) const RELEASE: Self = Self(5);
    pub(crate) const ACQUIRE_RELEASE: Self = Self(6);
    pub(crate) const SEQUENTIAL: Self = Self(7);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Block(pub(super) Ref);

impl Block {
    pub(crate) fn instructions(self) -> impl Iterator<Item = Value> {
        let next = |instruction| llvm!(LLVMGetNextInstruction(instruction));
        linked_list(llvm!(LLVMGetFirstInstruction(self.0)), next).map(Value)
    }

    pub(crate) fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub(crate) fn successors(self) -> impl Iterator<Item = Self> {
        let Value(terminator) = self.terminator();
        (0..llvm!(LLVMGetNumSuccessors(terminator)))
            .map(move |index| Self(llvm!(LLVMGetSuccessor(terminator, index))))
    }

    pub(crate) fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }
}

impl Value {
    /// The alignment that a call promises for a pointer argument.
    pub(crate) fn argument_alignment(self, index: u32) -> u64 {
        let attribute =
            llvm!(LLVMGetCallSiteEnumAttribute(self.0, index + 1, attribute_kind("align")));
        if attribute.is_null() { 1 } else { llvm!(LLVMGetEnumAttributeValue(attribute)) }
    }

    /// What a call copies for an argument, if that is `byval`.
    pub(crate) fn by_value_type(self, index: u32) -> Option<Type> {
        let attribute =
            llvm!(LLVMGetCallSiteEnumAttribute(self.0, index + 1, attribute_kind("byval")));
        (!attribute.is_null()).then(|| Type(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }

    /// Takes back a call's promise that the callee does not use the caller's stack.
    pub(crate) fn forbid_tail_call(self) {
        llvm!(LLVMSetTailCall(self.0, 0));
    }

    pub(crate) fn is_plain_load(self) -> bool {
        self.opcode() == Opcode::LOAD
            && self.atomic_scope().is_none()
            && llvm!(LLVMGetVolatile(self.0)) == 0
    }

    /// Promises that nothing changes what this load reads while the kernel runs.
    pub(crate) fn mark_invariant(self) {
        let context = self.context();
        let empty =
            llvm!(LLVMMetadataAsValue(context, llvm!(LLVMMDNodeInContext2(context, null(), 0))));
        llvm!(LLVMSetMetadata(self.0, metadata_kind(context, "invariant.load"), empty));
    }

    /// What it tests, if it compares integers or pointers.
    pub(crate) fn predicate(self) -> Option<Predicate> {
        self.is(Opcode::COMPARE).then(|| Predicate(llvm!(LLVMGetICmpPredicate(self.0))))
    }

    /// What this condition is the opposite of.
    pub(crate) fn negated(self) -> Option<Self> {
        let is_not = self.is(Opcode::XOR) && self.operand(1).as_integer() == Some(1);
        (is_not && self.ty().bits() == Some(1)).then(|| self.operand(0))
    }

    /// The value that this phi takes after `block`.
    pub(crate) fn incoming(self, block: Block) -> Option<Self> {
        let mut values = self.operands().zip(0..);
        let found =
            values.find(|(_, index)| llvm!(LLVMGetIncomingBlock(self.0, *index)) == block.0);
        found.map(|(value, _)| value)
    }

    /// Whether this value is an instruction with that opcode.
    pub(crate) fn is(self, opcode: Opcode) -> bool {
        self.as_opcode() == Some(opcode)
    }

    /// Its opcode, if this value is an instruction.
    pub(crate) fn as_opcode(self) -> Option<Opcode> {
        (self.kind() == Kind::INSTRUCTION).then(|| self.opcode())
    }

    /// The condition of a branch with two ways.
    pub(crate) fn condition(self) -> Self {
        Self(llvm!(LLVMGetCondition(self.0)))
    }

    pub(crate) fn set_condition(self, condition: Self) {
        llvm!(LLVMSetCondition(self.0, condition.0));
    }

    pub(crate) fn opcode(self) -> Opcode {
        numbering::opcode(llvm!(LLVMGetInstructionOpcode(self.0)))
    }

    pub(crate) fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    /// The instruction after this one, which must not be a terminator.
    pub(crate) fn next(self) -> Self {
        Self(llvm!(LLVMGetNextInstruction(self.0)))
    }

    /// What it calls, if it is a call.
    pub(crate) fn callee(self) -> Option<Self> {
        (self.opcode() == Opcode::CALL).then(|| Self(llvm!(LLVMGetCalledValue(self.0))))
    }

    pub(crate) fn called_type(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    pub(crate) fn set_callee(self, function: Self) {
        self.set_operand(llvm!(LLVMGetNumOperands(self.0)) as u32 - 1, function);
    }

    pub(crate) fn remove_call_attribute(self, name: &str) {
        llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, FUNCTION_INDEX, attribute_kind(name)));
    }

    /// The template, if this value is inline assembly.
    pub(crate) fn as_assembly(self) -> Option<String> {
        (self.kind() == Kind::ASSEMBLY)
            .then(|| copy_text(|len| llvm!(LLVMGetInlineAsmAsmString(self.0, len))))
    }

    /// Lets this floating-point operation fuse with another.
    pub(crate) fn allow_contraction(self) {
        const CONTRACT: u32 = 1 << 5;
        llvm!(LLVMSetFastMathFlags(self.0, llvm!(LLVMGetFastMathFlags(self.0)) | CONTRACT));
    }

    /// Its synchronisation scope, if it is an atomic operation or a fence.
    pub(crate) fn atomic_scope(self) -> Option<u32> {
        (llvm!(LLVMIsAtomic(self.0)) != 0).then(|| llvm!(LLVMGetAtomicSyncScopeID(self.0)))
    }

    pub(crate) fn set_atomic_scope(self, scope: u32) {
        llvm!(LLVMSetAtomicSyncScopeID(self.0, scope));
    }

    /// The ordering of a load, a store or a read-modify-write.
    pub(crate) fn ordering(self) -> Ordering {
        Ordering(llvm!(LLVMGetOrdering(self.0)))
    }

    pub(crate) fn set_ordering(self, ordering: Ordering) {
        llvm!(LLVMSetOrdering(self.0, ordering.0));
    }

    pub(crate) fn remove_metadata(self, kind: &str) {
        llvm!(LLVMSetMetadata(self.0, metadata_kind(self.context(), kind), null_mut()));
    }

    /// Gives one property, perhaps with a number, to the loop that these branches close.
    pub(crate) fn mark_loop(latches: &[Self], property: &str, number: Option<u64>) {
        let Some(context) = latches.first().map(|latch| latch.context()) else { return };
        let node = |operands: &[Ref]| {
            llvm!(LLVMMDNodeInContext2(context, operands.as_ptr(), operands.len()))
        };
        let mut operands =
            vec![llvm!(LLVMMDStringInContext2(context, property.as_ptr().cast(), property.len()))];
        let int32 = Type(llvm!(LLVMInt32TypeInContext(context)));
        operands.extend(number.map(|number| llvm!(LLVMValueAsMetadata(int32.integer(number).0))));
        // A loop's id is a node whose first operand is itself.
        let placeholder = llvm!(LLVMTemporaryMDNode(context, null(), 0));
        let id = node(&[placeholder, node(&operands)]);
        llvm!(LLVMMetadataReplaceAllUsesWith(placeholder, id));
        for latch in latches {
            llvm!(LLVMSetMetadata(
                latch.0,
                metadata_kind(context, "llvm.loop"),
                llvm!(LLVMMetadataAsValue(context, id))
            ));
        }
    }
}
