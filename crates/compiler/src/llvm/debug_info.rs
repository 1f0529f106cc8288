//! What debug info says of functions and types.

use std::ptr::null_mut;

use cukiln_formats::stage::Place;

use super::api::{self, LLVMMetadataKind, LLVMMetadataRef, llvm};
use super::c_data::{copy_text, present};
use super::handles::{Function, Instruction, Module, Variable};
use super::metadata::operands_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DebugTypeKind {
    Pointer,
    /// A field, or an enum's variant.
    Member,
    Other,
}

/// Any metadata.
#[derive(Clone, Copy)]
struct Node<'m> {
    raw: LLVMMetadataRef,
    module: &'m Module<'m>,
}

impl<'m> Node<'m> {
    fn subprogram_of(function: Function<'m>) -> Option<Self> {
        Some(Self {
            raw: present(llvm!(LLVMGetSubprogram(function.raw)))?,
            module: function.module,
        })
    }

    fn kind(self) -> LLVMMetadataKind {
        llvm!(LLVMGetMetadataKind(self.raw))
    }

    /// For a composite type or a subprogram: the outermost of its scopes.
    fn crate_name(self) -> Option<String> {
        // A type, a namespace and a subprogram all start with a file, a scope and a name.
        let operand = |node: Node<'m>, index: usize| node.operands().get(index).copied().flatten();
        let is_scope = |node: &Node<'m>| {
            [api::LLVMDICompositeTypeMetadataKind, api::LLVMDINamespaceMetadataKind]
                .contains(&node.kind())
        };
        let scopes = std::iter::successors(Some(self), |node| operand(*node, 1).filter(is_scope));
        let root = scopes.last().filter(|root| root.kind() == api::LLVMDINamespaceMetadataKind)?;
        let name = llvm!(LLVMMetadataAsValue(root.module.context.raw, operand(root, 2)?.raw));
        Some(copy_text(|len| llvm!(LLVMGetMDString(name, len))))
    }

    /// For an `MDNode`: a subprogram, a tuple or a type.
    fn operands(self) -> Vec<Option<Self>> {
        let value = llvm!(LLVMMetadataAsValue(self.module.context.raw, self.raw));
        let wrap = |operand| Self { raw: llvm!(LLVMValueAsMetadata(operand)), ..self };
        operands_of(value).into_iter().map(|operand| present(operand).map(wrap)).collect()
    }
}

/// A `DIType`.
#[derive(Clone, Copy)]
pub(crate) struct DebugType<'m>(Node<'m>);

impl<'m> DebugType<'m> {
    /// The types of a function's parameters; `None` if it was compiled without full debug info.
    pub(crate) fn parameters_of(function: Function<'m>) -> Option<Vec<Self>> {
        let mut operands = Node::subprogram_of(function)?.operands().into_iter().flatten();
        Some(Self(operands.find(|it| it.kind() == api::LLVMDISubroutineTypeMetadataKind)?).parts())
    }

    /// The types that this one is made of: members, elements, or what it points to.
    ///
    /// Their positions among the operands differ between versions of LLVM, but all come after the
    /// file, the scope and the name.
    pub(crate) fn parts(self) -> Vec<Self> {
        const TYPES: [LLVMMetadataKind; 3] = [
            api::LLVMDIBasicTypeMetadataKind,
            api::LLVMDIDerivedTypeMetadataKind,
            api::LLVMDICompositeTypeMetadataKind,
        ];
        let operands = self.0.operands().into_iter().skip(3).flatten();
        let flattened = operands.flat_map(|operand| match operand.kind() {
            api::LLVMMDTupleMetadataKind => operand.operands(),
            _ => vec![Some(operand)],
        });
        flattened.flatten().filter(|part| TYPES.contains(&part.kind())).map(Self).collect()
    }

    pub(crate) fn kind(self) -> DebugTypeKind {
        const DW_TAG_MEMBER: u16 = 0x0d;
        const DW_TAG_POINTER_TYPE: u16 = 0x0f;
        match llvm!(LLVMGetDINodeTag(self.0.raw)) {
            DW_TAG_MEMBER => DebugTypeKind::Member,
            DW_TAG_POINTER_TYPE => DebugTypeKind::Pointer,
            _ => DebugTypeKind::Other,
        }
    }

    pub(crate) fn name(self) -> String {
        copy_text(|len| llvm!(LLVMDITypeGetName(self.0.raw, len)))
    }

    /// The crate that defines a struct or an enum: the outermost of its scopes.
    pub(crate) fn crate_name(self) -> Option<String> {
        (self.0.kind() == api::LLVMDICompositeTypeMetadataKind).then(|| self.0.crate_name())?
    }

    /// Whether it is declared inside another type.
    pub(crate) fn is_nested(self) -> bool {
        let scope = self.0.operands().get(1).copied().flatten();
        scope.is_some_and(|scope| scope.kind() == api::LLVMDICompositeTypeMetadataKind)
    }

    pub(crate) fn has_size(self) -> bool {
        llvm!(LLVMDITypeGetSizeInBits(self.0.raw)) > 0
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
    pub(crate) fn of(function: Function<'_>) -> Option<Self> {
        Node::subprogram_of(function)?;
        Some(Self {
            directory: copy_text(|len| llvm!(LLVMGetDebugLocDirectory(function.raw, len))),
            file: copy_text(|len| llvm!(LLVMGetDebugLocFilename(function.raw, len))),
            line: llvm!(LLVMGetDebugLocLine(function.raw)),
        })
    }
}

impl Instruction<'_> {
    /// Its innermost source position, if it has one.
    pub(crate) fn place(self) -> Option<Place> {
        let line = llvm!(LLVMGetDebugLocLine(self.raw));
        (line > 0).then(|| Place {
            file: copy_text(|len| llvm!(LLVMGetDebugLocFilename(self.raw, len))),
            line,
            column: llvm!(LLVMGetDebugLocColumn(self.raw)),
        })
    }
}

impl Variable<'_> {
    /// Makes a debugger know it as the static `other`.
    pub(crate) fn take_debug_info(self, other: Self) {
        let (kind, mut len) = (self.module.context.metadata_kind("dbg"), 0);
        let entries = llvm!(LLVMGlobalCopyAllMetadata(other.raw_in(self.module), &mut len));
        for index in 0..len as u32 {
            if llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind {
                let node = llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index));
                llvm!(LLVMGlobalSetMetadata(self.raw, kind, node));
            }
        }
        llvm!(LLVMDisposeValueMetadataEntries(entries));
    }
}

impl Function<'_> {
    /// The crate that defines it, by its debug info.
    pub(crate) fn crate_name(self) -> Option<String> {
        Node::subprogram_of(self)?.crate_name()
    }

    /// For a function into which `other` is about to be inlined for good.
    pub(crate) fn take_subprogram(self, other: Self) {
        llvm!(LLVMSetSubprogram(self.raw, llvm!(LLVMGetSubprogram(other.raw_in(self.module)))));
    }

    /// For a function that has only line tables.
    pub(crate) fn drop_debug_info(self) {
        llvm!(LLVMSetSubprogram(self.raw, null_mut()));
        self.instructions().for_each(|it| llvm!(LLVMInstructionSetDebugLoc(it.raw, null_mut())));
    }
}
