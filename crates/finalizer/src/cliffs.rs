//! Adds the cliffs that only a cubin shows to those that `lower` saw.

use cukiln_formats::cliff::Loss;
use cukiln_formats::inventory::{Inventory, InventoryError, spilling_loops};
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::stage::{Cliff, Kernel, Lowered};

use crate::Error;

/// The cliffs of an image of Rust kernels. One of PTX has no spills yet, as the driver assembles it.
pub fn of_image(
    lowered: &Lowered,
    inventory: &Inventory,
    bytes: &[u8],
) -> Result<Vec<Cliff>, Error> {
    let resources = |kernel: &Kernel| inventory.entries.get(&kernel.entry)?.resources;
    let mut cliffs = lowered.cliffs.clone();
    if lowered.kernels.iter().filter_map(resources).any(|it| it.spills > 0) {
        cliffs.extend(spills(lowered, bytes)?.into_iter().map(|(cliff, _)| cliff));
    }
    Ok(cliffs)
}

/// Each hot loop of a Rust kernel that spills, with its line of PTX if the cubin has line info.
pub fn spills(lowered: &Lowered, cubin: &[u8]) -> Result<Vec<(Cliff, Option<usize>)>, Error> {
    let loops = spilling_loops(cubin, &lowered.hot_callees).map_err(|error| {
        InventoryError::UnreadableEntryInventory { output: ImageKind::Cubin, reason: error.into() }
    })?;
    let cliffs = loops.into_iter().filter_map(|found| {
        let kernel = lowered.kernels.iter().find(|kernel| kernel.entry == found.entry)?;
        Some((kernel.cliff(Loss::LoopSpill, None)?, found.ptx_line))
    });
    Ok(cliffs.collect())
}

/// The first line from this one on that has a branch. From sm_100 on, the assembler may give a branch
/// the line of an instruction before it.
pub fn next_branch(ptx: &str, line: usize) -> Option<usize> {
    let is_branch = |text: &str| text.split_whitespace().any(|it| it == "bra" || it == "bra.uni");
    (1..).zip(ptx.lines()).find(|(number, text)| *number >= line && is_branch(text)).map(|it| it.0)
}
