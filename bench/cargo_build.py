#!/usr/bin/env python3
"""Times a cold `cargo cukiln build` against a plain `cargo build`, with large crates that only the host uses."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from commands import ROOT, timed

HOST_CRATES = ["clap", "regex", "serde_json"]


def main() -> None:
    """Prints the CPU time of both, and their ratio."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    timed(["cargo", "build", "--release", "--package", "cargo-cukiln"])
    cukiln = [str(ROOT / "target/release/cargo-cukiln"), "cukiln"]
    builds = {"cargo build": ["cargo", "build"], "cargo cukiln build": [*cukiln, "build"]}
    samples: dict[str, list[float]] = {name: [] for name in builds}
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "demo")
        timed([*cukiln, "new", package, "--path", ROOT])
        timed(["cargo", "add", *HOST_CRATES, "--features", "clap/derive"], package)
        # Downloads are not what is measured.
        timed(["cargo", "fetch"], package)
        timed([ROOT / "tools/fetch", "cuda", "13.4"])
        for _ in range(repeats):
            for name, build in builds.items():
                samples[name].append(timed(build, package).cpu)
                shutil.rmtree(package / "target")

    plain = statistics.median(samples["cargo build"])
    print("| Command | CPU seconds | Of plain Cargo's |\n|---|---|---|")
    for name, seconds in samples.items():
        print(f"| `{name}` | {statistics.median(seconds):.1f} | {statistics.median(seconds) / plain:.2f} |")


if __name__ == "__main__":
    main()
