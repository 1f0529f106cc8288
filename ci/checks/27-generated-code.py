#!/usr/bin/env python3
"""Executes what codegen wrote, on the simulator, and shows that this catches a fault in each pass.

The tools are built once, from a copy of the sources in which a variable switches each fault on.
Test programs run unchanged, on a mock of NVIDIA's driver.
"""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import planted
import policy
import store
from harness import ROOT, claim, copy_sources, main, require

# The first few also serve to catch the planted faults.
KERNELS, FEW_KERNELS = 400, 120
DEBUG_KERNELS = 40
# They reach instructions that the simulator has no model of, or measure the GPU's own stack.
GPU_ONLY = {"float_atomics", "half_conversions", "libdevice", "packed_halves", "special_functions", "stack"}
TUNING_CASES = ["local_atomics", "one_shard", "read_ahead", "past_the_end", "wrapped_index", "neighbours"]
TUNING_CASES += ["loops", "last_index", "gathered_index", "indices", "last_pixel", "long_rows", "paths"]
TUNING_CASES += ["addresses", "odd_starts", "batched_column", "last_column", "no_column", "last_thread", "arithmetic"]
RUNS = {"tuning": [[case] for case in TUNING_CASES], "panic_messages": [["--line-info"]]}
# Examples that use shared memory, shuffles, atomics and many kinds of argument.
EXAMPLES = ["arguments", "histogram", "scan", "transpose"]
KERNELS_SUFFIX = policy.read("policy")["SHARD_KERNELS_SUFFIX"]


@dataclass
class Checkout:
    path: Path
    env: dict[str, str]

    def attempt(self, *command: str | Path, **env: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.path, env=self.env | env, capture_output=True, errors="replace", check=False
        )

    def run(self, *command: str | Path, **env: str) -> str:
        result = self.attempt(*command, **env)
        require(not result.returncode, f"{' '.join(map(str, command))}:\n{result.stdout}{result.stderr}")
        return result.stdout

    def tool(self, name: str) -> Path:
        return self.path / "target/debug" / name

    def difftest(self, *arguments: str, fault: str = "") -> subprocess.CompletedProcess[str]:
        return self.attempt(self.tool("cukiln-difftest"), *arguments, **{planted.VARIABLE: fault})

    def build(self, folder: str, *arguments: str) -> dict[str, Path]:
        """Builds programs for the mock driver, and returns them by name."""
        target = self.path / "target" / folder
        self.run(
            self.tool("cargo-cukiln"),
            "cukiln",
            "build",
            "--quiet",
            "--arch=compute_90",
            "--target-dir",
            target,
            *arguments,
        )
        return {
            path.name: path for path in target.glob("cukiln/*/debug/*") if path.is_file() and path.stat().st_mode & 1
        }

    def simulate(self, program: Path, fault: str = "") -> list[subprocess.CompletedProcess[str]]:
        """Lowers a program's shards again, and runs it on that IR."""
        libdevice = next(Path(self.env["CUKILN_CUDA_ROOT"]).rglob("libdevice.10.bc"))
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            (work / "ir").mkdir()
            for shard in (program.parent / "deps/cukiln").glob(f"lib{program.name}-*.stages/*.bc"):
                lower: list[str | Path] = [
                    *(self.tool("cargo-cukiln"), "cukiln", "codegen", "lower", "--arch=compute_90"),
                    *("--llvm", self.env["CUKILN_LLVM"], "--libdevice", libdevice, "--dump-ir", work),
                    *("--shard", shard, "--shard-kernels", shard.with_suffix(KERNELS_SUFFIX)),
                    *("--ptx", work / "unused.ptx", "--lowered", work / "unused.json"),
                ]
                self.run(*lower, **{planted.VARIABLE: fault})
                (work / "final.ll").rename(work / "ir" / shard.name)
            (work / "libcuda.so").symlink_to(self.tool("libsimulated_driver.so"))
            env = {"LD_LIBRARY_PATH": folder, "CUKILN_SIMULATED_IR": f"{folder}/ir", "CUKILN_DEVICE": "gpu"}
            runs = RUNS.get(program.name, [[]])
            return [self.attempt("timeout", "30", program, *arguments, **env) for arguments in runs]


def prepare(path: Path) -> Checkout:
    def fetch(*part: str) -> str:
        return store.run(ROOT / "tools/fetch", *part, stdout=subprocess.PIPE).strip()

    copy_sources(path)
    planted.plant(path)
    rust = Path(fetch("conda", "host"))
    env = os.environ | {
        "PATH": f"{rust}/bin{os.pathsep}{os.environ['PATH']}",
        "CUKILN_LLVM": str(next(rust.glob("lib/libLLVM.so.*"))),
        "CUKILN_CUDA_ROOT": fetch("cuda", store.read_lock()["cuda"]["default"]),
        # Neither changes a kernel, and both cost time.
        "CARGO_PROFILE_DEV_DEBUG": "false",
        "CARGO_INCREMENTAL": "0",
    }
    env.pop("CARGO_TARGET_DIR", None)
    checkout = Checkout(path, env)
    checkout.run("cargo", "build", "--locked", "--workspace", "--lib", "--bin=cukiln-difftest")
    return checkout


def check_random(checkout: Checkout) -> None:
    default = store.read_lock()["cuda"]["default"]
    with claim(f"in a debug build, {DEBUG_KERNELS} random kernels compute on the simulator what the host does"):
        result = checkout.difftest("check", "--debug", f"--seed={KERNELS}", f"--kernels={DEBUG_KERNELS}")
        require(not result.returncode, result.stdout + result.stderr)
    with claim(f"{KERNELS} random kernels compute on the simulator what the host does, and {FEW_KERNELS} assemble"):
        rest = [f"--seed={FEW_KERNELS}", f"--kernels={KERNELS - FEW_KERNELS}"]
        for arguments in (rest, ["--seed=0", f"--kernels={FEW_KERNELS}", f"--cuda={default}"]):
            result = checkout.difftest("check", *arguments)
            require(not result.returncode, result.stdout + result.stderr)


def check_programs(checkout: Checkout) -> dict[str, Path]:
    with claim("the tuning cases, the results tests and some examples pass on the simulator"):
        results = [path.stem for path in ROOT.glob("tests/results/src/bin/*.rs") if path.stem not in GPU_ONLY]
        names = ["tuning", *results, *EXAMPLES]
        names.remove("panic_messages")
        built = checkout.build("programs", "--workspace", *(f"--bin={name}" for name in names))
        programs = {name: built[name] for name in names}
        with_lines = ["panic", "panic_messages", "subject"]
        options = ["--line-info", "--debug-crates=subject", "--workspace"]
        built = checkout.build("line-info", *options, *(f"--bin={name}" for name in with_lines))
        programs |= {name: built[name] for name in with_lines}
        for name, program in programs.items():
            for result in checkout.simulate(program):
                require(not result.returncode, f"{name} failed:\n{result.stdout}{result.stderr}")
    return programs


def catch(checkout: Checkout, programs: dict[str, Path], fault: planted.Fault) -> list[str]:
    """Requires wrong results, and not only a failed build. Returns the random kernels that had them."""
    if fault.witness != planted.RANDOM:
        results = checkout.simulate(programs[fault.witness], fault.file)
        require(any(result.returncode for result in results), f"{fault.witness} passes")
        require(not any("simulated driver:" in result.stderr for result in results), f"it could not run: {results}")
        return []
    if fault.file.startswith("extract/"):
        shutil.rmtree(checkout.path / "target/difftest/src/bin")
    result = checkout.difftest("check", "--seed=0", f"--kernels={FEW_KERNELS}", fault=fault.file)
    wrong = re.findall(r"^simulator: (\d+): (?:output|its process ended)", result.stdout, re.MULTILINE)
    require(result.returncode and wrong, f"no kernel gave a wrong result:\n{result.stdout}{result.stderr}")
    return wrong


def check() -> None:
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        checkout = prepare(Path(folder))
        check_random(checkout)
        programs = check_programs(checkout)
        wrong = {}
        for fault in planted.FAULTS:
            with claim(f"{fault.witness} caught the fault in {fault.file}"):
                wrong[fault.file] = catch(checkout, programs, fault)
        with claim("a failing kernel is reduced to a few statements, and the guilty pass is named"):
            guilty = "lower/optimise/merge_checks.rs"
            printed = checkout.difftest("reduce", wrong[guilty][0], fault=guilty).stdout
            is_small = 1 <= printed.count("    let v") <= 3
            blame = "at fault: cukiln's lowering\n  right without the pass `merge_checks`\n"
            require(is_small and printed.endswith(blame), f"it printed:\n{printed}")


if __name__ == "__main__":
    main(check)
