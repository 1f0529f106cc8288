//! Loads, stores and atomic operations.

use super::api::llvm;
use super::enums::{Opcode, Ordering};
use super::handles::{Access, Context, Instruction, Type, Value};

/// An LLVM `syncscope`: the threads with which an atomic operation synchronises.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'c> {
    id: u32,
    context: &'c Context,
}

impl Scope<'_> {
    /// The id, for an instruction in `context`.
    pub(super) fn id_in(self, context: &Context) -> u32 {
        assert!(self.context.raw == context.raw, "a Scope is from another context");
        self.id
    }
}

impl PartialEq for Scope<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id_in(self.context)
    }
}

impl Context {
    /// The empty name is the whole system.
    pub(crate) fn scope(&self, name: &str) -> Scope<'_> {
        Scope {
            id: llvm!(LLVMGetSyncScopeID(self.raw, name.as_ptr().cast(), name.len())),
            context: self,
        }
    }
}

impl<'m> Instruction<'m> {
    pub(crate) fn as_access(self) -> Option<Access<'m>> {
        use Opcode::{AtomicRmw, CmpXchg, Load, Store};
        matches!(self.opcode(), Load | Store | AtomicRmw | CmpXchg).then_some(Access(self))
    }

    pub(crate) fn as_load(self) -> Option<Access<'m>> {
        self.as_op(Opcode::Load).map(Access)
    }

    /// The size of one element, if it is an `alloca`.
    pub(crate) fn allocated_bytes(self) -> Option<u64> {
        let ty = llvm!(LLVMGetAllocatedType(self.as_op(Opcode::Alloca)?.raw));
        Some(self.module.size_of(Type::new(ty, self.module.context)))
    }

    /// For a GEP with one index: its base, that index, and the bytes of a step.
    pub(crate) fn as_element(self) -> Option<(Value<'m>, Value<'m>, u64)> {
        let gep = self.as_op(Opcode::GetElementPtr).filter(|it| it.operands().count() == 2)?;
        let ty = Type::new(llvm!(LLVMGetGEPSourceElementType(gep.raw)), self.module.context);
        Some((gep.operand(0), gep.operand(1), self.module.size_of(ty)))
    }

    pub(crate) fn raise_alignment(self, bytes: u32) {
        let has_one = matches!(self.opcode(), Opcode::Alloca | Opcode::Load | Opcode::Store);
        assert!(has_one && bytes.is_power_of_two(), "it cannot be aligned so");
        llvm!(LLVMSetAlignment(self.raw, llvm!(LLVMGetAlignment(self.raw)).max(bytes)));
    }

    /// `None` unless it is an atomic access or a fence.
    pub(crate) fn atomic_scope(self) -> Option<Scope<'m>> {
        let is_atomic = llvm!(LLVMIsAtomic(self.raw)) != 0;
        is_atomic.then(|| Scope {
            id: llvm!(LLVMGetAtomicSyncScopeID(self.raw)),
            context: self.module.context,
        })
    }

    pub(crate) fn set_atomic_scope(self, scope: Scope<'_>) {
        assert!(self.atomic_scope().is_some(), "only what is atomic has a scope");
        llvm!(LLVMSetAtomicSyncScopeID(self.raw, scope.id_in(self.module.context)));
    }
}

impl<'m> Access<'m> {
    /// Which operand is the address.
    pub(crate) fn address_index(self) -> u32 {
        (self.opcode() == Opcode::Store).into()
    }

    pub(crate) fn address(self) -> Value<'m> {
        self.operand(self.address_index())
    }

    /// Of what it reads or writes.
    pub(crate) fn bytes(self) -> u64 {
        let value = if self.is(Opcode::Load) {
            self.value()
        } else {
            self.operand(1 - self.address_index())
        };
        self.module().size_of(value.ty())
    }

    pub(crate) fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.raw))
    }

    /// Whether it is neither atomic nor volatile.
    pub(crate) fn is_simple(self) -> bool {
        self.atomic_scope().is_none() && llvm!(LLVMGetVolatile(self.raw)) == 0
    }

    /// `None` if it is not atomic, or is a `cmpxchg`, which has two.
    pub(crate) fn ordering(self) -> Option<Ordering> {
        let has_one = self.opcode() != Opcode::CmpXchg;
        has_one.then(|| Ordering::from_raw(llvm!(LLVMGetOrdering(self.raw))))?
    }

    pub(crate) fn set_ordering(self, ordering: Ordering) {
        assert!(self.ordering().is_some(), "the access has no ordering to change");
        llvm!(LLVMSetOrdering(self.raw, ordering as u32));
    }
}
