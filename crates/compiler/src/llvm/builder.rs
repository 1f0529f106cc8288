//! Makes and moves instructions.

use std::ffi::c_char;

use super::api::{LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, llvm};
use super::enums::{Opcode, Ordering, Predicate};
use super::handles::{Access, Block, Call, Function, Instruction, Module, Phi, Type, Value};
use super::memory::Scope;

const UNNAMED: *const c_char = c"".as_ptr();

/// Inserts instructions before one that exists, and gives them its source line.
///
/// LLVM folds an operation on constants, so the methods for those return a plain value.
#[derive(Clone, Copy)]
pub(crate) struct Builder<'m>(Instruction<'m>);

fn with_builder<'m>(
    module: &'m Module<'m>,
    build: impl FnOnce(LLVMBuilderRef) -> LLVMValueRef,
) -> Value<'m> {
    let builder = llvm!(LLVMCreateBuilderInContext(module.context.raw));
    let built = build(builder);
    llvm!(LLVMDisposeBuilder(builder));
    Value::new(built, module)
}

impl<'m> Function<'m> {
    /// Gives this declaration a body that is one `unreachable`, and returns a builder before that.
    pub(crate) fn define_as_unreachable(self) -> Builder<'m> {
        assert!(self.is_declaration(), "`{}` has a body already", self.name());
        self.append_block()
    }

    /// Adds a block that is one `unreachable`, and returns a builder before that.
    pub(crate) fn append_block(self) -> Builder<'m> {
        let block =
            llvm!(LLVMAppendBasicBlockInContext(self.module.context.raw, self.raw, UNNAMED));
        Builder(Instruction(with_builder(self.module, |builder| {
            llvm!(LLVMPositionBuilderAtEnd(builder, block));
            llvm!(LLVMBuildUnreachable(builder))
        })))
    }
}

impl<'m> Builder<'m> {
    pub(crate) fn before(place: Instruction<'m>) -> Self {
        Self(place)
    }

    /// For a phi, after the last of its block.
    pub(crate) fn after(place: Instruction<'m>) -> Self {
        match place.as_phi() {
            Some(_) => Self::after_phis(place.block()),
            None => Self(place.next().expect("nothing can follow a terminator")),
        }
    }

    pub(crate) fn after_phis(block: Block<'m>) -> Self {
        Self(block.instructions().find(|it| it.as_phi().is_none()).expect("a block has an end"))
    }

    pub(crate) fn block(self) -> Block<'m> {
        self.0.block()
    }

    /// Puts a branch in place of the `unreachable` that this builder stands before.
    pub(crate) fn branch(self, condition: Value<'m>, targets: [Block<'m>; 2]) {
        assert!(condition.ty().bits() == Some(1), "a `{}` is no condition", condition.ty());
        let (condition, [yes, no]) =
            (self.raw(condition), targets.map(|it| it.raw_in(self.0.module)));
        self.terminate(|builder| llvm!(LLVMBuildCondBr(builder, condition, yes, no)));
    }

    /// Like [`Self::branch`], with no condition.
    pub(crate) fn jump(self, target: Block<'m>) {
        let target = target.raw_in(self.0.module);
        self.terminate(|builder| llvm!(LLVMBuildBr(builder, target)));
    }

    fn terminate(self, build: impl FnOnce(LLVMBuilderRef) -> LLVMValueRef) {
        assert!(self.0.is(Opcode::Unreachable), "the block has its end already");
        let block = self.block().raw;
        with_builder(self.0.module, |builder| {
            llvm!(LLVMPositionBuilderAtEnd(builder, block));
            build(builder)
        });
        self.0.erase();
    }

    fn build(self, build: impl FnOnce(LLVMBuilderRef) -> LLVMValueRef) -> Value<'m> {
        // LLVM follows the pointer to the block, which an erased instruction lacks.
        self.0.block();
        with_builder(self.0.module, |builder| {
            llvm!(LLVMPositionBuilderBefore(builder, self.0.raw));
            build(builder)
        })
    }

    fn raw(self, value: Value<'m>) -> LLVMValueRef {
        value.raw_in(self.0.module)
    }

    fn pointer(self, value: Value<'m>) -> LLVMValueRef {
        assert!(value.ty().address_space().is_some(), "a `{}` is no pointer", value.ty());
        self.raw(value)
    }

    fn integer(self, value: Value<'m>) -> LLVMValueRef {
        assert!(value.ty().bits().is_some(), "a `{}` is no integer", value.ty());
        self.raw(value)
    }

    pub(crate) fn call(self, function: Function<'m>, arguments: &[Value<'m>]) -> Call<'m> {
        let (ty, types): (_, Vec<_>) =
            (function.function_type(), arguments.iter().map(|it| it.ty()).collect());
        let given = ty.result().returned_by(&types);
        assert!(given == ty, "`{}` is a `{}`, not a `{}`", function.name(), *ty, *given);
        let mut raw: Vec<_> = arguments.iter().map(|argument| self.raw(*argument)).collect();
        let (callee, first, count) =
            (self.raw(function.value()), raw.as_mut_ptr(), raw.len() as u32);
        Call(Instruction(self.build(|builder| {
            llvm!(LLVMBuildCall2(builder, ty.raw, callee, first, count, UNNAMED))
        })))
    }

    pub(crate) fn fence(self, ordering: Ordering, scope: Scope<'_>) {
        let id = scope.id_in(self.0.module.context);
        self.build(|builder| llvm!(LLVMBuildFenceSyncScope(builder, ordering as u32, id, UNNAMED)));
    }

    /// A stack slot with the type's own alignment, or with `align` if that is more.
    pub(crate) fn alloca(self, ty: Type<'m>, align: u32) -> Instruction<'m> {
        let ty = ty.sized_in(self.0.module.context);
        let slot = self.build(|builder| llvm!(LLVMBuildAlloca(builder, ty, UNNAMED)));
        aligned(slot, llvm!(LLVMGetAlignment(slot.raw)).max(align))
    }

    pub(crate) fn load(self, ty: Type<'m>, address: Value<'m>, align: u32) -> Access<'m> {
        let (ty, address) = (ty.sized_in(self.0.module.context), self.pointer(address));
        Access(aligned(
            self.build(|builder| llvm!(LLVMBuildLoad2(builder, ty, address, UNNAMED))),
            align,
        ))
    }

    pub(crate) fn store(self, value: Value<'m>, address: Value<'m>, align: u32) {
        value.ty().sized_in(self.0.module.context);
        let address = self.pointer(address);
        aligned(
            self.build(|builder| llvm!(LLVMBuildStore(builder, self.raw(value), address))),
            align,
        );
    }

    pub(crate) fn memcpy(self, to: Value<'m>, from: Value<'m>, len: u64, align: u32) {
        assert!(align.is_power_of_two(), "{align} is no alignment");
        let module = self.0.module;
        let len = module.integer(module.context.integer_type(64), len).raw;
        let (to, from) = (self.pointer(to), self.pointer(from));
        self.build(|builder| llvm!(LLVMBuildMemCpy(builder, to, align, from, align, len)));
    }

    /// An `inbounds` GEP: the address of element `index` in an array of `ty` at `base`.
    pub(crate) fn element_address(
        self,
        ty: Type<'m>,
        base: Value<'m>,
        index: Value<'m>,
    ) -> Value<'m> {
        let ty = ty.sized_in(self.0.module.context);
        let (base, mut index) = (self.pointer(base), self.integer(index));
        self.build(|builder| {
            llvm!(LLVMBuildInBoundsGEP2(builder, ty, base, &mut index, 1, UNNAMED))
        })
    }

    pub(crate) fn select(self, condition: Value<'m>, [yes, no]: [Value<'m>; 2]) -> Value<'m> {
        assert!(condition.ty().bits() == Some(1) && yes.ty() == no.ty(), "a select is mistyped");
        let [condition, yes, no] = [condition, yes, no].map(|value| self.raw(value));
        self.build(|builder| llvm!(LLVMBuildSelect(builder, condition, yes, no, UNNAMED)))
    }

    pub(crate) fn not(self, value: Value<'m>) -> Value<'m> {
        let value = self.integer(value);
        self.build(|builder| llvm!(LLVMBuildNot(builder, value, UNNAMED)))
    }

    pub(crate) fn freeze(self, value: Value<'m>) -> Value<'m> {
        let is_pointer = value.ty().address_space().is_some();
        let value = if is_pointer { self.pointer(value) } else { self.integer(value) };
        self.build(|builder| llvm!(LLVMBuildFreeze(builder, value, UNNAMED)))
    }

    /// Freezes a result, and has all its users take that.
    pub(crate) fn freeze_for_users(self, original: Instruction<'m>) -> Value<'m> {
        let frozen = self.freeze(original.value());
        original.redirect_uses(frozen);
        frozen
            .as_instruction()
            .expect("its operand is no constant")
            .set_operand(0, original.value());
        frozen
    }

    /// The bits of an address that `mask` has.
    pub(crate) fn address_bits(self, address: Value<'m>, mask: u32) -> Value<'m> {
        let (module, word) = (self.0.module, self.0.module.context.integer_type(32));
        let (address, mask) = (self.pointer(address), module.integer(word, mask.into()).raw);
        let low =
            self.build(|builder| llvm!(LLVMBuildPtrToInt(builder, address, word.raw, UNNAMED)));
        self.build(|builder| llvm!(LLVMBuildAnd(builder, low.raw, mask, UNNAMED)))
    }

    pub(crate) fn trunc(self, value: Value<'m>, bits: u32) -> Value<'m> {
        assert!(value.ty().bits() >= Some(bits), "a `{}` cannot be cut to {bits} bits", value.ty());
        let (value, ty) = (self.raw(value), self.0.module.context.integer_type(bits).raw);
        self.build(|builder| llvm!(LLVMBuildTrunc(builder, value, ty, UNNAMED)))
    }

    pub(crate) fn zext(self, value: Value<'m>, bits: u32) -> Value<'m> {
        let (value, ty) = self.widening(value, bits);
        self.build(|builder| llvm!(LLVMBuildZExt(builder, value, ty, UNNAMED)))
    }

    pub(crate) fn sext(self, value: Value<'m>, bits: u32) -> Value<'m> {
        let (value, ty) = self.widening(value, bits);
        self.build(|builder| llvm!(LLVMBuildSExt(builder, value, ty, UNNAMED)))
    }

    fn widening(self, value: Value<'m>, bits: u32) -> (LLVMValueRef, LLVMTypeRef) {
        assert!(value.ty().bits() <= Some(bits), "a `{}` has more than {bits} bits", value.ty());
        (self.integer(value), self.0.module.context.integer_type(bits).raw)
    }

    pub(crate) fn or(self, [a, b]: [Value<'m>; 2]) -> Value<'m> {
        assert!(a.ty() == b.ty(), "a `{}` cannot be joined with a `{}`", a.ty(), b.ty());
        let [a, b] = [a, b].map(|side| self.integer(side));
        self.build(|builder| llvm!(LLVMBuildOr(builder, a, b, UNNAMED)))
    }

    pub(crate) fn icmp(self, predicate: Predicate, [a, b]: [Value<'m>; 2]) -> Value<'m> {
        assert!(a.ty() == b.ty(), "a `{}` cannot be compared with a `{}`", a.ty(), b.ty());
        let [a, b] = [a, b].map(|side| self.integer(side));
        self.build(|builder| llvm!(LLVMBuildICmp(builder, predicate as u32, a, b, UNNAMED)))
    }

    pub(crate) fn phi(self, incoming: impl AsRef<[(Block<'m>, Value<'m>)]>) -> Phi<'m> {
        let phi = self.empty_phi(incoming.as_ref()[0].1.ty());
        incoming.as_ref().iter().for_each(|&(block, value)| phi.add_incoming(block, value));
        phi
    }

    fn empty_phi(self, ty: Type<'m>) -> Phi<'m> {
        let ty = ty.raw_in(self.0.module.context);
        Phi(Instruction(self.build(|builder| llvm!(LLVMBuildPhi(builder, ty, UNNAMED)))))
    }

    /// A copy of any instruction. That of a phi has no entries yet, and that of a terminator ends the block.
    pub(super) fn duplicate(self, original: Instruction<'m>) -> Instruction<'m> {
        if original.is(Opcode::Phi) {
            return self.empty_phi(original.ty()).0;
        }
        if !original.is_terminator() {
            return self.copy(original, &[]);
        }
        let clone = llvm!(LLVMInstructionClone(self.raw(original.value())));
        self.terminate(|builder| {
            llvm!(LLVMInsertIntoBuilder(builder, clone));
            clone
        });
        Instruction(self.0.sibling(clone))
    }

    /// An instruction like `original`, with other operands.
    pub(crate) fn copy(self, original: Instruction<'m>, operands: &[Value<'m>]) -> Instruction<'m> {
        assert!(
            !original.is_terminator() && original.opcode() != Opcode::Phi,
            "it cannot be copied"
        );
        let clone =
            Instruction(self.0.sibling(llvm!(LLVMInstructionClone(self.raw(original.value())))));
        self.insert(clone);
        (0..).zip(operands).for_each(|(index, operand)| clone.set_operand(index, *operand));
        clone
    }

    pub(crate) fn move_here(self, instruction: Instruction<'m>) {
        assert!(!instruction.is_terminator() && instruction != self.0, "it cannot be moved");
        llvm!(LLVMInstructionRemoveFromParent(self.raw(instruction.value())));
        self.insert(instruction);
    }

    fn insert(self, instruction: Instruction<'m>) {
        self.build(|builder| {
            llvm!(LLVMInsertIntoBuilder(builder, instruction.raw));
            instruction.raw
        });
    }
}

/// Sets the alignment of an `alloca`, a `load` or a `store` that was just built.
fn aligned(built: Value<'_>, align: u32) -> Instruction<'_> {
    assert!(align.is_power_of_two(), "{align} is no alignment");
    llvm!(LLVMSetAlignment(built.raw, align));
    Instruction(built)
}
