//! Passes values through stack slots, so that a function's edges can change. `mem2reg` then makes the phis.

use std::collections::HashMap;

use crate::llvm::{Block, Builder, Instruction, Opcode, Type, Value};

pub(super) struct Slot<'m> {
    address: Value<'m>,
    ty: Type<'m>,
}

impl<'m> Slot<'m> {
    /// In the function that holds `block`.
    pub(super) fn new(block: Block<'m>, ty: Type<'m>) -> Self {
        let entry = block.first().function().blocks().next().expect("it has this block");
        Self { address: Builder::before(entry.first()).alloca(ty, 1).value(), ty }
    }

    pub(super) fn store(&self, builder: Builder<'m>, value: Value<'m>) {
        builder.store(value, self.address, 1);
    }

    pub(super) fn load(&self, builder: Builder<'m>) -> Value<'m> {
        builder.load(self.ty, self.address, 1).value()
    }

    /// Says that its value is dead at the start of a block, so that no register keeps it round a loop.
    pub(super) fn forget(&self, block: Block<'m>) {
        let start = block.instructions().find(|it| !it.is(Opcode::Phi) && !it.is(Opcode::Alloca));
        let undefined = self.address.module().undef(self.ty).value();
        self.store(Builder::before(start.expect("it has an end")), undefined);
    }
}

/// Leaves a block with no phi, so that any edge may lead to it.
pub(super) fn replace_phis(block: Block<'_>) -> Vec<Slot<'_>> {
    let phis: Vec<_> = block.instructions().map_while(Instruction::as_phi).collect();
    let slots: Vec<_> = phis.iter().map(|phi| Slot::new(block, phi.ty())).collect();
    // In a block that leads to itself, all loads must precede the stores.
    let start = Builder::after_phis(block);
    let loads: Vec<_> = slots.iter().map(|slot| slot.load(start)).collect();
    for ((phi, slot), load) in phis.into_iter().zip(&slots).zip(loads) {
        for (index, value) in (0..).zip(phi.operands()) {
            slot.store(Builder::before(phi.source(index).terminator()), value);
        }
        phi.replace_with(load);
    }
    slots
}

/// Leaves no value of these blocks that is used in another, so that only the first need dominate any.
pub(super) fn confine_values<'m>(blocks: &[Block<'m>]) -> Vec<Slot<'m>> {
    let mut slots = Vec::new();
    for value in Vec::from_iter(blocks[1..].iter().flat_map(|block| block.instructions())) {
        let mut uses = Vec::new();
        for user in value.users() {
            for (index, _) in (0..).zip(user.operands()).filter(|(_, it)| *it == value.value()) {
                let place = user.as_phi().map_or(user, |phi| phi.source(index).terminator());
                uses.extend((!blocks.contains(&place.block())).then_some((user, index, place)));
            }
        }
        if uses.is_empty() {
            continue;
        }
        let slot = Slot::new(value.block(), value.ty());
        slot.store(Builder::after(value), value.value());
        // Two entries of a phi for one block must be the same value.
        let mut loads = HashMap::new();
        for (user, index, place) in uses {
            let load = loads.entry(place).or_insert_with(|| slot.load(Builder::before(place)));
            user.set_operand(index, *load);
        }
        slots.push(slot);
    }
    slots
}
