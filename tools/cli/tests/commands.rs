//! The commands, on programs that the system's C compiler links from real stage output.

use std::any::TypeId;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cukiln_finalizer::{Link, Toolkit, finalize};
use cukiln_formats::bundle;
use cukiln_formats::descriptor::RawKernel;
use cukiln_formats::manifest::{ImageKind, Manifest};
use cukiln_formats::module::{Language, Module};
use cukiln_formats::signature::{Argument, ArgumentKind, Scalar, ValueType};
use cukiln_formats::stage::{Global, Instances, Kernel, Lowered};
use cukiln_packaging::{anchor, pack};
use serde_json::{Value, json};
use tempfile::TempDir;

const FLOAT: ValueType = ValueType { scalar: Some(Scalar::F32), size: 4, align: 4 };
const DOUBLE: ValueType = ValueType { scalar: Some(Scalar::F64), size: 8, align: 8 };

/// Stands for the instance `demo::step`.
#[derive(Clone, Copy)]
struct Step;

/// A crate whose kernel is `demo::step(scale: f32)`, and which may have more.
struct Crate {
    name: &'static str,
    archs: &'static [&'static str],
    release: &'static str,
    body: &'static str,
    more: &'static str,
    needs_cc: Option<&'static str>,
    writes_global: bool,
}

const DEMO: Crate = Crate {
    name: "//demo:a-b",
    archs: &["sm_80", "sm_90", "compute_90"],
    release: "13.0",
    body: "ret;",
    more: "",
    needs_cc: None,
    writes_global: false,
};

impl Crate {
    fn pack(&self) -> (Vec<u8>, Manifest) {
        let toolkit = Toolkit::from_root(cukiln_toolkit::for_test(self.release));
        let kernel = Kernel {
            entry: "step".to_owned(),
            name: "demo::step".to_owned(),
            arguments: vec![Argument::new("scale".to_owned(), ArgumentKind::Value, FLOAT)],
            needs_cc: self.needs_cc.map(|cc| cc.parse().unwrap()),
            launch_bounds: None,
            launch_dims: 3,
            launch: Default::default(),
            cliffs: Default::default(),
        };
        let images = self.archs.iter().map(|arch| {
            let mut link = Link::new(arch.parse().unwrap(), Vec::new());
            let (kernels, omitted): (Vec<_>, _) = [kernel.clone()]
                .into_iter()
                .partition(|it| it.needs_cc.is_none_or(|it| it.is_met_by(link.arch)));
            let step = format!(".visible .entry step(.param .f32 scale) {{ {} }}", self.body);
            let step = if kernels.is_empty() { "" } else { &step };
            link.modules.push(Module {
                path: "demo.ptx".into(),
                language: Language::Compiled(ImageKind::Ptx),
                bytes: format!(
                    ".version 8.0\n.target sm_80\n.address_size 64\n{}{step}",
                    self.more
                )
                .into(),
                sidecars: Default::default(),
            });
            let (arch, (shard_digest, tools)) = (link.arch.to_virtual(), Default::default());
            link.lowered = Some(Lowered {
                loading: Default::default(),
                cliffs: Vec::new(),
                hot_callees: Default::default(),
                version: 1,
                arch,
                fma: true,
                line_info: false,
                debug: false,
                kernels,
                omitted,
                shard_digest,
                tools,
            });
            let finalized = finalize(&toolkit, None, &link).unwrap();
            (finalized.bytes, link.record(finalized.image))
        });
        pack::pack(self.name, images.collect(), &[]).unwrap()
    }

    fn object(&self) -> Vec<u8> {
        let (oxart, manifest) = self.pack();
        self.object_of(&oxart, &manifest)
    }

    fn object_of(&self, oxart: &[u8], manifest: &Manifest) -> Vec<u8> {
        let global = Global {
            symbol: "total".into(),
            name: "demo::TOTAL".into(),
            writable: self.writes_global,
        };
        let instances = Instances {
            version: 1,
            kernels: [(TypeId::of::<Step>().into(), "step".to_owned())].into(),
            globals: [(TypeId::of::<Global>().into(), global)].into(),
        };
        anchor::object(oxart, manifest, Some(&instances)).unwrap()
    }
}

/// The descriptor that the launcher of `demo::step` holds, were its argument of type `ty`.
fn launcher(ty: ValueType) -> Vec<u8> {
    extern "C-unwind" fn entry(_: *const *const u8) {}
    let (probe, arguments) = (std::ptr::null(), [(ArgumentKind::Value, ty)]);
    let raw = RawKernel::new(Step, entry, probe, [0; 4], arguments, *b"demo", b"::step\nscale");
    // SAFETY: the text fills the struct, so that it has no padding.
    unsafe { std::slice::from_raw_parts((&raw const raw).cast(), size_of_val(&raw)) }.to_vec()
}

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::with_prefix("cukiln test ").unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    fn link(&self, launcher: &[u8], objects: &[Vec<u8>], flags: &[&str]) -> PathBuf {
        let bytes = format!("{launcher:?}").replace('[', "{").replace(']', "}");
        let main = format!(
            "_Alignas(8) const unsigned char launcher[] = {bytes};\n\
             int main(int count) {{ return launcher[count]; }}"
        );
        let objects =
            objects.iter().enumerate().map(|(index, it)| self.write(&format!("{index}.o"), it));
        let program = self.0.path().join("program");
        let mut cc = Command::new("cc");
        cc.arg("-w")
            .arg(self.write("main.c", main))
            .args(objects)
            .args(flags)
            .arg("-o")
            .arg(&program);
        assert!(cc.status().unwrap().success());
        program
    }
}

/// Standard output and then standard error of a command that must end as `succeeds` says.
#[track_caller]
fn cukiln(succeeds: bool, arguments: &[&dyn AsRef<OsStr>]) -> (String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_cukiln")).args(arguments).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(i32::from(!succeeds)), "{out}{errors}");
    (out, errors)
}

#[track_caller]
fn assert_refused(file: &Path, words: &str) {
    let stamp = file.with_extension("stamp");
    let (_, errors) = cukiln(false, &[&"verify", &file, &"--stamp", &stamp]);
    assert!(errors.contains(words) && !stamp.exists(), "{errors}");
}

fn parsed((out, _): (String, String)) -> Value {
    serde_json::from_str(&out).unwrap()
}

#[test]
fn bundles_survive_each_kind_of_link() {
    let scratch = Scratch::new();
    let objects =
        [DEMO.object(), Crate { name: "//demo:a_b", archs: &["sm_90a"], ..DEMO }.object()];
    for flags in
        [&["-pie", "-fPIE"][..], &["-no-pie", "-Wl,--gc-sections", "-s"], &["-shared", "-fPIC"]]
    {
        let program = scratch.link(&launcher(FLOAT), &objects, flags);
        assert_eq!(
            cukiln(true, &[&"verify", &program]).0,
            "ok: 2 kernels, 4 images, 2 bundles, 1 launcher\n"
        );
    }
    let stamp = scratch.0.path().join("stamp");
    let program = scratch.link(&launcher(FLOAT), &objects, &[]);
    assert_eq!(cukiln(true, &[&"verify", &program, &"--stamp", &stamp]).0, "");
    assert!(stamp.exists());
}

#[test]
fn a_launcher_needs_a_kernel_with_its_layout() {
    let scratch = Scratch::new();
    let unbundled = scratch.link(&launcher(FLOAT), &[], &[]);
    assert_refused(&unbundled, "can launch demo::step(scale: f32), which is in no bundle");
    assert_refused(&unbundled, "cuda_rust_library");
    let mismatched = scratch.link(&launcher(DOUBLE), &[DEMO.object()], &[]);
    assert_refused(
        &mismatched,
        "passes demo::step(scale: f64), but the device code takes demo::step(scale: f32)",
    );
}

#[test]
fn a_kernel_may_lack_an_arch_only_on_purpose() {
    let scratch = Scratch::new();
    let hopper = Crate { needs_cc: Some("9.0"), ..DEMO };
    for only in [&hopper, &Crate { archs: &["sm_80"], ..hopper }] {
        let program = scratch.link(&launcher(FLOAT), &[only.object()], &[]);
        cukiln(true, &[&"verify", &program, &"--runs-on", &"8.6"]);
        assert!(cukiln(true, &[&"inspect", &program]).0.contains("needs 9.0; left out of: sm_80"));
    }
    let (oxart, mut manifest) = DEMO.pack();
    manifest.images.remove(0);
    assert_refused(
        &scratch.write("a.o", DEMO.object_of(&oxart, &manifest)),
        "demo::step is in no image for sm_80",
    );
}

#[test]
fn a_build_for_a_kernels_gpu_must_have_its_suffix() {
    let scratch = Scratch::new();
    let plain = Crate { needs_cc: Some("9.0a"), archs: &["sm_80", "sm_90"], ..DEMO };
    assert_refused(&scratch.write("a.o", plain.object()), "which sm_90 lacks; add sm_90a");
    for archs in [&["sm_80", "sm_90", "sm_90a"][..], &["sm_80"]] {
        let program = scratch.link(&launcher(FLOAT), &[Crate { archs, ..plain }.object()], &[]);
        cukiln(true, &[&"verify", &program, &"--runs-on", &"8.6"]);
    }
}

#[test]
fn images_must_be_what_the_manifest_says() {
    let scratch = Scratch::new();
    let (oxart, manifest) = DEMO.pack();
    let lie = |change: fn(&mut Manifest)| {
        let mut manifest = manifest.clone();
        change(&mut manifest);
        scratch.write("a.o", DEMO.object_of(&oxart, &manifest))
    };
    assert_refused(&lie(|it| it.images[0].entries.push("ghost".into())), "missing: ghost");
    assert_refused(&lie(|it| it.images[0].arch = it.images[1].arch), "is for sm_80, not for sm_90");
    assert_refused(&lie(|it| it.kernels[0].arguments[0].ty = DOUBLE), "launcher passes [8]");

    let mut object = DEMO.object_of(&oxart, &manifest);
    let ret = object.windows(4).rposition(|bytes| bytes == b"ret;").unwrap();
    object[ret] = b'R';
    assert_refused(&scratch.write("a.o", object), "compute_90.0.ptx is damaged");
    assert_refused(&scratch.write("notes.txt", "hello"), "notes.txt: it is not a binary");
}

#[test]
fn a_writable_global_has_one_home() {
    let scratch = Scratch::new();
    let objects = ["one", "two"].map(|name| Crate { name, writes_global: true, ..DEMO }.object());
    assert_refused(
        &scratch.link(&[0; 2], &objects, &[]),
        "demo::TOTAL is used by kernels of one, two",
    );
}

#[test]
fn verify_tells_which_gpus_are_served() {
    let scratch = Scratch::new();
    let object = scratch.write("a.o", DEMO.object());
    cukiln(true, &[&"verify", &object, &"--runs-on", &"8.0,8.9,9.0,12.0"]);
    let report = parsed(cukiln(false, &[&"verify", &object, &"--json", &"--runs-on", &"7.5,8.6"]));
    let problem = "//demo:a-b: a 7.5 GPU cannot run demo::step, built for sm_80, sm_90, compute_90; \
        add sm_75 to the archs";
    assert_eq!(report["problems"], json!([problem]));
}

#[test]
fn inspect_reads_each_kind_of_file_and_writes_images_out() {
    let scratch = Scratch::new();
    let (oxart, manifest) = DEMO.pack();
    let object = DEMO.object_of(&oxart, &manifest);
    let kernel_of = |file: &PathBuf| {
        parsed(cukiln(true, &[&"inspect", file, &"--json"]))["bundles"][0]["kernels"][0].take()
    };

    let bundle = scratch.write("a.oxart", &oxart);
    assert_eq!(kernel_of(&bundle)["name"], "step", "with no manifest there are only symbols");
    scratch.write("a.manifest.json", cukiln_formats::json::to_bytes(&manifest));
    let library = scratch.write("a.a", anchor::archive(&object, DEMO.name));
    for file in
        [&bundle, &library, &scratch.write("a.o", &object), &scratch.link(&[0; 2], &[object], &[])]
    {
        let kernel = kernel_of(file);
        assert_eq!(
            (&kernel["name"], &kernel["arguments"][0]["name"]),
            (&json!("demo::step"), &json!("scale"))
        );
        assert!(
            kernel["code"][0]["arch"] == "sm_80"
                && kernel["code"][0]["registers"].as_u64() > Some(0)
        );
    }

    cukiln(true, &[&"inspect", &library, &"--extract", &scratch.0.path()]);
    for image in &manifest.images {
        let file = scratch.0.path().join("demo_a-b").join(&image.payload);
        assert_eq!(fs::read(&file).unwrap(), bundle::payload(&oxart, image).unwrap());
        assert_eq!(kernel_of(&file)["parameter_sizes"], json!([4]));
    }
}

#[test]
fn diff_names_the_kernels_and_the_causes() {
    let scratch = Scratch::new();
    let old = scratch.write("old.o", DEMO.object());
    let diff = |new: Crate| {
        let new = scratch.write("new.o", new.object());
        parsed(cukiln(false, &[&"diff", &old, &new, &"--json"]))["bundles"][0].take()
    };
    let causes = |diff: &Value| -> Vec<String> {
        diff["causes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["kind"], it["name"]))
            .collect()
    };
    let renamed = scratch.write("renamed.o", Crate { name: "demo 0.1.0", ..DEMO }.object());
    assert_eq!(cukiln(true, &[&"diff", &old, &renamed]).0, "the device code is the same\n");

    let edited = diff(Crate { body: "trap;", ..DEMO });
    let code = ["compute_90", "sm_80", "sm_90"];
    assert_eq!(
        edited["kernels"],
        json!([{"name": "demo::step", "change": "changed", "signature": false, "code": code}])
    );
    assert_eq!(causes(&edited), [r#""input" "0.ptx""#]);
    let grown = diff(Crate { more: ".entry extra() { ret; }", archs: &["sm_80", "sm_86"], ..DEMO });
    assert_eq!(
        grown["kernels"],
        json!([{"name": "extra", "change": "added", "signature": false, "code": []}])
    );
    assert_eq!(
        grown["archs"],
        json!({"compute_90": "removed", "sm_80": "changed", "sm_86": "added", "sm_90": "removed"})
    );
    assert_eq!(causes(&diff(Crate { release: "12.9", ..DEMO })), [r#""tool" "ptxas""#]);
}

/// The drivers here are mocks: a test machine has at most one real one.
#[test]
fn doctor_reports_the_driver_and_the_toolkit() {
    let scratch = Scratch::new();
    let findings = |driver: &str, root: &Path| {
        let mut cc = Command::new("cc");
        cc.args(["-w", "-shared", "-fPIC", "-o"]).arg(scratch.0.path().join("libcuda.so.1"));
        assert!(cc.arg(scratch.write("driver.c", driver)).status().unwrap().success());
        let mut doctor = Command::new(env!("CARGO_BIN_EXE_cukiln"));
        doctor.arg("doctor").env("LD_LIBRARY_PATH", scratch.0.path()).env("CUKILN_CUDA_ROOT", root);
        let output = doctor.output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let whole = "int cuDriverGetVersion(int *v) { *v = 12040; return 0; }
        int cuInit(int flags) { return 0; }
        int cuDeviceGetCount(int *n) { *n = 1; return 0; }
        int cuDeviceGet(int *gpu, int ordinal) { return 0; }
        int cuDeviceGetName(char *name, int len, int gpu) { *name = 'M'; return 0; }
        int cuDeviceGetAttribute(int *v, int which, int gpu) { *v = which == 75 ? 8 : 6; return 0; }";
    let report = findings(whole, &cukiln_toolkit::for_test("12.9"));
    for words in [
        "supports CUDA 12.4",
        "build with CUDA 12",
        "gpu:0 is M; build for sm_86",
        "nvJitLink 12.9",
    ] {
        assert!(report.contains(words), "{report}");
    }
    let report = findings("int unrelated;", scratch.0.path());
    assert!(
        report.contains("it lacks cuDriverGetVersion") && report.contains("cukiln fetch"),
        "{report}"
    );
}

#[test]
fn a_fatbin_shows_each_of_its_images() {
    let scratch = Scratch::new();
    let (oxart, manifest) = DEMO.pack();
    let mut fatbinary = Command::new(cukiln_toolkit::fatbinary_for_test(scratch.0.path()));
    fatbinary.current_dir(&scratch.0).args(["--64", "--compress-all", "--create=k.fatbin"]);
    for image in &manifest.images {
        scratch.write(&image.payload, bundle::payload(&oxart, image).unwrap());
        let kind = if image.arch.is_virtual { "ptx" } else { "elf" };
        let (number, file) = (image.arch.cc.number(), &image.payload);
        fatbinary.arg(format!("--image3=kind={kind},sm={number},file={file}"));
    }
    assert!(fatbinary.status().unwrap().success());
    let fatbin = scratch.0.path().join("k.fatbin");
    let (out, _) = cukiln(true, &[&"verify", &fatbin]);
    assert!(out.starts_with("ok: 1 kernel, 3 images"), "{out}");
    let (out, _) = cukiln(true, &[&"inspect", &fatbin]);
    for image in manifest.images.iter().filter(|image| !image.arch.is_virtual) {
        assert!(out.contains(&image.digest[..16]), "{out}");
    }
    scratch.write("k.kernels", "cuda-oxide expected-kernels v1\nabsent\n");
    assert_refused(&fatbin, "absent");
}
