//! Adds the checks that only a running kernel can make, and notes what the loader must know.

pub(super) mod loading;
pub(super) mod stack;
