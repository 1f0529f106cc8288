//! Writes the module as PTX.

pub(super) mod back_end;
pub(super) mod cyclic_statics;
pub(super) mod names;
pub(super) mod number_chains;
pub(super) mod real_frames;
pub(super) mod variable_order;
