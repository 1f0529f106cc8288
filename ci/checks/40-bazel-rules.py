#!/usr/bin/env python3
"""What the rules promise that a test inside Bazel cannot see: flags, refusals and what reruns."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cuda
import harness
import store
from harness import ROOT, Workspace, claim, edit, require

HERE = Workspace()
VECADD = "//examples:vecadd"
DEVICE_STAGES = ["CukilnLower", "CukilnSidecar", "CukilnFinalize", "CukilnPack"]


def inspect(file: Path, part: str = "images") -> list[dict[str, Any]]:
    """The images or the kernels of a file's one bundle."""
    cukiln = ROOT / "bazel-bin/tools/cli/cukiln"
    [bundle] = json.loads(store.run(cukiln, "inspect", "--json", file, stdout=subprocess.PIPE))["bundles"]
    return list(bundle[part])


def digests(files: list[Path]) -> list[str]:
    return [store.sha256(file) for file in files]


@contextlib.contextmanager
def scratch_package() -> Iterator[Path]:
    """A copy of ci/rebuild to edit, under a label that no earlier run has built."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=ROOT / "ci") as folder:
        yield shutil.copytree(ROOT / "ci/rebuild", Path(folder), dirs_exist_ok=True)


def check_reruns(package: Path) -> None:
    pattern = f"//{package.relative_to(ROOT)}:"
    source = package / "kernels.rs"

    def reruns(archs: str = "sm_80") -> Counter[str]:
        spawns = HERE.spawns("build", f"--cuda_archs={archs}", pattern + "all")
        return Counter(spawn.mnemonic for spawn in spawns if spawn.label.startswith(pattern + "kernels"))

    def require_reruns(found: Counter[str], *expected: int) -> None:
        counts = {stage: found[stage] for stage in DEVICE_STAGES}
        require(tuple(counts.values()) == expected, f"{counts} ran, not {expected}")

    with claim("two binaries over one kernel library finalize each of its two shards once"):
        require_reruns(reruns(), 2, 2, 2, 1)
    with claim("a host-only edit that moves the kernels and adds a closure lowers, finalizes and packs nothing"):
        edit(source, "#[cuda_module]", "pub fn added() -> u32 {\n    (|x: u32| x + 1)(1)\n}\n\n#[cuda_module]")
        edit(source, "    let device =", "    let _ = [1].map(|x: u32| x + 1);\n    let device =")
        found = reruns()
        require(found["CukilnExtract"] == 1, "the edit did not reach extract")
        require_reruns(found, 0, 0, 0, 0)
    with claim("editing one kernel lowers and finalizes one shard"):
        edit(source, "*value += 1;", "*value += 2;")
        found = reruns()
        require((found["CukilnLower"], found["CukilnFinalize"]) == (1, 1), f"{dict(found)} ran")
    with claim("adding an arch finalizes only that arch"):
        spawns = HERE.spawns("build", "--cuda_archs=sm_80;sm_89", pattern + "all")
        written = [path for spawn in spawns if spawn.mnemonic == "CukilnFinalize" for path in spawn.outputs]
        require(len(written) == 6 and all(".sm_89." in path for path in written), f"finalize wrote {written}")
    with claim("an output group builds device code alone"):
        edit(source, "*value += 2;", "*value += 3;")
        spawns = HERE.spawns("build", "--output_groups=bundle", pattern + "kernels")
        require("CukilnPack" in {spawn.mnemonic for spawn in spawns}, "the bundle was not packed")
        require(not {"Rustc", "CukilnAnchor"} & {spawn.mnemonic for spawn in spawns}, "host code was built")
    with claim("a target's needs_cc is verified against what its kernels reach"):
        HERE.refuses(["build", pattern + "false_claim"], "redux", "8.0", "false_claim.rs:", "^^^")
    with claim("`NAME.check` gives each kernel's verdict for a GPU"):
        HERE.refuses(["run", pattern + "false_claim.check", "--", "--cc", "7.5"], "refused", "warp_total", "^^^")
        require("clean" in HERE.bazel("run", pattern + "kernels.check", "--", "--cc", "7.5"), "no kernel is clean")
    with claim("the assembler's warning has the kernel's Rust name and the user's line"):
        result = HERE.attempt("build", "--output_groups=cubin", pattern + "warned")
        expected = (
            r"warning: kernel `warned::kernels::hinted` .*'unheard_of' unsupported\n.*warned.rs:\d+.*\n.*\n.*ptx_asm!"
        )
        require(not result.returncode and re.search(expected, result.stderr), result.stderr)
    with claim("a denied cliff fails the build, at the user's line"):
        build = ["build", "--output_groups=cubin", pattern + "denied"]
        HERE.refuses(build, "error: kernel `denied::kernels::waits`", "denied.rs:12:11", "deny(missed_unroll)")


def check_chosen_shards(package: Path) -> None:
    relative = package.relative_to(ROOT)
    target, outputs = f"//{relative}:many.device", ROOT / "bazel-bin" / relative / "many.device"

    def kept() -> list[set[tuple[str, int]]]:
        """A result that is made again has a new seal."""
        seals = [(outputs / f"{name}.kept").glob("*/seal") for name in ["lowered.compute_80", "images.sm_80"]]
        return [{(seal.parent.name, seal.stat().st_mtime_ns) for seal in each} for each in seals]

    with claim("with no `shards`, 28 kernels make four, and those that use function pointers share one"):
        HERE.bazel("build", target)
        shards = [file.read_text() for file in outputs.glob("chosen/shards/*.kernels.json")]
        require(len(shards) == 4 and any("::gives" in it and "::takes" in it for it in shards), str(shards))
    with claim("an edit then lowers and finalizes one, and gives the bytes of a build with no workers"):
        before = kept()
        edit(package / "many.rs", "q 117", "q 217")
        edited = digests(HERE.files(target))
        counts = [(len(new), len(new - old)) for old, new in zip(before, kept(), strict=True)]
        require(counts == [(4, 1)] * 2, f"these are kept and new: {counts}")
        for folder in [*outputs.glob("lowered.*/"), *outputs.glob("images.*/")]:
            folder.chmod(0o755)
            shutil.rmtree(folder)
        fresh = digests(HERE.files("--spawn_strategy=sandboxed", "--disk_cache=", target))
        require(fresh == edited and (outputs / "images.sm_80").exists() and not any(kept()), "the bundles differ")
    with claim("its output group is still one cubin"):
        require(len(HERE.files("--output_groups=cubin", target)) == 1, "there are several")


def check_examples() -> None:
    with claim("no example has a warning, or allows one"):
        sources = (ROOT / "examples").rglob("*.rs")
        allowing = [source for source in sources if re.search(r"cliffs\([^]]*allow", source.read_text())]
        require(not allowing, f"{allowing} allow a cliff")
        # Bazel does not repeat the warnings of a cached action, so this reads what they are made from.
        HERE.bazel("build", "--build_tag_filters=-needs-xz", "//examples/...")
        actions = HERE.bazel("aquery", "mnemonic(CukilnExplain, //examples/...)")
        inputs = set(re.findall(r"bazel-out/[^\s,\]]+\.device/[^\s,\]]+", actions))
        names = {name for name in inputs if name.endswith(".complaints.json")}
        names |= {str(file) for folder in inputs for file in (ROOT / folder).glob("*.complaints.json")}
        require(all(any(part in name for name in names) for part in ["sgemm", "hopper_gemm"]), f"it has only {names}")
        for name in names:
            complaints = json.loads((ROOT / name).read_text())
            require(not complaints["warnings"] and "cliffs" not in complaints, f"{name}: {complaints}")


def check_flags() -> None:
    def cubins(*flags: str) -> list[str]:
        return digests(HERE.files("--output_groups=cubin", *flags, "//tests/rules:fill"))

    with claim("the archs flag decides which cubins a binary holds"):
        [binary] = HERE.files("--cuda_archs=sm_75;sm_89;sm_120", VECADD)
        held = [(image["arch"], image["kind"]) for image in inspect(binary)]
        require(sorted(held) == [("sm_120", "cubin"), ("sm_75", "cubin"), ("sm_89", "cubin")], f"it holds {held}")
    with claim("each image records the SHA-256 of the ptxas that made it"):
        expected = store.sha256(cuda.default_file("ptxas"))
        recorded = {image["provenance"]["tools"].get("ptxas") for image in inspect(binary)}
        require(recorded == {expected}, f"they record {recorded}")
    with claim("the fma flag reaches a Rust kernel's PTX"):
        for flag, is_fused in (("--no//rules:fma", False), ("--//rules:fma", True)):
            ptx = HERE.files("--output_groups=ptx", flag, "//ci/rebuild:kernels")
            require(any("fma.rn" in file.read_text() for file in ptx) == is_fused, f"{flag} was ignored")
    with claim("a crate fuses if it depends on cukiln, however indirectly, or if fma_crates names it"):
        for flags, types in {
            "": ["f64"],
            "--//rules:fma_crates=other,plain": ["f32", "f64"],
            "--//rules:fma_crates=*": ["f32", "f64"],
            "--//rules:fma_crates=* --no//rules:fma": [],
        }.items():
            [file] = HERE.files("--output_groups=ptx", *flags.split(), "//tests/rules:fusion")
            fused = [kind for kind in ("f32", "f64") if f"fma.rn.{kind}" in file.read_text()]
            require(fused == types, f"with {flags!r}, {fused} fused")
    default = cubins()
    with claim("fma, line info and the toolkit each change a cubin, and changing back restores it"):
        for flag in ("--no//rules:fma", "--//rules:line_info", "--cuda_version=13.0"):
            require(cubins(flag) != default, f"{flag} changed nothing")
        require(cubins() == default, "a stale output was kept")
    with claim("CUDA 12.9 builds for an arch that the default refuses at analysis"):
        HERE.refuses(["build", "--nobuild", "--cuda_archs=sm_70", VECADD], "cannot build for sm_70. It has sm_75")
        cubins("--cuda_version=12.9", "--cuda_archs=sm_70")
        HERE.bazel("build", "--cuda_version=12.9", VECADD)
    with claim("a local toolkit gives the bytes of the same pinned one"), tempfile.TemporaryDirectory() as folder:
        local = ["--cuda_version=local", f"--repo_env=CUDA_HOME={folder}"]
        HERE.refuses(["build", *local, "//tests/rules:fill"], "Set CUDA_HOME")
        wheels = cuda.default_file("ptxas").parents[1]
        for name in ("lib", "nvvm"):
            Path(folder, name).symlink_to(wheels / name)
        with claim("a toolkit with no ptxas builds with nvJitLink"):
            [bundle, _] = HERE.files(*local, "//tests/rules:fill")
            tools = [sorted(image["provenance"]["tools"]) for image in inspect(bundle)]
            require(tools == [["NVRTC", "nvJitLink"]] * 3, f"it used {tools}")
        Path(folder, "bin").symlink_to(wheels / "bin")
        require(cubins(*local) == default, "the cubins differ")


def check_setmaxnreg() -> None:
    with claim("ptxas gives a kernel the registers that setmaxnreg asks for"):
        [binary] = HERE.files("//tests/assembler:setmaxnreg_by_ptxas")
        [code] = inspect(binary, "kernels")[0]["code"]
        require((code["spills"], code["stack_bytes"]) == (0, 0), f"it has {code}")
    with claim("a link that would drop setmaxnreg fails, with the kernel's Rust name"):
        HERE.refuses(["build", "//tests/assembler:setmaxnreg_by_nvjitlink"], "kernels::reverse", "(C7504)", "ptxas")


def check_refusals() -> None:
    with claim("a plain binary that instantiates a kernel fails verification, and is told which rule to use"):
        HERE.refuses(["build", "//tests/linking:uncompiled_instances_verified"], "in no bundle", "cuda_rust_binary")
    with claim("a macro that writes closures in another order each time fails the build"):
        for target in ["crossed_closures", "crossed_sometimes", "from_dependency"]:
            HERE.refuses(["build", f"//tests/macro_order:{target}"], "a procedural macro does not expand the same way")
    with claim("a package that does not match the lock is refused by name"), tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        harness.copy_sources(copy)
        lock = store.read_lock()
        cases = {
            ("conda", "lint"): next(p for p in lock["conda"]["lint"] if p["name"] == "actionlint"),
            ("cuda", "13.0"): lock["cuda"]["toolkits"]["13.0"]["wheels"][0],
            ("debs", "bazel"): lock["debian"]["groups"]["bazel"][0],
        }
        for package in cases.values():
            package["sha256"] = "0" * 64
        (copy / "tools/bootstrap/toolchains.lock.json").write_text(json.dumps(lock))
        for part, package in cases.items():
            result = subprocess.run([copy / "tools/fetch", *part], capture_output=True, text=True, check=False)
            message = f"{package['name']} {package['version']} does not match"
            require(result.returncode and message in result.stderr, f"no {message!r} in:\n{result.stderr}")


def check_tool_configs() -> None:
    """No tool starts without a GPU, so a script that prints its arguments stands for them."""
    with claim("the tools' configs start them through `cukiln`"), tempfile.TemporaryDirectory() as folder:
        for name in ("ncu", "compute-sanitizer"):
            Path(folder, name).write_text('#!/bin/sh\necho "${0##*/} $CUKILN_DEVICE $*"\n')
            Path(folder, name).chmod(0o755)
        env = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "CUKILN_DEVICE": ""}
        for config, start in {
            "profile": f"ncu gpu --import-source=yes --source-folders {ROOT},",
            "sanitize": "compute-sanitizer gpu --error-exitcode=1 ",
        }.items():
            HERE.bazel("run", f"--config={config}", f"--script_path={folder}/run", VECADD, "--", "input")
            printed = store.run(f"{folder}/run", env=env, stdout=subprocess.PIPE)
            require(printed.startswith(start) and printed.rstrip().endswith("/vecadd input"), printed)
    with claim("--config=debug checks overflow in the kernel crate, and in no other"):
        actions = HERE.bazel("aquery", "--config=debug", "--include_param_files", f"deps({VECADD})").split("\naction ")
        checked = [action.partition("\n")[0] for action in actions if "-Coverflow-checks=on" in action]
        require(len(checked) == 1 and "vecadd" in checked[0], f"these check it: {checked}")
        require(any("--debug-crate=*" in action for action in actions), "extract is not told")


def check_gpu_tests() -> None:
    with claim("without a GPU its tests are skipped in plain sight"):
        summary = HERE.bazel("test", "//examples:vecadd_test")
        verdicts = {line.split()[0]: line for line in summary.splitlines() if line.startswith("//")}
        for device, verdict in {"cpu": "PASSED", "sm_80": "SKIPPED", "sm_90": "SKIPPED"}.items():
            require(verdict in verdicts.get(f"//examples:vecadd_test.{device}", ""), summary)
    with claim("--config=gpu selects the GPU that a mock nvidia-smi reports"), tempfile.TemporaryDirectory() as folder:
        mock = Path(folder, "nvidia-smi")
        mock.write_text("#!/bin/sh\necho 8.9\n")
        mock.chmod(0o755)
        flags = ["--config=gpu", f"--repo_env=PATH={folder}:{os.environ['PATH']}", "--test_output=all"]
        require("gpu|sm_89|" in HERE.bazel("test", *flags, "//tests/rules:passes.sm_89"), "it ran elsewhere")

    with claim("an archive's runner reports passes, failures and skips"), tempfile.TemporaryDirectory() as folder:
        store.run("tar", "--extract", "--file", *HERE.files("//tests/rules:archive"), cwd=folder)
        command = [f"{folder}/archive/run", "--arch", "sm_80"]
        result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        require(result.returncode == 1 and b"1 passed, 1 failed, 1 skipped" in result.stdout, repr(result))
        cases = {case.attrib["name"]: case for case in ElementTree.parse(f"{folder}/junit.xml").iter("testcase")}
        require(cases["//tests/rules:fails"].find("failure") is not None, "the XML has no failure")
        printed = cases["//tests/rules:passes"].findtext("system-out")
        expected = """gpu|sm_80|two "words"|cuda-oxide expected-kernels v1|<a & 'b' $HOME>|"""
        require(printed == expected, f"the test printed {printed!r}")
        skipping = [*command, "--", "bash", "-c", "echo skipped: no tool; exit 77"]
        result = subprocess.run(skipping, cwd=folder, capture_output=True, check=False)
        require(result.returncode == 1 and b"0 passed, 0 failed, 3 skipped" in result.stdout, repr(result))
    with claim("the archive of all GPU tests is under 50 MiB"):
        [archive] = HERE.files("//:gpu_tests")
        with tarfile.open(archive) as contents:
            require("gpu_tests/runfiles/_main/examples/vecadd" in contents.getnames(), "it lacks vecadd")
        require(archive.stat().st_size < 50 << 20, f"it has {archive.stat().st_size} bytes")


def check() -> None:
    HERE.bazel("build", "//tools/cli:cukiln")
    with scratch_package() as package:
        check_reruns(package)
        check_chosen_shards(package)
    check_examples()
    check_flags()
    check_setmaxnreg()
    check_refusals()
    check_tool_configs()
    check_gpu_tests()


if __name__ == "__main__":
    harness.main(check)
