//! Launches by name, of Rust kernels and of device code from other languages.

mod arg;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use cukiln_finalizer::{Cache, Finalized, Toolkit, load};
use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::Image;
use cukiln_plumbing::report::list;

pub use self::arg::Arg;
use self::arg::Expected;
use crate::argument::{Bound, launch_on_gpu};
use crate::embedded::{self, Bundle};
use crate::gpu::{Function, Gpu, LoadedImage};
use crate::{Device, Error, ErrorKind, LaunchConfig};

/// An image that was finalized in this process.
struct Linked {
    image: Image,
    loaded: Arc<LoadedImage>,
}

impl Linked {
    fn new(gpu: &Gpu, result: Result<Finalized, cukiln_finalizer::Error>) -> Result<Self, Error> {
        let Finalized { bytes, image, .. } = result.map_err(Error::bad_device_code)?;
        Ok(Self { loaded: gpu.load(&bytes, &image)?, image })
    }
}

enum Source {
    /// The second field is the bundle's deferred code, once a kernel of it has been asked for.
    Embedded(&'static Bundle, OnceLock<Linked>),
    Files(Linked),
}

impl Source {
    /// Each kernel's name and entry.
    fn kernels(&self) -> Vec<(&str, &str)> {
        let (rust, entries): (&[_], Vec<&String>) = match self {
            Self::Files(linked) => (&[], linked.image.entries.iter().collect()),
            Self::Embedded(Bundle { manifest, .. }, _) => {
                let finished = manifest.images.iter().flat_map(|image| image.parameters.keys());
                let deferred = manifest.deferred.iter().flat_map(|module| &module.entries);
                (&manifest.kernels, finished.chain(deferred).collect())
            }
        };
        let rust = rust.iter().map(|kernel| (&*kernel.name, &*kernel.entry));
        let mut kernels: Vec<_> =
            rust.chain(entries.into_iter().map(|name| (&**name, &**name))).collect();
        kernels.sort_unstable();
        kernels.dedup();
        kernels
    }
}

/// Device code whose kernels are looked up by name. It needs a GPU.
///
/// IR, and PTX that was embedded for it, is finalized with nvJitLink when it is loaded. The
/// libraries come from `CUKILN_CUDA_ROOT`, or else from the system; cubins need none.
pub struct Module {
    device: Device,
    sources: Vec<Source>,
}

fn gpu_of(device: &Device) -> Result<&Gpu, Error> {
    device.as_gpu().ok_or_else(|| {
        let message = "a launch by name needs a GPU; the CPU executor runs only typed launchers";
        Error::new(ErrorKind::Unsupported, message)
    })
}

/// The one item in `matches`, or else an error that lists the `known` names.
fn only<T>(mut matches: Vec<T>, what: &str, known: impl FnOnce() -> String) -> Result<T, Error> {
    let problem = match (matches.pop(), matches.len()) {
        (Some(only), 0) => return Ok(only),
        (Some(_), _) => "more than one",
        (None, _) => "no",
    };
    Err(Error::new(ErrorKind::NotFound, format!("there is {problem} {what} among: {}", known())))
}

impl Module {
    /// All the device code in this program, or in this shared library.
    pub fn program(device: &Device) -> Result<Self, Error> {
        Self::of_bundles(device, embedded::bundles()?)
    }

    /// The device code of one `cuda_bundle` or kernel crate, by its target's name or its full id.
    pub fn embedded(device: &Device, name: &str) -> Result<Self, Error> {
        let bundles = embedded::bundles()?;
        let is_named = |bundle: &&Bundle| {
            let id = &bundle.manifest.name;
            id == name || id.rsplit_once(':').is_some_and(|(_, target)| target == name)
        };
        let ids = || list(bundles.iter().map(|bundle| &bundle.manifest.name));
        let matches = bundles.iter().filter(is_named).collect();
        Self::of_bundles(device, [only(matches, &format!("bundle {name:?}"), ids)?])
    }

    fn of_bundles(
        device: &Device,
        bundles: impl IntoIterator<Item = &'static Bundle>,
    ) -> Result<Self, Error> {
        gpu_of(device)?;
        let sources = bundles.into_iter().map(|bundle| Source::Embedded(bundle, OnceLock::new()));
        Ok(Self { device: device.clone(), sources: sources.collect() })
    }

    /// Links `.ll`, `.ltoir`, `.ptx`, `.cubin`, `.fatbin` and `.cu` files for this GPU. It fails
    /// unless the result has every kernel that their `.kernels` sidecars list, or that they define.
    pub fn from_files(device: &Device, paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let gpu = gpu_of(device)?;
        let finalized =
            load::files(&Toolkit::from_env(), Cache::from_env().as_ref(), paths, gpu.cc());
        Ok(Self {
            device: device.clone(),
            sources: vec![Source::Files(Linked::new(gpu, finalized)?)],
        })
    }

    /// The kernels' names: Rust paths such as `app::kernels::map<f32>`, or else symbols.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.sources.iter().flat_map(Source::kernels).map(|(name, _)| name).collect()
    }

    /// The kernel with this name or entry symbol.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let gpu = gpu_of(&self.device)?;
        let matches = self.sources.iter().flat_map(|source| {
            let named =
                source.kernels().into_iter().filter(|names| names.0 == name || names.1 == name);
            named.map(move |(_, entry)| (source, entry))
        });
        let names = || list(self.kernel_names());
        let (source, entry) = only(matches.collect(), &format!("kernel {name:?}"), names)?;

        let from_linked = |linked: &Linked| -> Result<_, Error> {
            Ok((linked.loaded.function(entry, None)?, Expected::sizes(&linked.image, entry)))
        };
        let (function, expected) = match source {
            Source::Files(linked) => from_linked(linked)?,
            Source::Embedded(bundle, linked) if is_deferred(bundle, entry) => {
                if linked.get().is_none() {
                    let (toolkit, cache) = (Toolkit::from_env(), Cache::from_env());
                    let Bundle { manifest, oxart, .. } = bundle;
                    let finalized =
                        load::deferred(&toolkit, cache.as_ref(), oxart, manifest, gpu.cc());
                    let new = Linked::new(gpu, finalized)?;
                    linked.get_or_init(|| new);
                }
                from_linked(linked.wait())?
            }
            Source::Embedded(bundle, _) => {
                let found = bundle.select(entry, gpu.target())?;
                let expected = match bundle.manifest.kernel(entry) {
                    Some(kernel) => Expected::Signature(kernel.arguments.clone()),
                    None => Expected::sizes(found.image, entry),
                };
                (gpu.embedded_function(&found)?, expected)
            }
        };
        Ok(Kernel { device: self.device.clone(), function, expected })
    }
}

/// Loads a finished image. Its kernels go by their entry names, and a launch is checked by the
/// sizes of their parameters.
pub fn load_image(device: &Device, bytes: &[u8], image: &Image) -> Result<Module, Error> {
    let inventory = Inventory::read(image.kind, bytes).map_err(Error::bad_device_code)?;
    let parameters = inventory.entries.into_iter().map(|(name, entry)| (name, entry.parameters));
    let image = Image { parameters: parameters.collect(), ..image.clone() };
    let linked = Linked { loaded: gpu_of(device)?.load(bytes, &image)?, image };
    Ok(Module { device: device.clone(), sources: vec![Source::Files(linked)] })
}

fn is_deferred(bundle: &Bundle, entry: &str) -> bool {
    bundle.manifest.deferred.iter().any(|module| module.entries.iter().any(|name| name == entry))
}

/// A kernel of a [`Module`].
pub struct Kernel {
    device: Device,
    function: Function,
    expected: Expected,
}

impl Kernel {
    /// Launches the kernel, once `arguments` match its Rust signature or, if it has none, the sizes
    /// of its parameters.
    ///
    /// # Safety
    ///
    /// The kernel must be safe to run on these arguments. The check cannot tell apart two opaque
    /// types of one size and alignment, nor see a host reference inside a value.
    pub unsafe fn launch<'a>(
        &self,
        config: LaunchConfig,
        arguments: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<(), Error> {
        let mut arguments: Vec<_> = arguments.into_iter().collect();
        self.expected.check(&arguments).map_err(|problem| {
            let message = format!("cannot launch `{}`: {problem}", self.function.name());
            Error::invalid(message)
        })?;
        let bound = arguments.iter_mut().map(|argument| argument.bind(&self.device));
        let bound = bound.collect::<Result<Vec<_>, _>>()?;
        let mut pointers = Vec::new();
        bound
            .iter()
            .for_each(|argument| argument.each_carrier(|pointer, _| pointers.push(pointer)));
        let (on, has_buffers) =
            ((&self.device, gpu_of(&self.device)?), bound.iter().any(Bound::is_buffer));
        // SAFETY: the carriers have the sizes that the entry reads; the caller vouches for the rest.
        unsafe { launch_on_gpu(on, &self.function, config, &pointers, has_buffers) }
    }
}
