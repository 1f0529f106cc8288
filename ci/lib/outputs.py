"""Digests of all that a build writes, and where two builds first differ."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import store
from harness import CheckError, Workspace, require

# In the order of the pipeline, so that the first stage that differs is the one at fault.
STAGES = [
    "tools",
    "CukilnRustc",
    "CukilnExtract",
    "CukilnLower",
    "CukilnSidecar",
    "CukilnFinalize",
    "CukilnPack",
    "CukilnAnchor",
    "CppCompile",
    "Rustc",
    "CppLink",
    "CukilnVerify",
    "CukilnWheel",
]


@dataclass(frozen=True, order=True)
class Output:
    stage: int
    path: str


def digests(workspace: Workspace, targets: Sequence[str], *flags: str) -> dict[Output, str]:
    """The digest of each stage's outputs that building `targets` has left in the workspace."""
    query = f"mnemonic('{'|'.join(STAGES)}', deps({' + '.join(targets)}))"
    graph = json.loads(workspace.bazel("aquery", "--output=jsonproto", "--noinclude_commandline", *flags, query))
    fragments = {fragment["id"]: fragment for fragment in graph["pathFragments"]}

    def path_of(fragment_id: int) -> str:
        fragment = fragments[fragment_id]
        parent = fragment.get("parentId")
        return f"{path_of(parent)}/{fragment['label']}" if parent else str(fragment["label"])

    paths = {artifact["id"]: path_of(artifact["pathFragmentId"]) for artifact in graph["artifacts"]}
    found = {}
    for action in graph["actions"]:
        for path in (paths[output] for output in action["outputIds"]):
            # The graph also has actions that nothing asks for, such as the host pass of a program's `NAME.crate`.
            output = workspace.path / path
            for file in filter(Path.is_file, [output, *output.glob("*")]):
                stage = "tools" if "-exec" in path.split("/")[1] else action["mnemonic"]
                found[Output(STAGES.index(stage), str(file.relative_to(workspace.path)))] = store.sha256(file)
    return found


def require_bazels(target: str, images: Iterable[Path]) -> None:
    """Requires that the three images which `cukiln inspect --extract` wrote have the bytes of a Bazel target's."""
    # A check that runs at the same time may rebuild the usual output folder with other flags.
    apart = Workspace(flags=["--platform_suffix=compared", "--experimental_convenience_symlinks=ignore"])
    files = apart.files(target, "--output_groups=bundle,cubin,ptx")
    bazels = {store.sha256(path) for path in files}
    others = {store.sha256(path): path.read_bytes() for path in images}
    require(len(others) == 3 and set(others) <= bazels, f"the images are {set(others)}, and Bazel's are {bazels}")
    [bundle] = [path.read_bytes() for path in files if path.suffix == ".oxart"]
    require(all(image in bundle for image in others.values()), "Bazel's bundle holds other images")


def require_same(expected: Mapping[Output, str], fresh: Mapping[Output, str], *, is_whole: bool) -> None:
    """Requires each output of a fresh clone's build to be in `expected`, which may hold more.

    Only a build that `is_whole` has C and a wheel.
    """
    absent = {stage for stage in STAGES if is_whole or not stage.startswith(("Cpp", "CukilnWheel"))} - {
        STAGES[output.stage] for output in fresh
    }
    require(not absent, f"no output of {sorted(absent)} was compared")
    different = sorted(output for output in fresh if expected.get(output) != fresh[output])
    if different:
        stage = different[0].stage
        paths = "\n  ".join(output.path for output in different if output.stage == stage)
        raise CheckError(
            f"{len(different)} of {len(fresh)} outputs differ; the first stage that does is {STAGES[stage]}:\n  {paths}"
        )
    print(f"{len(fresh)} outputs are the same", flush=True)
