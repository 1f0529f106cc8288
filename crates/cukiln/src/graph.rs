//! Launches and copies that are recorded once and replayed as one.

use std::fmt;

use crate::backend::Backend;
use crate::gpu::Executable;
use crate::recording::{Contents, Open};
use crate::{Device, Error};

/// What [`Device::capture`] recorded. It keeps its buffers alive.
///
/// A replay borrows nothing. So while the graph lives, other streams than its device's are refused the
/// bytes that it writes, and may only read those that it reads.
pub struct Graph {
    executable: Option<Executable>,
    contents: Contents,
    backend: Backend,
}

impl Device {
    /// Records, without running them, the launches and [copies](Self::copy) that `record` makes on the
    /// device that it is lent. So are other libraries' calls on its [recorded stream](Self::recorded_stream).
    ///
    /// Values are recorded as they are; what changes between replays goes in a buffer. The lent device
    /// cannot allocate or wait, and takes neither pinned memory nor cudarc's slices.
    ///
    /// ```
    /// # use cukiln::prelude::*;
    /// # #[cuda_module]
    /// # mod kernels {
    /// #     #[cukiln::kernel]
    /// #     pub fn increment(mut data: cukiln::DisjointSlice<u32>) {
    /// #         data.iter_mut().for_each(|(_, value)| *value += 1);
    /// #     }
    /// # }
    /// # fn main() -> Result<(), cukiln::Error> {
    /// # let (device, config) = (Device::cpu(), LaunchConfig::linear(1, 1));
    /// let mut data = device.zeros::<u32>(1)?;
    /// let mut graph = device.capture(|device| kernels::load(device)?.increment(config, &mut data))?;
    /// graph.launch()?;
    /// graph.launch()?;
    /// assert_eq!(data.to_vec()?, [2]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn capture(&self, record: impl FnOnce(&Self) -> Result<(), Error>) -> Result<Graph, Error> {
        self.refuse_recording("start another capture")?;
        let mut contents = Contents::default();
        let record_on = |backend: Backend| {
            let open = Open::new(self.backend.clone(), backend.as_gpu().map(|gpu| gpu.stream()));
            record(&Self { backend, recording: Some(open.0.clone()) })?;
            contents = open.close();
            Ok(())
        };
        let executable = match self.as_gpu() {
            Some(gpu) => Some(gpu.capture(|captured| record_on(Backend::Gpu(captured)))?),
            None => record_on(self.backend.clone()).map(|()| None)?,
        };
        Ok(Graph { executable, contents, backend: self.backend.clone() })
    }
}

impl Graph {
    /// Replays it on the device that captured it, as one launch.
    pub fn launch(&mut self) -> Result<(), Error> {
        let (Some(gpu), Some(executable)) = (self.backend.as_gpu(), &self.executable) else {
            return self.contents.cpu_steps.iter().try_for_each(|step| step());
        };
        let uses = self.contents.uses.iter();
        let loans = uses.map(|((_, access), allocation)| {
            allocation.wait_on(gpu, access).map(|()| allocation.loan(gpu, access.clone()))
        });
        let _loans = loans.collect::<Result<Vec<_>, _>>()?;
        // SAFETY: the contents keep the memory and the code alive, and the loans order the memory.
        unsafe { gpu.replay(executable) }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").finish_non_exhaustive()
    }
}
