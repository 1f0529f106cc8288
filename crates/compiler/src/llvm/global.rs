//! Symbols and variables.

use std::ptr::null_mut;

use super::api::{LLVMNoUnnamedAddr, llvm};
use super::c_data::present;
use super::enums::Linkage;
use super::handles::{Constant, Global, Type, Variable};

impl<'m> Global<'m> {
    /// A function or a variable as a plain global, through `Deref`.
    pub(crate) fn global(self) -> Self {
        self
    }

    /// LLVM adds a number if the name is taken.
    pub(crate) fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()));
    }

    pub(crate) fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.raw)) != 0
    }

    /// A function's type, or the type of what a variable holds.
    pub(crate) fn value_type(self) -> Type<'m> {
        Type::new(llvm!(LLVMGlobalGetValueType(self.raw)), self.module.context)
    }

    pub(crate) fn linkage(self) -> Option<Linkage> {
        Linkage::from_raw(llvm!(LLVMGetLinkage(self.raw)))
    }

    pub(crate) fn is_exported(self) -> bool {
        !matches!(self.linkage(), Some(Linkage::Internal | Linkage::Private))
    }

    pub(crate) fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.raw, linkage as u32));
    }

    pub(crate) fn address_space(self) -> u32 {
        self.ty().address_space().expect("a global is a pointer")
    }
}

impl<'m> Variable<'m> {
    pub(crate) fn initializer(self) -> Option<Constant<'m>> {
        present(llvm!(LLVMGetInitializer(self.raw))).map(|raw| Constant(self.sibling(raw)))
    }

    /// Makes it a declaration of something mutable.
    pub(crate) fn drop_initializer(self) {
        llvm!(LLVMSetInitializer(self.raw, null_mut()));
        self.set_constant(false);
        self.set_linkage(Linkage::External);
    }

    pub(crate) fn is_constant(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.raw)) != 0
    }

    pub(crate) fn set_constant(self, is_constant: bool) {
        llvm!(LLVMSetGlobalConstant(self.raw, is_constant.into()));
    }

    /// Lets the optimiser merge it with an equal one, if it may do so with `other`.
    pub(crate) fn take_identity_rule(self, other: Self) {
        let rule = llvm!(LLVMGetUnnamedAddress(other.raw));
        if rule != LLVMNoUnnamedAddr {
            llvm!(LLVMSetUnnamedAddress(self.raw, rule));
        }
    }

    /// Whether it is a mutable static of the host, and not GPU memory.
    pub(crate) fn is_host_static(self) -> bool {
        !self.is_constant() && self.address_space() == 0
    }

    pub(crate) fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.raw)) != 0
    }

    /// 0 if it has none of its own.
    pub(crate) fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.raw))
    }

    pub(crate) fn set_alignment(self, bytes: u32) {
        assert!(bytes == 0 || bytes.is_power_of_two(), "{bytes} is no alignment");
        llvm!(LLVMSetAlignment(self.raw, bytes));
    }

    pub(crate) fn is_externally_initialized(self) -> bool {
        llvm!(LLVMIsExternallyInitialized(self.raw)) != 0
    }

    /// Stops the optimiser from trusting its initializer.
    pub(crate) fn set_externally_initialized(self) {
        llvm!(LLVMSetExternallyInitialized(self.raw, 1));
    }
}
