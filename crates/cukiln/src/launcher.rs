//! What the launchers that `#[cuda_module]` generates have in common.

use std::any::TypeId;
use std::sync::OnceLock;

use cukiln_formats::descriptor::KernelHeader;

use crate::argument::{Bound, sealed};
use crate::device::Backend;
use crate::gpu::{Function, Gpu};
use crate::{Device, Error, LaunchConfig, embedded};

/// The body of a concrete kernel's launcher in the device pass.
pub fn left_out() -> ! {
    panic!("this crate was compiled with CUKILN_DEVICE_PASS set; unset it, and rebuild from clean")
}

/// A kernel's module and name.
type KernelPath<'a> = [&'a str; 2];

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
    fn get(&self, id: TypeId, gpu: &Gpu, path: KernelPath<'_>) -> Result<&Function, Error> {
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

    /// Loads an instance and appends it. If another thread appended first, returns that thread's
    /// instance, whose id may differ.
    #[cold]
    fn append(&self, id: TypeId, gpu: &Gpu, path: KernelPath<'_>) -> Result<&Instance, Error> {
        let path = &path.join("::");
        let found = embedded::find_instance(embedded::bundles()?, id.into(), path, gpu.target())?;
        let function = gpu.embedded_function(&found)?;
        Ok(self.0.get_or_init(|| Box::new(Instance { id, function, next: Self::default() })))
    }
}

/// A `#[cuda_module]` on a device.
pub struct Launcher {
    device: Device,
    module: &'static str,
    kernels: Box<[Instances]>,
}

impl Launcher {
    /// `anchor` is the crate's id and its anchor symbol, if it was built for GPUs.
    pub fn new(
        device: &Device,
        module: &'static str,
        anchor: Option<(&str, *const u8)>,
        kernel_count: usize,
    ) -> Result<Self, Error> {
        // The optimiser must keep the reference to the anchor symbol: it is what makes the linker
        // pull the bundle's object out of its archive.
        let crate_id = std::hint::black_box(anchor).map(|(crate_id, _)| crate_id);
        if let Some(gpu) = device.as_gpu() {
            embedded::check_module(embedded::bundles()?, module, crate_id, gpu.target())?;
        }
        let kernels = (0..kernel_count).map(|_| Instances::default()).collect();
        Ok(Self { device: device.clone(), module, kernels })
    }

    /// Starts a launch. The argument count is passed as an array's length, which rustc infers faster
    /// than it evaluates a const argument.
    #[inline]
    pub fn start<const ARGUMENTS: usize>(
        &self,
        _arguments: [(); ARGUMENTS],
    ) -> Launch<'_, ARGUMENTS> {
        Launch {
            launcher: self,
            arguments: [const { Bound::Nothing }; ARGUMENTS],
            count: 0,
            error: None,
        }
    }
}

/// Collects a launch's arguments on the stack. Each generated launcher is one chain of calls to
/// these methods, which rustc checks much faster than the same steps written out in each.
pub struct Launch<'a, const ARGUMENTS: usize> {
    launcher: &'a Launcher,
    arguments: [Bound<'a>; ARGUMENTS],
    count: usize,
    error: Option<Error>,
}

impl<'a, const ARGUMENTS: usize> Launch<'a, ARGUMENTS> {
    /// Adds a value.
    #[inline]
    pub fn value<T>(&mut self, value: &'a T) -> &mut Self {
        if size_of::<T>() > 0 {
            self.arguments[self.count] = Bound::Value(std::ptr::from_ref(value).cast());
        }
        self.count += 1;
        self
    }

    /// Adds a slice of either kind.
    #[inline]
    pub fn slice(&mut self, slice: &'a mut impl sealed::Bind) -> &mut Self {
        match slice.bind(&self.launcher.device) {
            Ok(slice) => self.arguments[self.count] = Bound::Slice(slice),
            Err(error) => self.error = Some(error),
        }
        self.count += 1;
        self
    }

    /// Launches the module's kernel number `index`, which is called `name`.
    ///
    /// # Safety
    ///
    /// The arguments must be what the kernel's entry reads, and it must be safe to run on them.
    #[inline]
    pub unsafe fn launch(
        &mut self,
        index: usize,
        name: &str,
        kernel: &'static KernelHeader,
        config: LaunchConfig,
    ) -> Result<(), Error> {
        self.error.take().map_or(Ok(()), Err)?;
        let (mut room, mut count) = ([[std::ptr::null(); 2]; ARGUMENTS], 0);
        let parameters = room.as_flattened_mut();
        for argument in &self.arguments {
            argument.each_carrier(|pointer| {
                parameters[count] = pointer;
                count += 1;
            });
        }
        // `black_box` keeps the whole descriptor in the binary, where `cukiln verify` looks for it.
        let (kernel, parameters) = (std::hint::black_box(kernel), &parameters[..count]);
        let Launcher { device, module, kernels } = self.launcher;
        let path = [*module, name];
        // SAFETY: the same contract.
        unsafe {
            match &device.0 {
                Backend::Cpu(cpu) => cpu.launch(&path.join("::"), kernel, config, parameters),
                Backend::Gpu(gpu) => {
                    gpu.launch(kernels[index].get(kernel.id, gpu, path)?, config, parameters)
                }
            }
        }
    }
}
