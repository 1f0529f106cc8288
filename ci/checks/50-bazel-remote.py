#!/usr/bin/env python3
"""Hermetic, reproducible, cached and routed: one cold build on a remote executor shows all four.

It is built in a second clone that differs from this one in path, output base, user, time zone,
umask and job count, with failing decoys for the machine's compilers and with no network.
"""

import contextlib
import fcntl
import itertools
import os
import pickle
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cluster
import conda
import cuda
import harness
import outputs
import store
from harness import Workspace, claim, require

EXAMPLES = ["//examples/..."]
# Line info adds paths to the outputs: of a crate's own files, its dependencies' and C++ headers'.
TARGETS = {"off": EXAMPLES, "on": ["//examples:ordinary_rust", "//examples:vecadd", "//examples/foreign:mixed"]}
# The archives are not compared, so it is enough that the cold build makes them.
ARCHIVES = ["//examples:gpu_tests", "//examples/foreign:gpu_tests", "//examples/shapes:gpu_tests"]
LINE_INFO = {"off": "--no//rules:line_info", "on": "--//rules:line_info"}
DECOYS = ["ar", "as", "c++", "cc", "clang", "g++", "gcc", "ld", "ld.lld", "llc", "nvcc", "ptxas", "rustc"]
EXECUTOR = ["--config=remote", f"--remote_executor={cluster.ADDRESS}", "--remote_download_all"]
OFFLINE = "--offline"


def raise_loopback() -> None:
    set_interface_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


def furnish(home: Path) -> None:
    """Gives the second user the results of this machine's one fetch, and a PATH of decoys."""
    cache = home / ".cache/cukiln"
    (cache / "unpacked").mkdir(parents=True)
    (cache / "downloads").mkdir()
    lock = store.read_lock()
    wheels = lock["cuda"]["toolkits"][lock["cuda"]["default"]]["wheels"]
    groups = [lock["conda"]["bazel"], lock["conda"]["host"], lock["debian"]["groups"]["bazel"], wheels]
    for package in itertools.chain([lock["rattler"]], *groups):
        shutil.copy(store.cache("downloads") / package["sha256"], cache / "downloads")
    store.run("cp", "--archive", *store.cache("unpacked").glob("crates-*"), cache / "unpacked")
    (home / "cuda/bin").mkdir(parents=True)
    (home / "decoys-used").touch()
    for name in DECOYS:
        decoy = home / "cuda/bin" / name
        decoy.write_text(f'#!/bin/sh\necho "{name} $*" >>"{home}/decoys-used"\nexit 1\n')
        decoy.chmod(0o755)
    store.run("chown", "-R", f"{cluster.NOBODY}:{cluster.NOBODY}", home)
    for shared in (home, home / "cuda", home / "cuda/bin"):
        shared.chmod(0o755)
    (home / "decoys-used").chmod(0o666)


@contextlib.contextmanager
def clone(home: Path, name: str) -> Iterator[Workspace]:
    path = home / name
    harness.copy_sources(path)
    store.run("chown", "-R", f"{cluster.NOBODY}:{cluster.NOBODY}", path)
    store.run("chmod", "-R", "go=", path)
    environment = {
        "CUDA_HOME": f"{home}/cuda",
        "HOME": str(home),
        "PATH": f"{home}/cuda/bin:/usr/bin:/bin",
        "TZ": "Pacific/Kiritimati",
        "USER": "nobody",
    }
    exposed = [f"--{scope}action_env={variable}" for scope in ("", "host_") for variable in ("PATH", "CUDA_HOME", "TZ")]
    workspace = Workspace(
        path=path,
        launcher=path / "tools/bazel",
        flags=exposed,
        process={"env": environment, "umask": 0o077, **cluster.as_user(cluster.NOBODY)},
    )
    try:
        yield workspace
    finally:
        workspace.attempt("shutdown")


def require_runner(spawns: list[harness.Spawn], runner: str) -> None:
    others = [str(spawn) for spawn in spawns if spawn.runner != runner]
    require(not others, f"{len(others)} of {len(spawns)} actions were not '{runner}':\n" + "\n".join(others[:20]))
    absent = set(outputs.STAGES[1:]) - {spawn.mnemonic for spawn in spawns}
    require(not absent, f"no action of {sorted(absent)} was seen")
    print(f"{len(spawns)} of {len(spawns)} actions: {runner}", flush=True)


def require_portable(workspace: Workspace, built: list[outputs.Output]) -> None:
    """The programs hold no path of the machine, and need no glibc later than 2.28."""
    readelf = conda.prefix("host") / "bin/x86_64-conda-linux-gnu-readelf"
    programs = [path for output in built if os.access(path := workspace.path / output.path, os.X_OK)]
    programs = [path for path in programs if path.suffix in ("", ".bin", ".linked", ".so")]
    require(programs, "no program was found")
    for program in programs:
        dynamic = store.run(readelf, "--dynamic", "--version-info", program, stdout=subprocess.PIPE)
        newest = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", dynamic))
        require(newest <= 28, f"{program} needs glibc 2.{newest}")
        require(not re.search(r"R(UN)?PATH.*[\[:]/", dynamic), f"{program} has an absolute run path")


def check_routing(workspace: Workspace, grid: cluster.Cluster) -> None:
    gpus = ["sm_80", "sm_90"]
    # The last build had line info on, so with it nothing is built or downloaded again.
    flags = [*EXECUTOR, LINE_INFO["on"], f"--repo_env=CUKILN_GPUS={','.join(gpus)}"]
    workspace.bazel("build", *flags, *(f"//examples:vecadd_test.{gpu}" for gpu in gpus))
    for gpu in gpus:
        require(grid.jobs_run(gpu) == 0, f"the {gpu} worker ran a build action")
    workspace.bazel("test", *flags, "--test_output=errors", "//tests/rules:routing", "//examples:vecadd_test.cpu")

    # That worker has no GPU, so the example must fail rather than fall back.
    before = grid.jobs_run("sm_90")
    workspace.refuses(["test", *flags, "--test_env=CUKILN_DEVICE=cpu", "//examples:vecadd_test.sm_90"], "FAILED")
    require(grid.jobs_run("sm_90") > before, "the example's sm_90 test did not reach its worker")


def check_offline(expected: dict[str, dict[outputs.Output, str]]) -> None:
    raise_loopback()
    with tempfile.TemporaryDirectory(prefix="cukiln-home-") as folder, cluster.running() as grid:
        home = Path(folder)
        furnish(home)
        toolkit = cuda.libraries(store.read_lock()["cuda"]["default"])
        grid.offer(conda.prefix("host"), toolkit, *store.cache("unpacked").glob("crates-*"))
        with clone(home, "second/clone") as second, clone(home, "third") as third:
            for setting, flag in LINE_INFO.items():
                with claim(f"line info {setting}: every action runs on the executor, offline, beside decoys"):
                    spawns = second.spawns("build", *EXECUTOR, flag, *TARGETS[setting])
                    used = (home / "decoys-used").read_text()
                    require(not used, f"decoys were run:\n{used}")
                    if setting == "off":
                        require_runner(spawns, "remote")
                with claim(f"line info {setting}: the stages, tools and binaries have this clone's bytes"):
                    fresh = outputs.digests(second, TARGETS[setting], flag)
                    outputs.require_same(expected[setting], fresh, is_whole=setting == "off")
                with claim(f"line info {setting}: binaries run on glibc 2.28"):
                    require_portable(second, list(fresh))
            with claim("GPU tests reach the worker for their arch, and build actions do not"):
                check_routing(second, grid)
            with claim("a third clone gets all its actions from the cache"):
                cache = ["--config=cache", f"--remote_cache={cluster.ADDRESS}", "--remote_download_minimal"]
                require_runner(third.spawns("build", *cache, *EXAMPLES), "remote cache hit")


def check() -> None:
    if sys.argv[1:] == [OFFLINE]:
        check_offline(pickle.load(sys.stdin.buffer))
        return
    require(os.geteuid() == 0, "this check needs root, for a second user and a network namespace")
    cluster.fetch()
    here = Workspace()
    expected = {}
    for setting, flag in LINE_INFO.items():
        here.bazel("build", "--remote_download_all", flag, "--", *TARGETS[setting], *(f"-{it}" for it in ARCHIVES))
        expected[setting] = outputs.digests(here, TARGETS[setting], flag)
    offline = ["unshare", "--net", sys.executable, __file__, OFFLINE]
    sys.exit(subprocess.run(offline, input=pickle.dumps(expected), check=False).returncode)


if __name__ == "__main__":
    harness.main(check)
