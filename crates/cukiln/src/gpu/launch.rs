//! Launches on a GPU's stream.

use cudarc::driver::sys::{self, CUresult};

use super::capture;
use super::image::Function;
use super::stream::{Gpu, Mode};
use crate::{Error, LaunchConfig, occupancy};

impl Gpu {
    /// # Safety
    ///
    /// `parameters` must be what the entry reads, and the kernel must be safe to run on them.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        function: &Function,
        config: LaunchConfig,
        parameters: &[*const u8],
        has_buffers: bool,
    ) -> Result<(), Error> {
        function.check(&config)?;
        let launch = || {
            let LaunchConfig { grid_dim: grid, block_dim: block, shared_mem_bytes } = config;
            let _globals = function.may_use_globals().then(|| self.context.globals.pass());
            if function.attributes.cooperative || function.attributes.dependent {
                // SAFETY: as below.
                return unsafe { self.launch_with_attributes(function, config, parameters) };
            }
            // SAFETY: the function is of this context, the driver only reads the array, and the caller
            // vouches for what is in it.
            unsafe {
                sys::cuLaunchKernel(
                    function.handle(),
                    grid.0,
                    grid.1,
                    grid.2,
                    block.0,
                    block.1,
                    block.2,
                    shared_mem_bytes,
                    self.stream.cu_stream(),
                    parameters.as_ptr().cast_mut().cast(),
                    std::ptr::null_mut(),
                )
            }
        };
        let failed = |error| self.explain(error, Some(function.name()));
        // Each call of the driver adds about a hundredth to a launch. So the usual launch does not ask
        // which context is bound, and leaves all that is unusual, a wrong context too, to a second try.
        if self.mode == Mode::Queued
            && !self.stream.cu_stream().is_null()
            && !config.is_empty()
            && function.is_ready(config.shared_mem_bytes)
        {
            self.stream.context().check_err().map_err(failed)?;
            let is_unchecked = !has_buffers || !self.stream.context().is_event_tracking();
            if (is_unchecked || capture::is_surely_not_captured(&self.stream))
                && launch() == CUresult::CUDA_SUCCESS
            {
                return Ok(());
            }
        }
        self.launch_with_care(function, config, has_buffers, &launch)
    }

    /// A cluster's size needs no attribute here, as it is in the kernel's image.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`].
    unsafe fn launch_with_attributes(
        &self,
        function: &Function,
        config: LaunchConfig,
        parameters: &[*const u8],
    ) -> CUresult {
        use sys::CUlaunchAttributeID::*;
        let attribute = |id, is_on: bool| {
            // SAFETY: the value is a union of numbers and pointers, for which zero will do.
            let mut value: sys::CUlaunchAttributeValue = unsafe { std::mem::zeroed() };
            // Both attributes are an `int` at the union's start.
            value.cooperative = 1;
            sys::CUlaunchAttribute {
                id: if is_on { id } else { CU_LAUNCH_ATTRIBUTE_IGNORE },
                pad: [0; 4],
                value,
            }
        };
        let mut attributes = [
            attribute(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, function.attributes.cooperative),
            // Before 9.0 the kernel simply starts after the one ahead of it.
            attribute(
                CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                function.attributes.dependent && self.cc().major() >= 9,
            ),
        ];
        let LaunchConfig { grid_dim: grid, block_dim: block, shared_mem_bytes } = config;
        let config = sys::CUlaunchConfig {
            gridDimX: grid.0,
            gridDimY: grid.1,
            gridDimZ: grid.2,
            blockDimX: block.0,
            blockDimY: block.1,
            blockDimZ: block.2,
            sharedMemBytes: shared_mem_bytes,
            hStream: self.stream.cu_stream(),
            attrs: attributes.as_mut_ptr(),
            numAttrs: attributes.len() as u32,
        };
        let parameters = parameters.as_ptr().cast_mut().cast();
        // SAFETY: the same contract, and the driver only reads the configuration.
        unsafe {
            sys::cuLaunchKernelEx(&config, function.handle(), parameters, std::ptr::null_mut())
        }
    }

    fn launch_with_care(
        &self,
        function: &Function,
        config: LaunchConfig,
        has_buffers: bool,
        launch: &dyn Fn() -> CUresult,
    ) -> Result<(), Error> {
        let failed = |error| self.explain(error, Some(function.name()));
        self.stream.context().bind_to_thread().map_err(failed)?;
        if config.is_empty() {
            return occupancy::answer(|| function.occupancy(config.shared_mem_bytes));
        }
        if has_buffers {
            self.refuse_foreign_capture()?;
        }
        function.provide_stack().map_err(|error| self.or_earlier_failure(error))?;
        function
            .provide_shared_memory(config.shared_mem_bytes)
            .map_err(|error| self.or_earlier_failure(error))?;
        match launch() {
            CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
                Err(too_many_resources(function, config))
            }
            CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => Err(Error::invalid(format!(
                "cannot launch `{}` with {} blocks: it has #[cooperative_launch], and this GPU does not run that many at once; Occupancy::of says how many it does",
                function.name(),
                config.blocks()
            ))),
            status => {
                status.result().map_err(failed).and_then(|()| self.finish(Some(function.name())))
            }
        }
    }
}

#[cold]
fn too_many_resources(function: &Function, config: LaunchConfig) -> Error {
    let explain = |needs: crate::Occupancy| {
        Error::invalid(format!(
            "cannot launch `{}` in blocks of {} threads: each thread needs {} registers, so a block has at \
             most {} on this GPU; launch fewer, or give it #[launch_bounds]",
            function.name(),
            config.block_threads(),
            needs.registers,
            needs.max_threads
        ))
    };
    function.occupancy(config.shared_mem_bytes).map_or_else(|error| error, explain)
}
