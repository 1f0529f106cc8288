//! The calls that were inlined on the way to an instruction.

use std::ptr::null_mut;

use super::api::{LLVMMetadataRef, llvm};
use super::c_data::{copy_text, present};
use super::handles::{Context, Instruction};
use super::metadata::operands_of;

/// A place in a function's source.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub(crate) function: String,
    pub(crate) path: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// A subprogram's operands start with its file, its scope and its name. A lexical block has only the first two.
fn function_name(context: &Context, scope: LLVMMetadataRef) -> String {
    match operands_of(llvm!(LLVMMetadataAsValue(context.raw, scope)))[..] {
        [_, parent] => function_name(context, llvm!(LLVMValueAsMetadata(parent))),
        [_, _, name, ..] if !name.is_null() => copy_text(|len| llvm!(LLVMGetMDString(name, len))),
        _ => String::new(),
    }
}

/// As the back end writes it in a `.file`.
fn path(scope: LLVMMetadataRef) -> String {
    let Some(file) = present(llvm!(LLVMDIScopeGetFile(scope))) else { return String::new() };
    let directory = copy_text(|len| llvm!(LLVMDIFileGetDirectory(file, len)));
    let name = copy_text(|len| llvm!(LLVMDIFileGetFilename(file, len)));
    std::path::Path::new(&directory).join(name).to_string_lossy().into_owned()
}

impl Instruction<'_> {
    /// From the innermost.
    fn locations(self) -> impl Iterator<Item = LLVMMetadataRef> {
        let innermost = present(llvm!(LLVMInstructionGetDebugLoc(self.raw)));
        std::iter::successors(innermost, |it| present(llvm!(LLVMDILocationGetInlinedAt(*it))))
    }

    /// Leaves it only its position in its own function.
    pub(crate) fn drop_inlined_frames(self) {
        llvm!(LLVMInstructionSetDebugLoc(self.raw, self.locations().last().unwrap_or(null_mut())));
    }

    /// From its own function's to the innermost. It has none if it has no source position.
    pub(crate) fn frames(self) -> Vec<Frame> {
        let mut frames = Vec::from_iter(self.locations().map(|location| {
            let scope = llvm!(LLVMDILocationGetScope(location));
            Frame {
                function: function_name(self.module.context, scope),
                path: path(scope),
                line: llvm!(LLVMDILocationGetLine(location)),
                column: llvm!(LLVMDILocationGetColumn(location)),
            }
        }));
        frames.reverse();
        frames
    }

    /// Makes its position that line of its own function, if that has debug info.
    pub(crate) fn set_line(self, line: u32) {
        let context = self.module.context.raw;
        let location = present(llvm!(LLVMGetSubprogram(self.function().raw)))
            .map_or(null_mut(), |scope| {
                llvm!(LLVMDIBuilderCreateDebugLocation(context, line, 0, scope, null_mut()))
            });
        llvm!(LLVMInstructionSetDebugLoc(self.raw, location));
    }
}
