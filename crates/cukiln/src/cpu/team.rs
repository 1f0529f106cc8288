//! Blocks that must run at once: a cluster, or the grid of a cooperative launch. Most teams are one block.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::block::{Block, Launch};
use super::hardware::Hardware;
use crate::Error;
use crate::config::unravel;

pub(super) struct Team {
    /// Cluster by cluster, each in the order of its ranks.
    pub(super) blocks: Vec<Block>,
    pub(super) hardware: Mutex<Hardware>,
}

impl Team {
    /// The launch's team of this number.
    pub(super) fn new(launch: &Arc<Launch>, number: u64) -> Result<Self, Error> {
        let (size, cluster_size) = (launch.team_size(), launch.cluster_size() as u64);
        let (cluster_dim, (width, height, depth)) =
            (launch.attributes.cluster_dim(), launch.config.grid_dim);
        let clusters = (width / cluster_dim[0], height / cluster_dim[1], depth / cluster_dim[2]);
        let block = |turn: u64| {
            let cluster = unravel(turn / cluster_size, clusters);
            let within = unravel(turn % cluster_size, cluster_dim.into());
            let [x, y, z] = std::array::from_fn(|axis| {
                u64::from(cluster[axis] * cluster_dim[axis] + within[axis])
            });
            Block::new(launch.clone(), x + u64::from(width) * (y + u64::from(height) * z))
        };
        let blocks = (number * size..(number + 1) * size).map(block).collect::<Result<_, _>>()?;
        let mut hardware = Hardware::default();
        hardware.uses.clocks.is_off = !launch.settings.finds_races;
        Ok(Self { blocks, hardware: Mutex::new(hardware) })
    }

    pub(super) fn launch(&self) -> &Launch {
        &self.blocks[0].launch
    }

    /// The blocks of the cluster that this one is in.
    pub(super) fn cluster_of(&self, block: usize) -> Range<usize> {
        let size = self.launch().cluster_size();
        block - block % size..block - block % size + size
    }

    /// Readies the statics for another team, once this one's threads have stopped.
    pub(super) fn clear_statics(&self) {
        self.blocks.iter().for_each(|block| block.shared.clear_statics());
    }
}
