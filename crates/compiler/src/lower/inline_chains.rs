//! What `emit::number_chains` leaves for `text::inlined_lines`.

use crate::llvm::Frame;

/// The line that stands for the first chain. No source file has so many.
const FIRST_LINE: u32 = 1 << 30;

/// Each is the frames of some instructions, outermost first.
#[derive(Default)]
pub(super) struct InlineChains(Vec<Vec<Frame>>);

impl InlineChains {
    /// Returns the line that stands for it.
    pub(super) fn add(&mut self, chain: Vec<Frame>) -> u32 {
        self.0.push(chain);
        FIRST_LINE + self.0.len() as u32 - 1
    }

    pub(super) fn at_line(&self, line: u32) -> Option<&[Frame]> {
        self.0.get(line.checked_sub(FIRST_LINE)? as usize).map(Vec::as_slice)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
