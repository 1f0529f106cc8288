//! Keeps dynamic shared memory aligned under nvJitLink.
//!
//! nvJitLink 12.9 and 13.0 start it at the first multiple of 16 after a kernel's static shared
//! memory, whatever `.align` asks for. Where that is too little, the static variables are padded.

use std::collections::BTreeMap;

use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::ptx::Program;

use crate::Error;

/// The size of the static shared memory of each kernel that has any.
pub fn static_shared_sizes(cubin: &[u8]) -> Result<BTreeMap<String, u64>, Error> {
    let entries = Inventory::read(ImageKind::Cubin, cubin)?.entries.into_iter();
    let sizes = entries.filter_map(|(name, entry)| Some((name, entry.resources?.shared_bytes)));
    Ok(sizes.filter(|(_, size)| *size > 0).collect())
}

/// The kernels whose dynamic shared memory is misaligned, each with the alignment that it declares.
pub fn misaligned(program: &Program<'_>, sizes: &BTreeMap<String, u64>) -> BTreeMap<String, u32> {
    let mut asked = program.dynamic_shared_alignments();
    asked.retain(|kernel, alignment| {
        sizes.get(kernel).is_some_and(|size| size % u64::from(*alignment) != 0)
    });
    asked
}
