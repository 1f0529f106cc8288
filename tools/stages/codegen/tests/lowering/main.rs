//! Runs `cukiln-codegen lower` on shards of text IR.

mod crash;
mod passes;
mod shard;
