//! Copies and moves whole blocks.

use std::collections::HashMap;

use super::api::llvm;
use super::builder::Builder;
use super::handles::{Block, Function, Instruction, Value};

impl<'m> Function<'m> {
    /// Puts a new entry block ahead of the old, and returns a builder before its `unreachable`.
    pub(crate) fn prepend_block(self) -> Builder<'m> {
        let first = self.blocks().next().expect("it has a body");
        let builder = self.append_block();
        llvm!(LLVMMoveBasicBlockBefore(builder.block().raw, first.raw));
        builder
    }

    /// Appends a copy of each block, and returns those. No other block may lead to one that has a phi,
    /// and they may lead to no other.
    pub(crate) fn copy_blocks(self, blocks: &[Block<'m>]) -> Vec<Block<'m>> {
        let builders: Vec<_> = blocks.iter().map(|_| self.append_block()).collect();
        let new_blocks: Vec<_> = builders.iter().map(|builder| builder.block()).collect();
        let new_block: HashMap<_, _> = blocks.iter().copied().zip(new_blocks.clone()).collect();
        let mut pairs = Vec::new();
        for (block, builder) in blocks.iter().zip(builders) {
            pairs.extend(block.instructions().map(|it| (it, builder.duplicate(it))));
        }
        let copies: HashMap<Value<'m>, Instruction<'m>> =
            pairs.iter().map(|(original, copy)| (original.value(), *copy)).collect();
        for (original, copy) in pairs {
            for (index, operand) in (0..).zip(original.operands()) {
                let new = copies.get(&operand).map(|it| it.value());
                match (original.as_phi(), copy.as_phi()) {
                    (Some(original), Some(copy)) => {
                        copy.add_incoming(
                            new_block[&original.source(index)],
                            new.unwrap_or(operand),
                        );
                    }
                    _ => new.into_iter().for_each(|new| copy.set_operand(index, new)),
                }
            }
        }
        for (block, copy) in blocks.iter().zip(&new_blocks) {
            block.successors().for_each(|next| copy.redirect(next, new_block[&next]));
        }
        new_blocks
    }
}
