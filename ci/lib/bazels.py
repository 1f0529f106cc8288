"""The versions of Bazel that CI can install, each set up to run on Debian's modules."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import conda
import store
from harness import ROOT, Workspace

STAND_INS = ROOT / "ci/stand_ins"

# The lock's group for each major version. tools/bazel runs the first by itself.
GROUPS = {7: "bazel", 8: "bazel8", 9: "bazel9"}


def version(major: int) -> str:
    [package] = [package for package in store.read_lock()["conda"][GROUPS[major]] if package["name"] == "bazel"]
    return str(package["version"])


def with_libraries(group: str) -> Path:
    """A prefix with the group's Bazel and the pinned one's libraries, which its programs find by relative paths."""
    own, pinned = conda.prefix(group), conda.prefix("bazel")

    def fill(folder: Path) -> None:
        # Bazel refuses an installation whose files have other times, which hard links keep.
        for part in ("bin", "share"):
            shutil.copytree(own / part, folder / part, copy_function=os.link)
        (folder / "lib").symlink_to(pinned / "lib")

    return store.unpacked(f"{group}-runnable", [own.name, pinned.name], fill)


def workspace(major: int, path: Path, output_base: Path, flags: Sequence[str], env: Mapping[str, str]) -> Workspace:
    # The server lives too briefly to repay Java's optimising compiler.
    startup = [f"--output_base={output_base}", "--host_jvm_args=-XX:TieredStopAtLevel=1"]
    if GROUPS[major] != "bazel":
        prefix = with_libraries(GROUPS[major])
        [install_base] = (folder for folder in (prefix / "share/bazel/install").iterdir() if folder.is_dir())
        startup.append(f"--install_base={install_base}")
        env = {**env, "BAZEL_REAL": str(prefix / "bin/bazel-real"), "JAVA_HOME": str(prefix / "lib/jvm")}
    if major >= 9:
        flags = [*flags, f"--override_module=rules_cc={STAND_INS / 'rules_cc'}"]
    return Workspace(path=path, startup=startup, flags=flags, process={"env": {**os.environ, **env}})
