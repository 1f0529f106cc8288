//! Types, constants, functions and variables.

use std::fmt;
use std::ptr::null_mut;

use super::api::{Ref, llvm};
use super::{Block, copy_bytes, copy_text, linked_list, numbering, take_message};

/// The index of a function's own attributes, as opposed to its parameters'.
pub(super) const FUNCTION_INDEX: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Type(pub(super) Ref);

impl Type {
    pub(crate) fn returned_by(self, parameters: &[Self]) -> Self {
        Self(llvm!(LLVMFunctionType(
            self.0,
            parameters.as_ptr().cast(),
            parameters.len() as u32,
            0
        )))
    }

    /// Its width, if it is an integer.
    pub(crate) fn bits(self) -> Option<u32> {
        const INTEGER: i32 = 8;
        (llvm!(LLVMGetTypeKind(self.0)) == INTEGER).then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    pub(crate) fn is_vector(self) -> bool {
        self.bits().is_none()
            && self.to_string().strip_prefix('<').is_some_and(|it| !it.starts_with('{'))
    }

    /// Its width, if it is a float.
    pub(crate) fn float_bits(self) -> Option<u32> {
        let widths = [("half", 16), ("bfloat", 16), ("float", 32), ("double", 64)];
        let name = self.bits().is_none().then(|| self.to_string())?;
        widths.into_iter().find(|(known, _)| *known == name).map(|(_, bits)| bits)
    }

    pub(crate) fn undefined(self) -> Value {
        Value(llvm!(LLVMGetUndef(self.0)))
    }

    pub(crate) fn integer(self, value: u64) -> Value {
        Value(llvm!(LLVMConstInt(self.0, value, 0)))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&take_message(llvm!(LLVMPrintTypeToString(self.0))))
    }
}

/// `LLVMValueKind`, as LLVM 22 numbers it; see `numbering`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Kind(pub(super) i32);

impl Kind {
    pub(crate) const ARGUMENT: Self = Self(0);
    pub(crate) const FUNCTION: Self = Self(5);
    pub(crate) const ALIAS: Self = Self(6);
    pub(crate) const VARIABLE: Self = Self(8);
    pub(crate) const EXPRESSION: Self = Self(10);
    pub(crate) const ARRAY: Self = Self(11);
    pub(crate) const STRUCT: Self = Self(12);
    pub(crate) const VECTOR: Self = Self(13);
    pub(crate) const UNDEFINED: Self = Self(14);
    pub(super) const DATA_ARRAY: Self = Self(16);
    pub(super) const INTEGER: Self = Self(18);
    pub(crate) const NULL: Self = Self(20);
    pub(super) const ASSEMBLY: Self = Self(23);
    pub(crate) const INSTRUCTION: Self = Self(24);
    pub(crate) const POISON: Self = Self(25);
}

/// `LLVMLinkage`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Linkage(i32);

impl Linkage {
    pub(crate) const EXTERNAL: Self = Self(0);
    pub(crate) const LINK_ONCE_ODR: Self = Self(3);
    pub(super) const APPENDING: Self = Self(7);
    pub(crate) const INTERNAL: Self = Self(8);
    pub(super) const PRIVATE: Self = Self(9);
}

/// Hashed by address, so nothing that reaches an output may depend on a map's order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Value(pub(super) Ref);

pub(super) fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Value {
    pub(super) fn new(raw: Ref) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub(super) fn context(self) -> Ref {
        llvm!(LLVMGetTypeContext(self.ty().0))
    }

    pub(crate) fn kind(self) -> Kind {
        numbering::kind(llvm!(LLVMGetValueKind(self.0)))
    }

    pub(crate) fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub(crate) fn name(self) -> String {
        copy_text(|len| llvm!(LLVMGetValueName2(self.0, len)))
    }

    /// LLVM adds a number if the name is taken.
    pub(crate) fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// The operands of an instruction or of a constant that is made of others.
    pub(crate) fn operands(self) -> impl Iterator<Item = Self> {
        (0..llvm!(LLVMGetNumOperands(self.0)) as u32).map(move |index| self.operand(index))
    }

    pub(crate) fn operand(self, index: u32) -> Self {
        Self(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub(crate) fn set_operand(self, index: u32, value: Self) {
        llvm!(LLVMSetOperand(self.0, index, value.0));
    }

    pub(crate) fn users(self) -> Vec<Self> {
        let uses = linked_list(llvm!(LLVMGetFirstUse(self.0)), |used| llvm!(LLVMGetNextUse(used)));
        uses.map(|used| Self(llvm!(LLVMGetUser(used)))).collect()
    }

    /// Redirects every use to `new`, and erases this instruction, function or variable.
    pub(crate) fn replace_with(self, new: Self) {
        self.redirect_uses(new);
        self.erase();
    }

    pub(crate) fn redirect_uses(self, new: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, new.0));
    }

    pub(crate) fn erase(self) {
        match self.kind() {
            Kind::FUNCTION => llvm!(LLVMDeleteFunction(self.0)),
            Kind::VARIABLE => llvm!(LLVMDeleteGlobal(self.0)),
            _ => llvm!(LLVMInstructionEraseFromParent(self.0)),
        }
    }

    pub(crate) fn as_integer(self) -> Option<u64> {
        // A vector of equal integers may have this kind too.
        let fits = self.kind() == Kind::INTEGER && self.ty().bits().is_some_and(|bits| bits <= 64);
        fits.then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// The contents of a constant array of bytes that are not all zero.
    pub(crate) fn as_bytes(self) -> Option<Vec<u8>> {
        let is_bytes = self.kind() == Kind::DATA_ARRAY && llvm!(LLVMIsConstantString(self.0)) != 0;
        is_bytes.then(|| copy_bytes(|len| llvm!(LLVMGetAsString(self.0, len))))
    }

    /// This value, with zero for each `undef` or `poison` that it is or, as a constant, holds.
    pub(crate) fn with_zero_for_undefined(self) -> Self {
        let kind = self.kind();
        if matches!(kind, Kind::UNDEFINED | Kind::POISON) {
            return Self(llvm!(LLVMConstNull(self.ty().0)));
        }
        if !matches!(kind, Kind::STRUCT | Kind::ARRAY | Kind::VECTOR) {
            return self;
        }
        let parts: Vec<_> = self.operands().map(Self::with_zero_for_undefined).collect();
        let (first, count) = (parts.as_ptr().cast(), parts.len() as u32);
        Self(match kind {
            Kind::STRUCT => llvm!(LLVMConstNamedStruct(self.ty().0, first, count)),
            Kind::ARRAY => llvm!(LLVMConstArray2(parts[0].ty().0, first, count.into())),
            _ => llvm!(LLVMConstVector(first, count)),
        })
    }

    /// This constant pointer in the generic address space.
    pub(crate) fn to_generic(self) -> Self {
        Self(llvm!(LLVMConstAddrSpaceCast(
            self.0,
            llvm!(LLVMPointerTypeInContext(self.context(), 0))
        )))
    }
}

/// Functions and variables.
impl Value {
    pub(crate) fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    /// A function's type, or the type of what a variable holds.
    pub(crate) fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub(crate) fn linkage(self) -> Linkage {
        Linkage(llvm!(LLVMGetLinkage(self.0)))
    }

    pub(crate) fn is_exported(self) -> bool {
        !matches!(self.linkage(), Linkage::INTERNAL | Linkage::PRIVATE)
    }

    pub(crate) fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage.0));
    }

    pub(crate) fn address_space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self.ty().0))
    }
}

/// Variables.
impl Value {
    pub(crate) fn initializer(self) -> Option<Self> {
        Self::new(llvm!(LLVMGetInitializer(self.0)))
    }

    /// Makes it a declaration of something mutable.
    pub(crate) fn drop_initializer(self) {
        llvm!(LLVMSetInitializer(self.0, null_mut()));
        self.set_mutable();
        self.set_linkage(Linkage::EXTERNAL);
    }

    pub(crate) fn set_mutable(self) {
        llvm!(LLVMSetGlobalConstant(self.0, 0));
    }

    pub(crate) fn is_constant(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub(crate) fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.0)) != 0
    }

    pub(crate) fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    pub(crate) fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.0, bytes));
    }

    pub(crate) fn is_externally_initialized(self) -> bool {
        llvm!(LLVMIsExternallyInitialized(self.0)) != 0
    }

    /// Stops the optimiser from trusting its initializer.
    pub(crate) fn set_externally_initialized(self) {
        llvm!(LLVMSetExternallyInitialized(self.0, 1));
    }
}

/// Functions.
impl Value {
    pub(crate) fn blocks(self) -> impl Iterator<Item = Block> {
        let next = |block| llvm!(LLVMGetNextBasicBlock(block));
        linked_list(llvm!(LLVMGetFirstBasicBlock(self.0)), next).map(Block)
    }

    pub(crate) fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The instructions that call it directly.
    pub(crate) fn calls(self) -> Vec<Self> {
        let mut calls = self.users();
        calls.retain(|user| user.kind() == Kind::INSTRUCTION && user.callee() == Some(self));
        calls
    }

    /// Whether anything but a direct call uses it.
    pub(crate) fn is_address_taken(self) -> bool {
        let only_calls = |user: Self| {
            user.kind() == Kind::INSTRUCTION
                && user.callee() == Some(self)
                && user.operands().filter(|operand| *operand == self).count() == 1
        };
        !self.users().into_iter().all(only_calls)
    }

    pub(crate) fn parameters(self) -> impl Iterator<Item = Self> {
        (0..llvm!(LLVMCountParams(self.0)))
            .map(move |index| Self(llvm!(LLVMGetParam(self.0, index))))
    }

    pub(crate) fn has_attribute(self, name: &str) -> bool {
        !llvm!(LLVMGetEnumAttributeAtIndex(self.0, FUNCTION_INDEX, attribute_kind(name))).is_null()
    }

    pub(crate) fn add_attribute(self, name: &str) {
        let attribute = llvm!(LLVMCreateEnumAttribute(self.context(), attribute_kind(name), 0));
        if self.kind() == Kind::FUNCTION {
            llvm!(LLVMAddAttributeAtIndex(self.0, FUNCTION_INDEX, attribute));
        } else {
            llvm!(LLVMAddCallSiteAttribute(self.0, FUNCTION_INDEX, attribute));
        }
    }

    pub(crate) fn text_attribute(self, name: &str) -> Option<String> {
        let (name, len) = (name.as_ptr().cast(), name.len() as u32);
        let attribute = llvm!(LLVMGetStringAttributeAtIndex(self.0, FUNCTION_INDEX, name, len));
        // It writes a 32-bit length, which on this host is the low half of a `usize`.
        let text = || copy_text(|len| llvm!(LLVMGetStringAttributeValue(attribute, len.cast())));
        (!attribute.is_null()).then(text)
    }

    pub(crate) fn set_text_attribute(self, name: &str, text: &str) {
        let [(name, name_len), (text, len)] =
            [name, text].map(|it| (it.as_ptr().cast(), it.len() as u32));
        let attribute = llvm!(LLVMCreateStringAttribute(self.context(), name, name_len, text, len));
        llvm!(LLVMAddAttributeAtIndex(self.0, FUNCTION_INDEX, attribute));
    }

    /// Removes a built-in or a string attribute.
    pub(crate) fn remove_attribute(self, name: &str) {
        match attribute_kind(name) {
            0 => llvm!(LLVMRemoveStringAttributeAtIndex(
                self.0,
                FUNCTION_INDEX,
                name.as_ptr().cast(),
                name.len() as u32
            )),
            kind => llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, FUNCTION_INDEX, kind)),
        }
    }

    /// Removes a built-in attribute from a function's parameter or a call's argument.
    pub(crate) fn remove_parameter_attribute(self, index: u32, name: &str) {
        if self.kind() == Kind::FUNCTION {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, index + 1, attribute_kind(name)));
        } else {
            llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, index + 1, attribute_kind(name)));
        }
    }

    pub(crate) fn drop_personality(self) {
        llvm!(LLVMSetPersonalityFn(self.0, null_mut()));
    }

    /// Gives a function or a call the C calling convention.
    pub(crate) fn use_c_convention(self) {
        if self.kind() == Kind::FUNCTION {
            llvm!(LLVMSetFunctionCallConv(self.0, 0));
        } else {
            llvm!(LLVMSetInstructionCallConv(self.0, 0));
        }
    }
}
