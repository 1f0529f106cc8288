//! The shape of a launch.

use crate::Error;

/// How many blocks and threads a launch has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchConfig {
    /// Blocks along x, y and z. A grid with no block launches nothing.
    pub grid_dim: (u32, u32, u32),
    /// Threads in a block along x, y and z.
    pub block_dim: (u32, u32, u32),
    /// The size of each block's [`DynamicSharedArray`](crate::DynamicSharedArray). The launcher adds
    /// what the kernel's [`SharedMemory`](crate::SharedMemory) slices need.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// At least `count` threads along x, in blocks of 256.
    ///
    /// A negative count, or one too large for a grid, makes a launch that is refused.
    pub fn for_num_elems(count: impl TryInto<u64>) -> Self {
        let blocks = count.try_into().unwrap_or(u64::MAX).div_ceil(256);
        Self::linear(blocks.try_into().unwrap_or(u32::MAX), 256)
    }

    /// `blocks` blocks of `threads` threads, along x.
    pub const fn linear(blocks: u32, threads: u32) -> Self {
        Self { grid_dim: (blocks, 1, 1), block_dim: (threads, 1, 1), shared_mem_bytes: 0 }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        let (x, y, z) = self.grid_dim;
        x == 0 || y == 0 || z == 0
    }

    #[inline]
    pub(crate) fn block_threads(&self) -> u32 {
        let (x, y, z) = self.block_dim;
        x.saturating_mul(y).saturating_mul(z)
    }

    pub(crate) fn blocks(&self) -> u64 {
        let (x, y, z) = self.grid_dim;
        u64::from(x) * u64::from(y) * u64::from(z)
    }

    /// The `threadIdx` of a block's thread number `rank`.
    pub(crate) fn thread_index(&self, rank: u32) -> [u32; 3] {
        unravel(rank.into(), self.block_dim)
    }

    /// The `blockIdx` of the grid's block of this number.
    pub(crate) fn block_index(&self, number: u64) -> [u32; 3] {
        unravel(number, self.grid_dim)
    }

    /// Checks the limits that every GPU has, and those of the kernel: its `#[launch_bounds]`, and
    /// the dimensions in which its thread indices are unique.
    #[inline]
    pub(crate) fn check(
        &self,
        kernel: &str,
        max_threads: Option<u32>,
        max_dims: u32,
    ) -> Result<(), Error> {
        let (grid, block, threads) = (self.grid_dim, self.block_dim, self.block_threads());
        let problem = if !(1..=1024).contains(&threads) || block.2 > 64 {
            "a block has 1 to 1024 threads, at most 64 of them along z".to_owned()
        } else if grid.0 > i32::MAX as u32 || grid.1 > 65535 || grid.2 > 65535 {
            "a grid has at most 2147483647 blocks along x and 65535 along y and z".to_owned()
        } else if let Some(bound) = max_threads.filter(|bound| threads > *bound) {
            format!("its #[launch_bounds] allow {bound} threads a block")
        } else if self.dims() > max_dims {
            format!(
                "it takes a {max_dims}-dimensional ThreadIndex or part, which several threads of \
                 this launch would share"
            )
        } else {
            return Ok(());
        };
        let message =
            format!("cannot launch `{kernel}` as {grid:?} blocks of {block:?}: {problem}");
        Err(Error::invalid(message))
    }

    /// Checks that the grid is made of whole clusters, if the kernel has `#[cluster_launch]`.
    #[inline]
    pub(crate) fn check_clusters(
        &self,
        kernel: &str,
        cluster: Option<[u32; 3]>,
    ) -> Result<(), Error> {
        let grid @ (width, height, depth) = self.grid_dim;
        match cluster {
            Some([x, y, z])
                if !self.is_empty() && (width % x, height % y, depth % z) != (0, 0, 0) =>
            {
                Err(Error::invalid(format!(
                    "cannot launch `{kernel}` as {grid:?} blocks: they do not make whole clusters of {:?}",
                    (x, y, z)
                )))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn dims(&self) -> u32 {
        match (self.grid_dim, self.block_dim) {
            ((_, 1, 1), (_, 1, 1)) => 1,
            ((_, _, 1), (_, _, 1)) => 2,
            _ => 3,
        }
    }
}

pub(crate) fn unravel(number: u64, (width, height, _): (u32, u32, u32)) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [(number % width) as u32, (number / width % height) as u32, (number / (width * height)) as u32]
}

impl From<cudarc::driver::LaunchConfig> for LaunchConfig {
    fn from(config: cudarc::driver::LaunchConfig) -> Self {
        let cudarc::driver::LaunchConfig { grid_dim, block_dim, shared_mem_bytes } = config;
        Self { grid_dim, block_dim, shared_mem_bytes }
    }
}
