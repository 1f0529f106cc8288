//! Adds a finding for all that the optimised kernels do and the arch cannot. It changes no code.

pub(super) mod constants;
pub(super) mod launches;
pub(super) mod refusals;
pub(super) mod resources;
