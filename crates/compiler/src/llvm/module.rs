//! Reads and writes a module, lists what it holds, and adds to that. Nothing here frees a value.

use std::ptr::null_mut;

use super::api::{LLVMModuleRef, LLVMReturnStatusAction, LLVMValueRef, llvm};
use super::c_data::{c_string, copy_text, linked_list, present, take_buffer, take_message};
use super::enums::Linkage;
use super::handles::{
    Call, Constant, Context, Function, FunctionType, Global, Instruction, Module, Type, Value,
    Variable,
};
use crate::error::Error;

impl<'c> Module<'c> {
    fn own(raw: LLVMModuleRef, context: &'c Context) -> Self {
        Self { raw, context, is_lazy: false, erased: Default::default() }
    }

    pub(crate) fn empty(context: &'c Context) -> Self {
        Self::own(
            llvm!(LLVMModuleCreateWithNameInContext(c"cukiln".as_ptr(), context.raw)),
            context,
        )
    }

    /// Reads the symbols of some bitcode. Bodies are read only when they are linked.
    pub(crate) fn lazy(context: &'c Context, what: &str, bitcode: &'c [u8]) -> Result<Self, Error> {
        let (start, mut raw) = (bitcode.as_ptr().cast(), null_mut());
        let buffer =
            llvm!(LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), c"".as_ptr(), 0));
        context
            .guarded(&format!("read {what} as bitcode"), || {
                (llvm!(LLVMGetBitcodeModuleInContext2(context.raw, buffer, &mut raw)) != 0)
                    .then(String::new)
            })
            .map_err(Error::blame_input)?;
        let mut module = Self::own(raw, context);
        module.is_lazy = true;
        Ok(module)
    }

    /// Reads bitcode or text IR in full.
    pub(crate) fn parse(context: &'c Context, what: &str, ir: &[u8]) -> Result<Self, Error> {
        let (mut raw, mut message) = (null_mut(), null_mut());
        let (start, name) = (ir.as_ptr().cast(), c"cukiln".as_ptr());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, ir.len(), name));
        context.guarded(&format!("read {what}"), || {
            let failed =
                llvm!(LLVMParseIRInContext(context.raw, buffer, &mut raw, &mut message)) != 0;
            failed.then(|| take_message(message))
        })?;
        Ok(Self::own(raw, context))
    }

    pub(crate) fn context(&self) -> &'c Context {
        self.context
    }

    /// The pointer, for reading the module, which a fatal error of LLVM's may have left half changed.
    fn whole(&self) -> LLVMModuleRef {
        self.context.require_whole();
        self.raw
    }

    /// The pointer, for an operation that walks every function's body.
    pub(super) fn with_bodies(&self) -> LLVMModuleRef {
        assert!(!self.is_lazy, "a lazy module can only be linked into another");
        self.whole()
    }

    /// The crate that rustc compiled it from. rustc names a module `CRATE.HASH-cgu.N`.
    pub(crate) fn crate_name(&self) -> String {
        let name = copy_text(|len| llvm!(LLVMGetSourceFileName(self.raw, len)));
        name.split('.').take(1).collect()
    }

    /// That crate's hash, which its symbols have too.
    pub(crate) fn crate_id(&self) -> Option<u64> {
        let name = copy_text(|len| llvm!(LLVMGetSourceFileName(self.raw, len)));
        u64::from_str_radix(name.split(['.', '-']).nth(1)?, 16).ok()
    }

    pub(crate) fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.with_bodies())))
    }

    pub(crate) fn to_text(&self) -> String {
        take_message(llvm!(LLVMPrintModuleToString(self.with_bodies())))
    }

    pub(crate) fn verify(&self) -> Result<(), Error> {
        self.context.guarded("verify the device code", || {
            let mut message = null_mut();
            let failed =
                llvm!(LLVMVerifyModule(self.with_bodies(), LLVMReturnStatusAction, &mut message))
                    != 0;
            Some(take_message(message)).filter(|_| failed)
        })
    }

    fn global(&self, raw: LLVMValueRef) -> Global<'_> {
        Global(Constant(Value::new(raw, self)))
    }

    pub(crate) fn functions(&self) -> Vec<Function<'_>> {
        let next = |function| llvm!(LLVMGetNextFunction(function));
        let all = linked_list(llvm!(LLVMGetFirstFunction(self.whole())), next);
        all.map(|raw| Function(self.global(raw))).collect()
    }

    /// The functions that have a body.
    pub(crate) fn definitions(&self) -> Vec<Function<'_>> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    /// The functions that have none.
    pub(crate) fn declarations(&self) -> Vec<Function<'_>> {
        self.functions().into_iter().filter(|function| function.is_declaration()).collect()
    }

    pub(crate) fn variables(&self) -> Vec<Variable<'_>> {
        let next = |variable| llvm!(LLVMGetNextGlobal(variable));
        let all = linked_list(llvm!(LLVMGetFirstGlobal(self.whole())), next);
        all.map(|raw| Variable(self.global(raw))).collect()
    }

    pub(crate) fn aliases(&self) -> Vec<Global<'_>> {
        let next = |alias| llvm!(LLVMGetNextGlobalAlias(alias));
        let all = linked_list(llvm!(LLVMGetFirstGlobalAlias(self.whole())), next);
        all.map(|raw| self.global(raw)).collect()
    }

    /// The functions, then the variables.
    pub(crate) fn globals(&self) -> Vec<Global<'_>> {
        let functions = self.functions().into_iter().map(|function| function.global());
        functions.chain(self.variables().into_iter().map(|variable| variable.global())).collect()
    }

    /// A snapshot, so that a pass may replace or add instructions as it goes through them.
    pub(crate) fn instructions(&self) -> Vec<Instruction<'_>> {
        self.functions().into_iter().flat_map(Function::instructions).collect()
    }

    /// A snapshot of the calls among the instructions.
    pub(crate) fn calls(&self) -> Vec<Call<'_>> {
        self.functions().into_iter().flat_map(Function::calls).collect()
    }

    pub(crate) fn function(&self, name: &str) -> Option<Function<'_>> {
        let start = name.as_ptr().cast();
        let raw = present(llvm!(LLVMGetNamedFunctionWithLength(self.whole(), start, name.len())))?;
        Some(Function(self.global(raw)))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<Variable<'_>> {
        self.variables().into_iter().find(|variable| variable.name() == name)
    }

    /// The direct calls of the function with this name, if there is one.
    pub(crate) fn calls_of(&self, name: &str) -> Vec<Call<'_>> {
        self.function(name).map(Function::call_sites).unwrap_or_default()
    }

    /// The function with this name, declared with this type if there is none.
    pub(crate) fn declare(&self, name: &str, ty: FunctionType<'_>) -> Function<'_> {
        self.function(name).unwrap_or_else(|| {
            let (name, ty) = (c_string(name), ty.raw_in(self.context));
            Function(self.global(llvm!(LLVMAddFunction(self.raw, name.as_ptr(), ty))))
        })
    }

    /// A new variable with internal linkage.
    pub(crate) fn add_variable(
        &self,
        name: &str,
        value: Constant<'_>,
        address_space: u32,
    ) -> Variable<'_> {
        let (ty, unnamed) = (value.ty().sized_in(self.context), c"".as_ptr());
        let raw = llvm!(LLVMAddGlobalInAddressSpace(self.whole(), ty, unnamed, address_space));
        llvm!(LLVMSetInitializer(raw, value.raw_in(self)));
        let variable = Variable(self.global(raw));
        variable.set_linkage(Linkage::Internal);
        variable.rename(name);
        variable
    }

    pub(crate) fn add_constant(&self, name: &str, value: Constant<'_>) -> Variable<'_> {
        let variable = self.add_variable(name, value, 0);
        variable.set_constant(true);
        variable
    }

    pub(crate) fn size_of(&self, ty: Type<'_>) -> u64 {
        llvm!(LLVMABISizeOfType(
            llvm!(LLVMGetModuleDataLayout(self.raw)),
            ty.sized_in(self.context)
        ))
    }
}
