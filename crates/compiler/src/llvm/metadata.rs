//! The metadata that cukiln puts on instructions, reads, or takes off them.

use std::ptr::null_mut;

use super::api::{LLVMMetadataRef, LLVMValueRef, llvm};
use super::c_data::{copy_text, present};
use super::handles::{Access, Context, Instruction};

fn node(context: &Context, operands: &mut [LLVMMetadataRef]) -> LLVMMetadataRef {
    llvm!(LLVMMDNodeInContext2(context.raw, operands.as_mut_ptr(), operands.len()))
}

/// For an `MDNode` as a value. An operand may be null.
pub(super) fn operands_of(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    let mut operands = vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
    llvm!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
    operands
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
        Self::mark_loop_with_all(latches, &[(property, number)]);
    }

    /// The same, for several properties.
    pub(crate) fn mark_loop_with_all(latches: &[Self], properties: &[(&str, Option<u64>)]) {
        let Some(module) = latches.first().map(|latch| latch.module) else { return };
        let context = module.context;
        let property = |&(name, number): &(&str, Option<u64>)| {
            let start = name.as_ptr().cast();
            let mut operands = vec![llvm!(LLVMMDStringInContext2(context.raw, start, name.len()))];
            let number = number.map(|number| module.integer(context.integer_type(32), number));
            operands.extend(number.map(|number| llvm!(LLVMValueAsMetadata(number.raw))));
            node(context, &mut operands)
        };
        // A loop's id is a node whose first operand is itself.
        let placeholder = llvm!(LLVMTemporaryMDNode(context.raw, null_mut(), 0));
        let operands = [placeholder].into_iter().chain(properties.iter().map(property));
        let id = node(context, &mut operands.collect::<Vec<_>>());
        llvm!(LLVMMetadataReplaceAllUsesWith(placeholder, id));
        for latch in latches {
            latch.raw_in(module);
            latch.attach("llvm.loop", id);
        }
    }

    /// The number of an `llvm.loop` property of this branch.
    pub(crate) fn loop_property(self, name: &str) -> Option<u64> {
        let kind = self.module.context.metadata_kind("llvm.loop");
        let id = present(llvm!(LLVMGetMetadata(self.raw, kind)))?;
        // Every operand of a loop's id is a node. The first is the id itself.
        operands_of(id).into_iter().skip(1).filter_map(present).find_map(|property| {
            let &[key, number] = operands_of(property).as_slice() else { return None };
            let (key, number) = present(key).zip(present(number))?;
            (copy_text(|len| llvm!(LLVMGetMDString(key, len))) == name)
                .then(|| self.sibling(number).as_integer())?
        })
    }
}

impl Access<'_> {
    /// Promises that nothing changes what this load reads while the kernel runs.
    pub(crate) fn mark_invariant(self) {
        self.attach("invariant.load", node(self.module.context, &mut []));
    }
}
