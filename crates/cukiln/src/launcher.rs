//! What the launchers that `#[cuda_module]` generates have in common.

use std::alloc::Layout;
use std::any::TypeId;
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

use cukiln_formats::descriptor::KernelHeader;

use crate::argument::{Bound, launch_on_gpu, sealed};
use crate::backend::Backend;
use crate::cpu::{Cpu, HostMemory};
use crate::gpu::{Function, Gpu};
use crate::{Device, Error, LaunchConfig, ViewArg, embedded};

/// The body of a concrete kernel's launcher in the device pass.
pub fn left_out() -> ! {
    panic!("this crate was compiled with CUKILN_DEVICE_PASS set; unset it, and rebuild from clean")
}

/// A kernel's module and name.
type KernelPath<'a> = [&'a str; 2];

/// The instances of a few kernels that have been launched: a list that only grows, so that a launch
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
        // Kernels that `#[cuda_module]` did not count share these lists, by a hash of their names.
        let kernels =
            (0..kernel_count.max(16).next_power_of_two()).map(|_| Instances::default()).collect();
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
            has_buffers: false,
            error: None,
        }
    }

    /// Makes a kernel's view of `argument`'s buffers.
    #[inline]
    pub fn lend<'a, V, A: ViewArg<V>>(
        &'a self,
        argument: &'a mut A,
    ) -> Result<Lent<V, A::Loans<'a>>, Error> {
        let mut view = MaybeUninit::uninit();
        // SAFETY: that is room for a view, and only a launch on this device reads it.
        let loans = unsafe { argument.lend(&self.device, view.as_mut_ptr()) }?;
        Ok(Lent { view, _loans: loans })
    }
}

/// A view, whose addresses are the device's, and what orders its buffers.
pub struct Lent<V, Loans> {
    view: MaybeUninit<V>,
    _loans: Loans,
}

/// Adds `len` elements to a launch's dynamic shared memory. Returns their offset in the low half, and
/// `len` in the high. If they do not fit, the launch asks for more than any GPU has.
#[inline]
pub fn reserve_shared<T>(config: &mut LaunchConfig, len: usize) -> u64 {
    const { assert!(align_of::<T>() <= 128, "dynamic shared memory is aligned to 128 bytes") };
    let offset =
        u64::from(config.shared_mem_bytes).next_multiple_of(align_of::<T>().max(16) as u64);
    let end = (len as u64).saturating_mul(size_of::<T>().max(1) as u64).saturating_add(offset);
    config.shared_mem_bytes = end.try_into().unwrap_or(u32::MAX);
    offset | (len as u64) << 32
}

/// The bits of a descriptor's flags that say `#[cluster_launch(x, y, z)]`.
pub const fn cluster_flags([x, y, z]: [u64; 3]) -> u32 {
    assert!(matches!(x.saturating_mul(y).saturating_mul(z), 1..=8), "a cluster has 1 to 8 blocks");
    u32::from_le_bytes([0, x as u8, y as u8, z as u8])
}

/// Collects a launch's arguments on the stack. Each generated launcher is one chain of calls to
/// these methods, which rustc checks much faster than the same steps written out in each.
pub struct Launch<'a, const ARGUMENTS: usize> {
    launcher: &'a Launcher,
    arguments: [Bound<'a>; ARGUMENTS],
    count: usize,
    has_buffers: bool,
    error: Option<Error>,
}

impl<'a, const ARGUMENTS: usize> Launch<'a, ARGUMENTS> {
    /// Adds a value.
    #[inline]
    pub fn value<T>(&mut self, value: &'a T) -> &mut Self {
        if size_of::<T>() > 0 {
            self.arguments[self.count] =
                Bound::Value(std::ptr::from_ref(value).cast(), Layout::new::<T>());
        }
        self.count += 1;
        self
    }

    /// Adds a view.
    #[inline]
    pub fn view<V, Loans>(&mut self, lent: &'a Lent<V, Loans>) -> &mut Self {
        self.has_buffers = true;
        self.value(&lent.view)
    }

    /// Adds a slice of either kind.
    #[inline]
    pub fn slice(&mut self, slice: &'a mut impl sealed::Bind) -> &mut Self {
        self.has_buffers = true;
        match slice.bind(&self.launcher.device) {
            // What it replaces is `Nothing`, which the optimiser does not see.
            Ok(slice) => std::mem::forget(std::mem::replace(
                &mut self.arguments[self.count],
                Bound::Slice(slice),
            )),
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
            argument.each_carrier(|pointer, _| {
                parameters[count] = pointer;
                count += 1;
            });
        }
        // `black_box` keeps the whole descriptor in the binary, where `cukiln verify` looks for it.
        let (kernel, parameters) = (std::hint::black_box(kernel), &parameters[..count]);
        let Launcher { device, module, kernels } = self.launcher;
        let path = [*module, name];
        match &device.backend {
            Backend::Gpu(gpu) => {
                let function = kernels[index & (kernels.len() - 1)].get(kernel.id, gpu, path)?;
                // SAFETY: the same contract.
                unsafe {
                    launch_on_gpu((device, gpu), function, config, parameters, self.has_buffers)
                }
            }
            // SAFETY: the same contract.
            Backend::Cpu(cpu) => unsafe {
                launch_on_cpu((device, cpu), path, kernel, config, &self.arguments)
            },
        }
    }
}

/// Runs a kernel now, or adds it to the device's graph with a copy of its carriers.
///
/// # Safety
///
/// As for [`Launch::launch`].
unsafe fn launch_on_cpu(
    (device, cpu): (&Device, &Arc<Cpu>),
    path: KernelPath<'_>,
    kernel: &'static KernelHeader,
    config: LaunchConfig,
    arguments: &[Bound<'_>],
) -> Result<(), Error> {
    let (name, cpu, mut carriers) = (path.join("::"), cpu.clone(), Vec::new());
    if !Cpu::admit(&name, kernel, config)? {
        return Ok(());
    }
    for argument in arguments {
        argument.each_carrier(|value, layout| {
            let copy = HostMemory::zeroed(layout.size(), layout.align()).expect("out of memory");
            // SAFETY: both have that layout.
            unsafe { copy.as_ptr().copy_from_nonoverlapping(value, layout.size()) };
            carriers.push(copy);
        });
    }
    device.run_on_cpu(move || {
        let parameters: Vec<_> = carriers.iter().map(|copy| copy.as_ptr().cast_const()).collect();
        // SAFETY: the caller vouches for the launch, and a graph keeps the buffers alive.
        unsafe { cpu.launch(&name, kernel, config, &parameters) }
    })
}
