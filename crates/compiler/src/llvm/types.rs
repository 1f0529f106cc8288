//! Types.

use std::fmt;

use super::api::{self, LLVMTypeKind, llvm};
use super::c_data::take_message;
use super::handles::{Context, FunctionType, Type};

impl Context {
    pub(crate) fn integer_type(&self, bits: u32) -> Type<'_> {
        assert!((1..1 << 23).contains(&bits), "LLVM has no integer of {bits} bits");
        Type::new(llvm!(LLVMIntTypeInContext(self.raw, bits)), self)
    }

    /// A pointer in the generic address space.
    pub(crate) fn pointer_type(&self) -> Type<'_> {
        Type::new(llvm!(LLVMPointerTypeInContext(self.raw, 0)), self)
    }

    pub(crate) fn bytes_type(&self, len: u64) -> Type<'_> {
        Type::new(llvm!(LLVMArrayType2(self.integer_type(8).raw, len)), self)
    }

    /// A vector of `count` `i32`s.
    pub(crate) fn words_type(&self, count: u32) -> Type<'_> {
        assert!(count > 0, "a vector has no elements");
        Type::new(llvm!(LLVMVectorType(self.integer_type(32).raw, count)), self)
    }

    /// The type of a function that returns nothing.
    pub(crate) fn procedure_type(&self, parameters: &[Type<'_>]) -> FunctionType<'_> {
        Type::new(llvm!(LLVMVoidTypeInContext(self.raw)), self).returned_by(parameters)
    }
}

impl<'c> Type<'c> {
    fn kind(self) -> LLVMTypeKind {
        llvm!(LLVMGetTypeKind(self.raw))
    }

    pub(crate) fn returned_by(self, parameters: &[Type<'_>]) -> FunctionType<'c> {
        let mut raw: Vec<_> = parameters.iter().map(|ty| ty.raw_in(self.context)).collect();
        let ty = llvm!(LLVMFunctionType(self.raw, raw.as_mut_ptr(), raw.len() as u32, 0));
        FunctionType(Self::new(ty, self.context))
    }

    /// Its width, if it is an integer.
    pub(crate) fn bits(self) -> Option<u32> {
        (self.kind() == api::LLVMIntegerTypeKind).then(|| llvm!(LLVMGetIntTypeWidth(self.raw)))
    }

    /// Its width, if it is a `half`, `bfloat`, `float` or `double`.
    pub(crate) fn float_bits(self) -> Option<u32> {
        match self.kind() {
            api::LLVMHalfTypeKind | api::LLVMBFloatTypeKind => Some(16),
            api::LLVMFloatTypeKind => Some(32),
            api::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Its address space, if it is a pointer.
    pub(crate) fn address_space(self) -> Option<u32> {
        let is_pointer = self.kind() == api::LLVMPointerTypeKind;
        is_pointer.then(|| llvm!(LLVMGetPointerAddressSpace(self.raw)))
    }

    pub(crate) fn is_vector(self) -> bool {
        self.kind() == api::LLVMVectorTypeKind
    }

    /// How many lanes it has, and of what type. Anything but a vector is one lane.
    pub(crate) fn lanes(self) -> (u32, Self) {
        if !self.is_vector() {
            return (1, self);
        }
        let lane = Self::new(llvm!(LLVMGetElementType(self.raw)), self.context);
        (llvm!(LLVMGetVectorSize(self.raw)), lane)
    }

    pub(crate) fn is_void(self) -> bool {
        self.kind() == api::LLVMVoidTypeKind
    }

    /// The pointer, for an operation that needs a type which memory can hold.
    pub(super) fn sized_in(self, context: &Context) -> api::LLVMTypeRef {
        assert!(llvm!(LLVMTypeIsSized(self.raw)) != 0, "`{self}` has no size");
        self.raw_in(context)
    }
}

impl<'c> FunctionType<'c> {
    pub(super) fn result(self) -> Type<'c> {
        Type::new(llvm!(LLVMGetReturnType(self.raw)), self.context)
    }

    /// The same type, for as long as its context lives and not only the value that it came from.
    pub(crate) fn kept_by(self, context: &Context) -> FunctionType<'_> {
        FunctionType(Type::new(self.raw_in(context), context))
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&take_message(llvm!(LLVMPrintTypeToString(self.raw))))
    }
}
