//! What the intrinsics of barriers, clusters, the copy engine and `wgmma` do on the CPU.

pub(crate) mod barriers;
pub(crate) mod copies;
pub(crate) mod warpgroups;
