//! Containers from NVIDIA's real `fatbinary`.

use std::path::PathBuf;
use std::process::Command;

use cukiln_finalizer::{Toolkit, load};
use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::fatbin::Fatbin;

use crate::support::*;

struct Maker {
    files: Files,
    fatbinary: PathBuf,
}

impl Maker {
    fn new() -> Self {
        let files = Files::new();
        Self { fatbinary: cukiln_toolkit::fatbinary_for_test(files.0.path()), files }
    }

    fn image(&self, name: &str) -> Vec<u8> {
        // Long enough for compression to pay.
        let kernel = format!(".visible .entry k(.param .u64 p) {{ {} }}", "bar.sync 0;".repeat(40));
        link(&toolkit(), name, &[&self.files.write("source.ptx", ptx(&kernel))]).unwrap().bytes
    }

    fn fatbin(&self, archs: &[&str], options: &[&str]) -> PathBuf {
        let mut command = Command::new(&self.fatbinary);
        command.current_dir(&self.files.0).args(["--64", "--create=k.fatbin"]).args(options);
        for name in archs {
            let (prefix, number) = name.split_once('_').unwrap();
            let (kind, extension) = if prefix == "sm" { ("elf", "cubin") } else { ("ptx", "ptx") };
            self.files.write(&format!("{name}.{extension}"), self.image(name));
            command.arg(format!("--image3=kind={kind},sm={number},file={name}.{extension}"));
        }
        assert!(command.status().unwrap().success());
        self.files.0.path().join("k.fatbin")
    }
}

#[test]
fn each_compression_gives_back_the_images() {
    let maker = Maker::new();
    let archs = ["sm_80", "sm_90a", "sm_100f", "compute_80"];
    let mut sizes = Vec::new();
    for options in [
        &["--compress=false"][..],
        &[],
        &["--compress-all", "--compress-mode=speed"],
        &["--compress-all", "--compress-mode=size"],
    ] {
        let path = maker.fatbin(&archs, options);
        let bytes = std::fs::read(&path).unwrap();
        sizes.push(bytes.len());
        let held = Fatbin::parse(&bytes).unwrap().images;
        assert_eq!(held.iter().map(|it| it.arch.to_string()).collect::<Vec<_>>(), archs);
        for cubin in &archs[..3] {
            // With no tool at all, so the cubin cannot have come from the PTX.
            let image = link(&Toolkit::from_paths([]), cubin, &[&path]).unwrap();
            assert!(image.bytes == maker.image(cubin), "{cubin} with {options:?}");
        }
        for from_ptx in ["sm_86", "compute_90"] {
            assert_eq!(link(&toolkit(), from_ptx, &[&path]).unwrap().image.parameters["k"], [8]);
        }
    }
    assert!(sizes.is_sorted_by(|a, b| a > b), "the options changed nothing: {sizes:?}");
}

#[test]
fn a_program_takes_the_best_image_for_its_gpu() {
    let maker = Maker::new();
    let path = maker.fatbin(&["sm_80", "sm_90", "sm_90a", "compute_80"], &[]);
    let chosen = |toolkit: &Toolkit, gpu| {
        let linked = load::files(toolkit, None, &[&path], ComputeCapability::from_number(gpu));
        linked.map(|it| it.image.arch.to_string()).map_err(|error| error.to_string())
    };
    let none = Toolkit::from_paths([]);
    assert_eq!(chosen(&none, 86).unwrap(), "sm_80");
    assert_eq!(chosen(&none, 90).unwrap(), "sm_90a");
    assert_eq!(chosen(&toolkit(), 120).unwrap(), "sm_120");
    let error = chosen(&none, 75).unwrap_err();
    assert!(
        error.contains("no image for sm_75; it has sm_80, sm_90, sm_90a, compute_80"),
        "{error}"
    );
}

#[test]
fn beside_another_input_a_fatbin_gives_its_ptx() {
    let maker = Maker::new();
    let other = maker.files.write("other.ptx", ptx(".visible .entry other() { ret; }"));
    let both = link(&toolkit(), "sm_90", &[&maker.fatbin(&["sm_90", "compute_80"], &[]), &other]);
    assert_eq!(both.unwrap().image.entries, ["k", "other"]);
    let finished = maker.fatbin(&["sm_90"], &[]);
    assert_fails(link(&toolkit(), "sm_90", &[&finished, &other]), "k.fatbin is already linked");
}

#[test]
fn a_fatbin_with_nothing_to_use_says_what_it_has() {
    let maker = Maker::new();
    let refusal =
        |archs, options, output| link(&toolkit(), output, &[&maker.fatbin(archs, options)]);
    assert_fails(refusal(&["sm_90"], &[], "compute_90"), "no image for compute_90; it has sm_90");
    assert_fails(refusal(&["sm_90", "sm_90"], &[], "sm_90"), "two images for sm_90");
    let joined = refusal(&["sm_80", "sm_90"], &["--compress-all", "--concat"], "sm_90");
    assert_fails(joined, "`--concat`");
    maker.files.write("k.kernels", "cuda-oxide expected-kernels v1\nabsent\n");
    assert_eq!(lost(refusal(&["sm_90"], &[], "sm_90")), ("absent".into(), "k".into()));
}

#[test]
fn a_damaged_fatbin_is_refused_with_no_panic() {
    let maker = Maker::new();
    let read = |bytes: &[u8]| {
        let images = Fatbin::parse(bytes)?.images;
        images.iter().try_for_each(|image| image.bytes().map(drop))
    };
    let mut random = fastrand::Rng::with_seed(1);
    for mode in ["--compress-mode=speed", "--compress-mode=size"] {
        let path = maker.fatbin(&["sm_80", "compute_80"], &["--compress-all", mode]);
        let sound = std::fs::read(path).unwrap();
        read(&sound).unwrap();
        assert!((0..sound.len()).all(|len| read(&sound[..len]).is_err()));
        let refused = (0..1000).filter(|_| {
            let mut bytes = sound.clone();
            bytes[random.usize(..sound.len())] = random.u8(..);
            read(&bytes).is_err()
        });
        assert!(refused.count() > 100);
    }
}
