//! What passes ask about code. Each question has one answer here, and nothing here changes the IR.
//!
//! A result borrows its module, so it cannot outlive a run of LLVM's passes.

pub(crate) mod alignments;
pub(crate) mod call_graph;
pub(crate) mod cfg;
pub(crate) mod checks;
pub(crate) mod counters;
pub(crate) mod cycles;
pub(crate) mod divergence;
pub(crate) mod dominators;
pub(crate) mod grid_loops;
pub(crate) mod interval;
pub(crate) mod intervals;
pub(crate) mod intrinsics;
pub(crate) mod joins;
pub(crate) mod loops;
pub(crate) mod narrowing;
pub(crate) mod origins;
pub(crate) mod probes;
mod products;
pub(crate) mod ranges;
pub(crate) mod references;
mod relations;
pub(crate) mod residues;
pub(crate) mod sizes;
pub(crate) mod slices;
