//! What the launchers that `#[cuda_module]` generates have in common.

use std::any::TypeId;
use std::sync::OnceLock;

use cukiln_formats::descriptor::KernelHeader;

use crate::argument::{BoundSlice, sealed};
use crate::device::Backend;
use crate::gpu::{Function, Gpu};
use crate::{Device, Error, LaunchConfig, embedded};

/// The id of a function item. Each instance of a generic function has a type of its own.
pub const fn id_of<F: 'static>(_function: &F) -> TypeId {
    TypeId::of::<F>()
}

/// The instances of one kernel that have been launched: a list that only grows, so that a launch
/// reads it with no lock.
#[derive(Default)]
struct Instances(OnceLock<Box<Instance>>);

struct Instance {
    id: TypeId,
    function: Function,
    next: Instances,
}

impl Instances {
    #[inline]
    fn get(&self, id: TypeId, gpu: &Gpu, path: &str) -> Result<&Function, Error> {
        let mut link = self;
        loop {
            let instance = match link.0.get() {
                Some(instance) => instance,
                None => link.append(id, gpu, path)?,
            };
            if instance.id == id {
                return Ok(&instance.function);
            }
            link = &instance.next;
        }
    }

    /// Returns another thread's instance if that one got here first.
    #[cold]
    fn append(&self, id: TypeId, gpu: &Gpu, path: &str) -> Result<&Instance, Error> {
        let found = embedded::find_instance(embedded::bundles()?, id.into(), path, gpu.target())?;
        let function = gpu.embedded_function(&found)?;
        Ok(self.0.get_or_init(|| Box::new(Instance { id, function, next: Self::default() })))
    }
}

/// A `#[cuda_module]` on a device.
pub struct Launcher {
    device: Device,
    kernels: Box<[Instances]>,
}

impl Launcher {
    /// `anchor` is the crate's id and its anchor symbol, if it was built for GPUs.
    pub fn new(
        device: &Device,
        module: &str,
        anchor: Option<(&str, *const u8)>,
        kernel_count: usize,
    ) -> Result<Self, Error> {
        // The reference must survive optimisation: it is what pulls the bundle out of an archive.
        let crate_id = std::hint::black_box(anchor).map(|(crate_id, _)| crate_id);
        if let Some(gpu) = device.as_gpu() {
            embedded::check_module(embedded::bundles()?, module, crate_id, gpu.target())?;
        }
        let kernels = (0..kernel_count).map(|_| Instances::default()).collect();
        Ok(Self { device: device.clone(), kernels })
    }

    /// The carriers of a slice argument.
    #[inline]
    pub fn bind<'a>(&'a self, slice: &'a mut impl sealed::Bind) -> Result<BoundSlice<'a>, Error> {
        slice.bind(&self.device)
    }

    /// Launches the module's kernel number `index`, which is at `path`.
    ///
    /// # Safety
    ///
    /// `parameters` must be what the kernel's entry reads, and the kernel must be safe to run on them.
    #[inline]
    pub unsafe fn launch(
        &self,
        index: usize,
        path: &str,
        kernel: &'static KernelHeader,
        config: LaunchConfig,
        parameters: &[*const u8],
    ) -> Result<(), Error> {
        // Keeps the descriptor whole in the binary, for `cukiln verify`.
        let kernel = std::hint::black_box(kernel);
        // SAFETY: the same contract.
        unsafe {
            match &self.device.0 {
                Backend::Cpu(cpu) => cpu.launch(path, kernel, config, parameters),
                Backend::Gpu(gpu) => {
                    gpu.launch(self.kernels[index].get(kernel.id, gpu, path)?, config, parameters)
                }
            }
        }
    }
}
