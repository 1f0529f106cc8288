//! How many of a kernel's blocks a device runs at once.

use std::cell::Cell;

use cukiln_formats::descriptor::LaunchAttributes;

use crate::{Error, ErrorKind, LaunchConfig};

/// What a kernel needs of its device, and how much of it fits there.
///
/// The CPU executor counts each core as a multiprocessor that holds one block, and knows of no
/// registers and no static shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// The registers of each thread.
    pub registers: u32,
    /// The shared memory of each block, static and dynamic.
    pub shared_bytes: u32,
    /// The largest block that can be launched.
    pub max_threads: u32,
    /// The device's multiprocessors.
    pub multiprocessors: u32,
    /// Blocks a multiprocessor, for blocks of 1 to 32 warps.
    pub(crate) blocks_by_warps: [u32; 32],
    /// The blocks of a cluster along x.
    pub(crate) cluster_width: u32,
}

#[derive(Clone, Copy)]
enum Question {
    NotAsked,
    Asked,
    Answered(Occupancy),
}

thread_local! {
    static QUESTION: Cell<Question> = const { Cell::new(Question::NotAsked) };
}

/// Each launch with no block calls this.
#[cold]
pub(crate) fn answer(occupancy: impl FnOnce() -> Result<Occupancy, Error>) -> Result<(), Error> {
    if matches!(QUESTION.get(), Question::Asked) {
        QUESTION.set(Question::Answered(occupancy()?));
    }
    Ok(())
}

impl Occupancy {
    /// The occupancy of the kernel that `launch` calls with the configuration that it is given. That has
    /// no block, so nothing runs; the arguments choose the instance and size its shared memory.
    ///
    /// ```
    /// # use cukiln::{Occupancy, prelude::*};
    /// # #[cuda_module]
    /// # mod kernels {
    /// #     #[cukiln::kernel]
    /// #     pub fn increment(mut data: cukiln::DisjointSlice<u32>) {
    /// #         data.iter_mut().for_each(|(_, value)| *value += 1);
    /// #     }
    /// # }
    /// # fn main() -> Result<(), cukiln::Error> {
    /// # let device = Device::cpu();
    /// # let (module, mut data) = (kernels::load(&device)?, device.zeros::<u32>(5000)?);
    /// let config = Occupancy::of(|config| module.increment(config, &mut data))?.config();
    /// module.increment(config, &mut data)?;
    /// # assert_eq!(data.to_vec()?, [1; 5000]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn of(launch: impl FnOnce(LaunchConfig) -> Result<(), Error>) -> Result<Self, Error> {
        let outer = QUESTION.replace(Question::Asked);
        let launched = launch(LaunchConfig::linear(0, 1));
        match (launched, QUESTION.replace(outer)) {
            (Err(error), _) => Err(error),
            (_, Question::Answered(occupancy)) => Ok(occupancy),
            _ => Err(Error::invalid("Occupancy::of needs a launch with the grid that it gives")),
        }
    }

    pub(crate) fn on_cpu(
        max_threads: u32,
        shared_bytes: u32,
        cores: u32,
        attributes: LaunchAttributes,
    ) -> Self {
        Self {
            registers: 0,
            shared_bytes,
            max_threads,
            multiprocessors: cores,
            blocks_by_warps: [1; 32],
            cluster_width: attributes.cluster_dim()[0],
        }
    }

    /// How many blocks of this size one multiprocessor runs at once; 0 for a size that cannot be launched.
    pub fn blocks_per_multiprocessor(&self, threads: u32) -> u32 {
        let fits = (1..=self.max_threads.min(1024)).contains(&threads);
        if fits { self.blocks_by_warps[(threads as usize - 1) / 32] } else { 0 }
    }

    /// The one-dimensional launch that has the most threads running at once, in the largest blocks that
    /// do. It suits a kernel whose threads take their work in turn, as `iter_mut` does.
    ///
    /// It asks for no [`DynamicSharedArray`](crate::DynamicSharedArray); set those bytes again.
    pub fn config(&self) -> LaunchConfig {
        let sizes = (1..=32).map(|warps| self.max_threads.min(32 * warps));
        let threads = sizes
            .max_by_key(|threads| threads * self.blocks_per_multiprocessor(*threads))
            .unwrap_or(1);
        let blocks = self.multiprocessors * self.blocks_per_multiprocessor(threads).max(1);
        LaunchConfig::linear((blocks / self.cluster_width).max(1) * self.cluster_width, threads)
    }
}

/// Whether the device can run the kernel that `launch` calls, which it cannot if the kernel's
/// `#[needs_cc]` or the build's archs leave its GPU out. As for [`Occupancy::of`], `launch` must
/// use the configuration that it is given, with which nothing runs.
///
/// So a program can hold a kernel for `9.0a` beside a portable one, and choose. The CPU executor runs both.
pub fn can_launch(launch: impl FnOnce(LaunchConfig) -> Result<(), Error>) -> Result<bool, Error> {
    match Occupancy::of(launch) {
        Err(error) if error.kind() == ErrorKind::NoImage => Ok(false),
        outcome => outcome.map(|_| true),
    }
}
