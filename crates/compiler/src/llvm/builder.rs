//! Makes and moves instructions.

use super::api::{Ref, llvm};
use super::{Block, Ordering, Predicate, Type, Value};

impl Value {
    fn build(self, position: impl FnOnce(Ref), build: impl FnOnce(Ref) -> Ref) -> Self {
        let builder = llvm!(LLVMCreateBuilderInContext(self.context()));
        position(builder);
        let built = Self(build(builder));
        llvm!(LLVMDisposeBuilder(builder));
        built
    }

    /// Gives this declared function a body that is one `unreachable`, and returns that.
    pub(crate) fn define_as_unreachable(self) -> Self {
        let block = llvm!(LLVMAppendBasicBlockInContext(self.context(), self.0, c"".as_ptr()));
        self.build(
            |builder| llvm!(LLVMPositionBuilderAtEnd(builder, block)),
            |builder| llvm!(LLVMBuildUnreachable(builder)),
        )
    }

    fn build_before(self, build: impl FnOnce(Ref) -> Ref) -> Self {
        self.build(|builder| llvm!(LLVMPositionBuilderBefore(builder, self.0)), build)
    }

    pub(crate) fn insert_call_before(self, function: Self, arguments: &[Self]) -> Self {
        let (ty, start, count) =
            (function.value_type().0, arguments.as_ptr().cast(), arguments.len() as u32);
        self.build_before(|builder| {
            llvm!(LLVMBuildCall2(builder, ty, function.0, start, count, c"".as_ptr()))
        })
    }

    pub(crate) fn insert_fence_before(self, ordering: Ordering, scope: u32) {
        self.build_before(|builder| {
            llvm!(LLVMBuildFenceSyncScope(builder, ordering.0, scope, c"".as_ptr()))
        });
    }

    pub(crate) fn insert_load_before(self, ty: Type, address: Self, align: u32) -> Self {
        let name = c"".as_ptr();
        let load =
            self.build_before(|builder| llvm!(LLVMBuildLoad2(builder, ty.0, address.0, name)));
        load.set_alignment(align);
        load
    }

    pub(crate) fn insert_alloca_before(self, ty: Type) -> Self {
        self.build_before(|builder| llvm!(LLVMBuildAlloca(builder, ty.0, c"".as_ptr())))
    }

    pub(crate) fn insert_memcpy_before(self, [to, from]: [Self; 2], len: u64, align: u32) {
        let len = Type(llvm!(LLVMInt64TypeInContext(self.context()))).integer(len);
        self.build_before(|builder| {
            llvm!(LLVMBuildMemCpy(builder, to.0, align, from.0, align, len.0))
        });
    }

    /// Inserts a copy of the `index`th group of `words` 32-bit words, aligned to its size.
    pub(crate) fn insert_copy_before(self, [to, from]: [Self; 2], words: u32, index: u64) {
        let int32 = Type(llvm!(LLVMInt32TypeInContext(self.context())));
        let (ty, index) = (llvm!(LLVMVectorType(int32.0, words)), int32.integer(index));
        let at = |base: Self| {
            self.build_before(|builder| {
                llvm!(LLVMBuildInBoundsGEP2(builder, ty, base.0, &index.0, 1, c"".as_ptr()))
            })
        };
        let (to, from) = (at(to), at(from));
        let load = self.insert_load_before(Type(ty), from, 4 * words);
        let store = self.build_before(|builder| llvm!(LLVMBuildStore(builder, load.0, to.0)));
        store.set_alignment(4 * words);
    }

    pub(crate) fn insert_select_before(self, condition: Self, [yes, no]: [Self; 2]) -> Self {
        self.build_before(|builder| {
            llvm!(LLVMBuildSelect(builder, condition.0, yes.0, no.0, c"".as_ptr()))
        })
    }

    pub(crate) fn insert_not_before(self, value: Self) -> Self {
        self.build_before(|builder| llvm!(LLVMBuildNot(builder, value.0, c"".as_ptr())))
    }

    pub(crate) fn move_before(self, place: Self) {
        llvm!(LLVMInstructionRemoveFromParent(self.0));
        place.insert_before(self);
    }

    /// Inserts a comparison of the low 32 bits of two integers.
    pub(crate) fn insert_narrow_compare_before(self, how: Predicate, sides: [Self; 2]) -> Self {
        let (int32, name) = (llvm!(LLVMInt32TypeInContext(self.context())), c"".as_ptr());
        self.build_before(|builder| {
            let [a, b] = sides.map(|side| llvm!(LLVMBuildTrunc(builder, side.0, int32, name)));
            llvm!(LLVMBuildICmp(builder, how.0, a, b, name))
        })
    }

    pub(crate) fn insert_phi_before(self, incoming: [(Block, Self); 2]) -> Self {
        let ty = incoming[0].1.ty();
        let phi = self.build_before(|builder| llvm!(LLVMBuildPhi(builder, ty.0, c"".as_ptr())));
        for (block, value) in incoming {
            llvm!(LLVMAddIncoming(phi.0, &value.0, &block.0, 1));
        }
        phi
    }

    /// Inserts an instruction like `original`, with other operands.
    pub(crate) fn insert_clone_before(self, original: Self, operands: &[Self]) -> Self {
        let clone = Self(llvm!(LLVMInstructionClone(original.0)));
        (0..).zip(operands).for_each(|(index, operand)| clone.set_operand(index, *operand));
        self.insert_before(clone)
    }

    fn insert_before(self, instruction: Self) -> Self {
        self.build_before(|builder| {
            llvm!(LLVMInsertIntoBuilder(builder, instruction.0));
            instruction.0
        })
    }
}
