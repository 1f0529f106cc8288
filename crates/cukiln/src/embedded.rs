//! Finds the bundles that were linked into this program, and picks images from them.

use std::sync::LazyLock;

use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::descriptor::InstanceId;
use cukiln_formats::manifest::{Image, Manifest};
use cukiln_formats::section;
use cukiln_formats::stage::Instances;
use cukiln_plumbing::report::list;

use crate::{Error, ErrorKind};

/// Makes the section exist, and with it the two symbols below, in a program with no bundle.
#[used]
#[unsafe(link_section = "cukiln_manifests")]
static SENTINEL: u64 = 0;

// The linker defines these for each executable and shared library, so a plug-in sees its own.
unsafe extern "C" {
    static __start_cukiln_manifests: u8;
    static __stop_cukiln_manifests: u8;
}

/// One crate's device code.
pub(crate) struct Bundle {
    pub(crate) manifest: Manifest,
    pub(crate) instances: Option<Instances>,
    pub(crate) oxart: &'static [u8],
}

/// The GPU that an image is chosen for.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) cc: ComputeCapability,
    pub(crate) description: &'a str,
}

/// A kernel and the image to take it from.
pub(crate) struct Found<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) image: &'a Image,
    pub(crate) entry: &'a str,
}

pub(crate) fn bundles() -> Result<&'static [Bundle], Error> {
    static BUNDLES: LazyLock<Result<Vec<Bundle>, Error>> = LazyLock::new(read_section);
    BUNDLES.as_deref().map_err(Error::clone)
}

fn read_section() -> Result<Vec<Bundle>, Error> {
    std::hint::black_box(&SENTINEL);
    // Work on plain addresses: Rust takes each of these statics to be one byte long, so a pointer to
    // one could not be used to read the whole section.
    let start = std::hint::black_box((&raw const __start_cukiln_manifests).expose_provenance());
    let end = (&raw const __stop_cukiln_manifests).addr();
    // SAFETY: the section is mapped and read-only for as long as this code is loaded.
    let section = unsafe { std::slice::from_raw_parts(start as *const u8, end - start) };
    let records = section::records(section).map_err(Error::bad_device_code)?;
    let bundles = records.into_iter().map(|record| {
        let address = start.wrapping_add_signed(record.bundle_offset as isize);
        // SAFETY: the linker resolved the offset to the crate's `.oxart` bytes, mapped likewise.
        let oxart = unsafe { std::slice::from_raw_parts(address as *const u8, record.bundle_len) };
        Bundle { manifest: record.manifest, instances: record.instances, oxart }
    });
    Ok(bundles.collect())
}

impl Bundle {
    /// The best image that defines `entry` and runs on the GPU.
    pub(crate) fn select<'a>(
        &'a self,
        entry: &'a str,
        gpu: Target<'_>,
    ) -> Result<Found<'a>, Error> {
        let defines =
            |image: &&Image| image.entries.binary_search_by_key(&entry, |name| name).is_ok();
        let images = self.manifest.images.iter().filter(|image| image.arch.runs_on(gpu.cc));
        // Each image has its own copy of a global, so kernels that write one must come from the
        // same image: the one that leaves out the fewest.
        let mut globals = self.instances.iter().flat_map(|instances| instances.globals.values());
        let must_share = globals.any(|global| global.writable);
        let rank =
            |image: &&Image| (must_share.then_some(image.entries.len()), image.arch.preference());
        if let Some(image) = images.filter(defines).max_by_key(rank) {
            return Ok(Found { bundle: self, image, entry });
        }
        let kernel = self.manifest.kernel(entry);
        let name = kernel.map_or(entry, |kernel| &kernel.name);
        let claim = kernel.and_then(|kernel| kernel.needs_cc);
        match claim.filter(|claim| !claim.holds_on(gpu.cc)) {
            Some(floor) => Err(no_image(format!(
                "kernel `{name}` declares that it needs compute capability {floor}, so it was left \
                 out for {}",
                gpu.description
            ))),
            None => {
                let archs = self.manifest.images.iter().filter(defines).map(|image| image.arch);
                let wanted = claim.map_or(Arch::real(gpu.cc), |claim| claim.arch_for(gpu.cc));
                let subject = format!("kernel `{name}` of {}", self.manifest.name);
                Err(wrong_archs(&subject, archs, wanted, gpu))
            }
        }
    }

    /// The best images for the GPU: one for each shard.
    pub(crate) fn best_images(&self, gpu: Target<'_>) -> impl Iterator<Item = &Image> {
        self.manifest.images.iter().filter(move |image| {
            let is_best = |entry: &String| {
                self.select(entry, gpu).is_ok_and(|found| std::ptr::eq(found.image, *image))
            };
            image.arch.runs_on(gpu.cc) && image.entries.iter().any(is_best)
        })
    }
}

fn no_image(message: String) -> Error {
    Error::new(ErrorKind::NoImage, message)
}

fn wrong_archs(
    subject: &str,
    archs: impl IntoIterator<Item = Arch>,
    wanted: Arch,
    gpu: Target<'_>,
) -> Error {
    no_image(format!(
        "{subject} has no image that runs on {}: the binary holds it for {}. Add {wanted} to the \
         build: --@cukiln//rules:archs={wanted} (or the target's `archs`) under Bazel, \
         --arch {wanted} with cargo cukiln",
        gpu.description,
        list(archs)
    ))
}

fn not_built(subject: &str) -> Error {
    no_image(format!(
        "{subject} was not built for a GPU. Build with `cargo cukiln build`, or under Bazel make \
         the crate that launches it a cuda_rust_binary, cuda_rust_library or cuda_rust_test. \
         Device::cpu() runs it as it is"
    ))
}

/// Fails early where none of a module's kernels could run on the GPU.
pub(crate) fn check_module(
    bundles: &[Bundle],
    module: &str,
    crate_id: Option<&str>,
    gpu: Target<'_>,
) -> Result<(), Error> {
    if crate_id.is_none() && bundles.is_empty() {
        return Err(not_built(&format!("module `{module}`")));
    }
    // A crate with only generic kernels has no bundle: each instance is in the bundle of the crate
    // that instantiates it.
    let own =
        bundles.iter().map(|bundle| &bundle.manifest).find(|own| Some(&*own.name) == crate_id);
    match own {
        Some(own) if !own.archs.iter().any(|arch| arch.runs_on(gpu.cc)) => Err(wrong_archs(
            &format!("module `{module}` of {}", own.name),
            own.archs.clone(),
            Arch::real(gpu.cc),
            gpu,
        )),
        _ => Ok(()),
    }
}

/// The best image of an instance, among all the crates that instantiated it.
pub(crate) fn find_instance<'a>(
    bundles: &'a [Bundle],
    id: InstanceId,
    path: &str,
    gpu: Target<'_>,
) -> Result<Found<'a>, Error> {
    let candidates = bundles.iter().filter_map(|bundle| {
        Some(bundle.select(bundle.instances.as_ref()?.kernels.get(&id)?, gpu))
    });
    candidates
        .max_by_key(|found| found.as_ref().ok().map(|found| found.image.arch.preference()))
        .unwrap_or_else(|| Err(not_built(&format!("this instance of kernel `{path}`"))))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use cukiln_formats::manifest::{ImageKind, Provenance};
    use cukiln_formats::stage::{Global, Kernel};

    use super::*;

    const ID: InstanceId = InstanceId(7);

    fn bundle(name: &str, archs: &[&str], needs_cc: Option<&str>) -> Bundle {
        let archs: Vec<Arch> = archs.iter().map(|arch| arch.parse().unwrap()).collect();
        let needs_cc = needs_cc.map(|cc| cc.parse::<cukiln_formats::claim::Claim>().unwrap());
        let image = |arch: &Arch| Image {
            arch: *arch,
            kind: if arch.is_virtual { ImageKind::Ptx } else { ImageKind::Cubin },
            payload: arch.to_string(),
            entries: vec!["step".to_owned()],
            parameters: BTreeMap::new(),
            digest: String::new(),
            fma: true,
            loading: Default::default(),
            line_info: false,
            provenance: Provenance::default(),
        };
        let kernel = Kernel {
            entry: "step".to_owned(),
            name: "app::step".to_owned(),
            arguments: Vec::new(),
            needs_cc,
            launch_bounds: None,
            launch_dims: 3,
            launch: Default::default(),
            cliffs: Default::default(),
        };
        let images = archs
            .iter()
            .filter(|arch| needs_cc.is_none_or(|it| it.is_met_by(**arch)))
            .map(image)
            .collect();
        let (name, kernels, deferred) = (name.to_owned(), vec![kernel], Vec::new());
        let ids = BTreeMap::from([(ID, "step".to_owned())]);
        Bundle {
            manifest: Manifest {
                version: 1,
                name,
                archs,
                kernels,
                images,
                deferred,
                omitted: BTreeMap::new(),
            },
            instances: Some(Instances { version: 1, kernels: ids, globals: BTreeMap::new() }),
            oxart: &[],
        }
    }

    fn gpu(cc: &str) -> Target<'static> {
        Target { cc: cc.parse().unwrap(), description: "this GPU" }
    }

    fn chosen(bundles: &[Bundle], cc: &str) -> Result<String, String> {
        let found = find_instance(bundles, ID, "app::step", gpu(cc));
        found.map(|found| found.image.payload.clone()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_best_cubin_comes_before_ptx() {
        let archs = ["sm_80", "sm_86", "sm_90", "sm_90a", "sm_100f", "compute_80", "compute_90"];
        let bundles = [bundle("//app", &archs, None)];
        let cases = [
            ("8.0", "sm_80"),
            ("8.9", "sm_86"),
            ("9.0", "sm_90a"),
            ("10.3", "sm_100f"),
            ("12.0", "compute_90"),
        ];
        for (cc, expected) in cases {
            assert_eq!(chosen(&bundles, cc).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn kernels_that_write_a_global_come_from_one_image() {
        let mut bundles = [bundle("//app", &["sm_80", "compute_89"], None)];
        bundles[0].manifest.images[1].entries.push("step_of_sm_89".to_owned());
        assert_eq!(chosen(&bundles, "8.9").as_deref(), Ok("sm_80"));
        let global =
            Global { symbol: "hits".to_owned(), name: "app::HITS".to_owned(), writable: true };
        bundles[0].instances.as_mut().unwrap().globals.insert(ID, global);
        assert_eq!(chosen(&bundles, "8.9").as_deref(), Ok("compute_89"));
    }

    #[test]
    fn no_image_names_what_is_held_and_the_flag() {
        let bundles = [bundle("//app", &["sm_75", "compute_100a"], None)];
        let at_load = check_module(&bundles, "app", Some("//app"), gpu("9.0")).unwrap_err();
        for message in [at_load.to_string(), chosen(&bundles, "9.0").unwrap_err()] {
            assert!(message.contains("holds it for sm_75, compute_100a"), "{message}");
            assert!(message.contains("--@cukiln//rules:archs=sm_90"), "{message}");
        }
    }

    #[test]
    fn a_kernel_left_out_on_purpose_says_so() {
        let bundles = [bundle("//app", &["sm_75", "sm_80"], Some("8.0"))];
        check_module(&bundles, "app", Some("//app"), gpu("7.5")).unwrap();
        assert!(chosen(&bundles, "7.5").unwrap_err().contains("needs compute capability 8.0"));
        assert_eq!(chosen(&bundles, "8.6").as_deref(), Ok("sm_80"));
    }

    #[test]
    fn a_kernel_of_an_a_arch_runs_on_that_gpu_alone() {
        let bundles = [bundle("//app", &["sm_90", "sm_90a", "compute_90"], Some("9.0a"))];
        assert_eq!(chosen(&bundles, "9.0").as_deref(), Ok("sm_90a"));
        assert!(chosen(&bundles, "10.0").unwrap_err().contains("needs compute capability 9.0a"));
        let bundles = [bundle("//app", &["compute_80"], Some("9.0a"))];
        assert!(chosen(&bundles, "9.0").unwrap_err().contains("Add sm_90a"));
    }

    #[test]
    fn an_instance_comes_from_the_crate_with_the_best_image() {
        let bundles = [
            bundle("//old", &["sm_75"], None),
            bundle("//cubin", &["sm_90"], None),
            bundle("//ptx", &["compute_80"], None),
        ];
        assert_eq!(chosen(&bundles, "9.0").as_deref(), Ok("sm_90"));
        assert_eq!(chosen(&bundles, "7.5").as_deref(), Ok("sm_75"));
    }

    #[test]
    fn a_build_with_no_device_code_says_how_to_get_some() {
        assert!(bundles().unwrap().is_empty());
        let at_load = check_module(&[], "app", None, gpu("9.0")).unwrap_err();
        for message in [at_load.to_string(), chosen(&[], "9.0").unwrap_err()] {
            assert!(message.contains("cargo cukiln build") && message.contains("cuda_rust_binary"));
        }
    }
}
