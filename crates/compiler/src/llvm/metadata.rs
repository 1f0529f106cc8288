//! The metadata that cukiln puts on instructions, or takes off them.

use std::ptr::null_mut;

use super::api::{LLVMMetadataRef, llvm};
use super::handles::{Access, Context, Instruction};

fn node(context: &Context, operands: &mut [LLVMMetadataRef]) -> LLVMMetadataRef {
    llvm!(LLVMMDNodeInContext2(context.raw, operands.as_mut_ptr(), operands.len()))
}

impl Instruction<'_> {
    fn attach(self, kind: &str, node: LLVMMetadataRef) {
        let context = self.module.context;
        let node = llvm!(LLVMMetadataAsValue(context.raw, node));
        llvm!(LLVMSetMetadata(self.raw, context.metadata_kind(kind), node));
    }

    pub(crate) fn has_metadata(self, kind: &str) -> bool {
        !llvm!(LLVMGetMetadata(self.raw, self.module.context.metadata_kind(kind))).is_null()
    }

    pub(crate) fn remove_metadata(self, kind: &str) {
        llvm!(LLVMSetMetadata(self.raw, self.module.context.metadata_kind(kind), null_mut()));
    }

    /// Gives one `llvm.loop` property, perhaps with a number, to the loop that these branches close.
    pub(crate) fn mark_loop(latches: &[Self], property: &str, number: Option<u64>) {
        let Some(module) = latches.first().map(|latch| latch.module) else { return };
        let (context, start) = (module.context, property.as_ptr().cast());
        let mut operands = vec![llvm!(LLVMMDStringInContext2(context.raw, start, property.len()))];
        let number = number.map(|number| module.integer(context.integer_type(32), number));
        operands.extend(number.map(|number| llvm!(LLVMValueAsMetadata(number.raw))));
        // A loop's id is a node whose first operand is itself.
        let placeholder = llvm!(LLVMTemporaryMDNode(context.raw, null_mut(), 0));
        let id = node(context, &mut [placeholder, node(context, &mut operands)]);
        llvm!(LLVMMetadataReplaceAllUsesWith(placeholder, id));
        for latch in latches {
            latch.raw_in(module);
            latch.attach("llvm.loop", id);
        }
    }
}

impl Access<'_> {
    /// Promises that nothing changes what this load reads while the kernel runs.
    pub(crate) fn mark_invariant(self) {
        self.attach("invariant.load", node(self.module.context, &mut []));
    }
}
