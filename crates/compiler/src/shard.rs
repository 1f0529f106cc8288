//! What `extract` hands to `lower`.

use std::path::Path;

use cukiln_formats::arch::Arch;
use cukiln_formats::stage::{Kernel, ShardKernels};
use cukiln_io::files;

use crate::error::Error;
use crate::finding::Finding;

/// Some of a crate's kernels, with all that they reach.
pub struct Shard {
    /// The code, still for the host's target.
    pub bitcode: Vec<u8>,
    /// What the front end says is in it.
    pub kernels: ShardKernels,
}

impl Shard {
    /// Reads the two files that hold a shard.
    pub fn read(bitcode: &Path, kernels: &Path) -> Result<Self, Error> {
        Ok(Self { bitcode: files::read(bitcode)?, kernels: files::read_json(kernels)? })
    }

    /// Gives a finding that has no line of its own that of its kernel, if the shard is traced.
    pub fn locate(&self, finding: &mut Finding) {
        let kernel = self.kernels.places.as_ref().and_then(|places| places.get(&finding.kernel));
        finding.place = finding.place.take().or(kernel.cloned());
    }

    /// The kernels that an arch gets, and those whose `needs_cc` it does not meet.
    pub(crate) fn partition(&self, arch: Arch) -> (Vec<Kernel>, Vec<Kernel>) {
        self.kernels
            .kernels
            .iter()
            .cloned()
            .partition(|kernel| kernel.needs_cc.is_none_or(|it| it.is_met_by(arch)))
    }
}
