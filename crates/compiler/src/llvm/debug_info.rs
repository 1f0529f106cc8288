//! What debug info says of functions and types.

use std::ptr::null_mut;

use super::api::{Ref, llvm};
use super::{Value, copy_text};

// `LLVMMetadataKind`.
const TUPLE: u32 = 4;
const BASIC: u32 = 11;
const DERIVED: u32 = 12;
const COMPOSITE: u32 = 13;
const SUBROUTINE: u32 = 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TypeKind {
    Pointer,
    /// A field, or an enum's variant.
    Member,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DebugType {
    node: Ref,
    context: Ref,
}

impl DebugType {
    /// The types of a function's parameters; `None` if it was compiled without full debug info.
    pub(crate) fn parameters_of(function: Value) -> Option<Vec<Self>> {
        let node = Value::new(llvm!(LLVMGetSubprogram(function.0)))?.0;
        let operands = Self { node, context: function.context() }.operands();
        Some(
            operands
                .into_iter()
                .flatten()
                .find(|operand| operand.node_kind() == SUBROUTINE)?
                .parts(),
        )
    }

    fn node_kind(self) -> u32 {
        llvm!(LLVMGetMetadataKind(self.node))
    }

    fn operands(self) -> Vec<Option<Self>> {
        let value = llvm!(LLVMMetadataAsValue(self.context, self.node));
        let mut operands = vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(value)) as usize];
        llvm!(LLVMGetMDNodeOperands(value, operands.as_mut_ptr()));
        let wrap = |operand: Value| Self { node: llvm!(LLVMValueAsMetadata(operand.0)), ..self };
        operands.into_iter().map(|operand| Value::new(operand).map(wrap)).collect()
    }

    /// The types that this one is made of: members, elements, or what it points to.
    ///
    /// Their positions differ between versions of LLVM. All come after the file, scope and name.
    pub(crate) fn parts(self) -> Vec<Self> {
        let operands = self.operands().into_iter().skip(3).flatten();
        let flattened = operands.flat_map(|operand| match operand.node_kind() {
            TUPLE => operand.operands(),
            _ => vec![Some(operand)],
        });
        flattened
            .flatten()
            .filter(|part| matches!(part.node_kind(), BASIC | DERIVED | COMPOSITE))
            .collect()
    }

    pub(crate) fn kind(self) -> TypeKind {
        // DWARF's tags.
        match llvm!(LLVMGetDINodeTag(self.node)) {
            0x0d => TypeKind::Member,
            0x0f => TypeKind::Pointer,
            _ => TypeKind::Other,
        }
    }

    pub(crate) fn name(self) -> String {
        copy_text(|len| llvm!(LLVMDITypeGetName(self.node, len)))
    }

    pub(crate) fn has_size(self) -> bool {
        llvm!(LLVMDITypeGetSizeInBits(self.node)) > 0
    }
}

/// Where a function is defined.
pub(crate) struct SourcePlace {
    pub(crate) directory: String,
    pub(crate) file: String,
    pub(crate) line: u32,
}

impl SourcePlace {
    /// `None` for a function with no debug info.
    pub(crate) fn of(function: Value) -> Option<Self> {
        Value::new(llvm!(LLVMGetSubprogram(function.0)))?;
        // These write a 32-bit length, which on this host is the low half of a `usize`.
        Some(Self {
            directory: copy_text(|len| llvm!(LLVMGetDebugLocDirectory(function.0, len.cast()))),
            file: copy_text(|len| llvm!(LLVMGetDebugLocFilename(function.0, len.cast()))),
            line: llvm!(LLVMGetDebugLocLine(function.0)),
        })
    }
}
