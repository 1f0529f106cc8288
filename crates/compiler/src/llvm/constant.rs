//! Makes and reads constants.

use super::api::llvm;
use super::c_data::copy_bytes;
use super::enums::Kind;
use super::handles::{Constant, Module, Type, Value};

impl Module<'_> {
    pub(crate) fn integer(&self, ty: Type<'_>, number: u64) -> Constant<'_> {
        assert!(ty.bits().is_some(), "`{ty}` is no integer type");
        Constant(Value::new(llvm!(LLVMConstInt(ty.raw_in(self.context), number, 0)), self))
    }

    pub(crate) fn undef(&self, ty: Type<'_>) -> Constant<'_> {
        Constant(Value::new(llvm!(LLVMGetUndef(ty.sized_in(self.context))), self))
    }

    pub(crate) fn bytes(&self, bytes: &[u8]) -> Constant<'_> {
        let (context, start) = (self.context.raw, bytes.as_ptr().cast());
        Constant(Value::new(llvm!(LLVMConstStringInContext2(context, start, bytes.len(), 1)), self))
    }

    pub(crate) fn packed_struct(&self, fields: &[Constant<'_>]) -> Constant<'_> {
        let mut raw: Vec<_> = fields.iter().map(|field| field.raw_in(self)).collect();
        let (context, first, count) = (self.context.raw, raw.as_mut_ptr(), raw.len() as u32);
        Constant(Value::new(llvm!(LLVMConstStructInContext(context, first, count, 1)), self))
    }
}

impl<'m> Constant<'m> {
    /// Any global as a plain constant, through `Deref`.
    pub(crate) fn constant(self) -> Self {
        self
    }

    /// The constants that it is made of: fields, elements, an expression's operands or an alias's
    /// target. A function or a variable has none.
    pub(crate) fn parts(self) -> impl Iterator<Item = Self> {
        use Kind::{Alias, Array, ConstantExpr, Struct, Vector};
        let is_compound = matches!(self.kind(), ConstantExpr | Array | Struct | Vector | Alias);
        let count = if is_compound { self.operand_count() } else { 0 };
        (0..count).map(move |index| Self(self.operand_at(index)))
    }

    /// The contents of an array of bytes that are not all zero.
    pub(crate) fn as_bytes(self) -> Option<Vec<u8>> {
        let is_bytes = self.kind() == Kind::DataArray && llvm!(LLVMIsConstantString(self.raw)) != 0;
        is_bytes.then(|| copy_bytes(|len| llvm!(LLVMGetAsString(self.raw, len))))
    }

    /// This constant, with zero for each `undef` or `poison` that it is or holds.
    pub(crate) fn with_zero_for_undef(self) -> Self {
        let kind = self.kind();
        if matches!(kind, Kind::Undef | Kind::Poison) {
            return Self(self.sibling(llvm!(LLVMConstNull(self.ty().raw))));
        }
        if !matches!(kind, Kind::Struct | Kind::Array | Kind::Vector) {
            return self;
        }
        let parts: Vec<_> = self.parts().map(Self::with_zero_for_undef).collect();
        let mut raw: Vec<_> = parts.iter().map(|part| part.raw).collect();
        let (first, count) = (raw.as_mut_ptr(), raw.len() as u32);
        Self(self.sibling(match kind {
            Kind::Struct => llvm!(LLVMConstNamedStruct(self.ty().raw, first, count)),
            Kind::Array => llvm!(LLVMConstArray2(parts[0].ty().raw, first, count.into())),
            _ => llvm!(LLVMConstVector(first, count)),
        }))
    }
}
