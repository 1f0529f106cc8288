//! A dropped kernel is caught by every route, for both outputs, with CUDA 12 and 13.

use std::path::Path;

use cukiln_finalizer::{Cache, Error, Finalized, Toolkit, load};
use cukiln_formats::arch::ComputeCapability;
use cukiln_io::modules;
use cukiln_packaging::pack::pack;

use crate::support::*;

fn embedded(
    toolkit: &Toolkit,
    cache: Option<&Cache>,
    path: &Path,
    gpu: ComputeCapability,
) -> Result<Finalized, Error> {
    let (oxart, manifest) = pack("demo", vec![], &[modules::read(path).unwrap()]).unwrap();
    load::deferred(toolkit, cache, &oxart, &manifest, gpu)
}

#[test]
fn rooted_links_and_unrooted_fails() {
    let files = Files::new();
    let cache = Cache::new(files.0.path().join("cache"), 1 << 20);
    let [rooted, unrooted] = [true, false]
        .map(|rooted| files.emit(&format!("{rooted}.ll"), fill_ir(rooted), "sm_90", &["fill"]));
    for toolkit in &toolkits() {
        // An sm_90 module is a cubin on that GPU, and PTX on a later one.
        for (output, gpu) in [("sm_90", HOPPER), ("compute_90", BLACKWELL)] {
            let routes = |path| {
                [
                    link(toolkit, output, &[path]),
                    embedded(toolkit, Some(&cache), path, gpu),
                    load::files(toolkit, Some(&cache), &[path], gpu),
                ]
            };
            let images = routes(&rooted).map(|result| result.unwrap().image);
            assert_eq!(
                (images[0].arch, &images[0].entries[..]),
                (arch(output), &["fill".to_owned()][..])
            );
            assert!(images.iter().all(|image| *image == images[0]));
            for result in routes(&unrooted) {
                assert_eq!(lost(result), ("fill".to_owned(), String::new()));
            }
        }
    }
}

#[test]
fn ir_with_no_sidecar_keeps_its_kernel_by_every_route() {
    let files = Files::new();
    let path = files.write("hand.ll", fill_ir(false));
    let load = || load::files(&toolkit(), None, &[&path], HOPPER);
    let built = ["sm_90", "compute_90"].map(|output| link(&toolkit(), output, &[&path]));
    for result in built.into_iter().chain([load(), embedded(&toolkit(), None, &path, HOPPER)]) {
        assert_eq!(result.unwrap().image.entries, ["fill"]);
    }
    let (_, manifest) = pack("demo", vec![], &[modules::read(&path).unwrap()]).unwrap();
    assert_eq!(manifest.deferred[0].entries, ["fill"]);

    files.write("hand.kernels", "cuda-oxide expected-kernels v1\r\n");
    assert_eq!(load().unwrap().image.entries, [""; 0]);
    files.write("hand.kernels", "cuda-oxide expected-kernels v1\r\nfill\r\n");
    assert_eq!(lost(load()).0, "fill");
}

#[test]
fn a_compilers_module_without_its_list_is_refused() {
    let files = Files::new();
    let path = files.emit("k.ll", fill_ir(true), "sm_90", &["fill"]);
    std::fs::remove_file(path.with_extension("kernels")).unwrap();
    assert_fails(load::files(&toolkit(), None, &[&path], HOPPER), "upgrade it, then rebuild");
    std::fs::remove_file(path.with_extension("options")).unwrap();
    assert_fails(load::files(&toolkit(), None, &[&path], HOPPER), "one; rebuild the module");
}

#[test]
fn a_module_for_other_gpus_is_refused_before_any_tool_is_needed() {
    let (files, none) = (Files::new(), Toolkit::from_paths([]));
    let path = files.emit("k.ll", fill_ir(true), "sm_90a", &["fill"]);
    assert_fails(
        embedded(&none, None, &path, BLACKWELL),
        "built for sm_90a, which this GPU cannot run",
    );
    assert_fails(link(&none, "sm_90", &[&path]), "was built for sm_90a, not for sm_90");
    assert_fails(link(&none, "sm_90a", &[&path]), "needs nvJitLink, and --nvjitlink was not given");
}

#[test]
fn a_finished_cubin_loads_with_no_toolkit() {
    let files = Files::new();
    let source = files.write("k.ptx", ptx(".visible .entry k() { ret; }"));
    let cubin = link(&toolkit(), "sm_80", &[&source]).unwrap().bytes;
    let (path, none) = (files.write("done.cubin", &cubin), Toolkit::from_paths([]));
    let load = |gpu| load::files(&none, None, &[&path], gpu);
    assert_eq!(load(ComputeCapability::from_number(86)).unwrap().bytes, cubin);
    assert_fails(load(HOPPER), "rebuild it for sm_90");
}
