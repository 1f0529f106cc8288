//! Adds the checks that only a running kernel can make, and notes what the loader must know.

pub(super) mod format_calls;
pub(super) mod leftover_markers;
pub(super) mod loading;
pub(super) mod mailboxes;
pub(super) mod registers;
pub(super) mod stack;
