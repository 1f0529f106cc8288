"""Prints the folder that holds one group of the lock's Debian packages, unpacked.

apt runs on private state against the machine's own mirror; the system's sources stay as they are.
"""

import argparse
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import store

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Apt:
    """apt for the lock's suite alone, with its state and downloads under `work`."""

    def __init__(self, work: Path) -> None:
        if not Path(KEYRING).exists():
            raise store.FetchError("apt cannot check Debian's packages: install the debian-archive-keyring package")
        self.work = work
        for folder in ("lists/partial", "cache/archives/partial", "empty"):
            (work / folder).mkdir(parents=True)
        (work / "status").touch()
        suite = store.read_lock()["debian"]["suite"]
        (work / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror()} {suite} main\n")
        self.run("apt-get", "--quiet", "--error-on=any", "update")

    def run(self, program: str, *arguments: str, **options: Any) -> str:
        settings = {
            "Dir::Etc::SourceList": self.work / "sources.list",
            "Dir::Etc::SourceParts": self.work / "empty",
            "Dir::State::Lists": self.work / "lists",
            "Dir::State::status": self.work / "status",
            "Dir::Cache": self.work / "cache",
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
        }
        # The system's hooks would tidy the system's own folders.
        hooks = self.work / "no-hooks.conf"
        hooks.write_text("#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n")
        flags = [f"-o{name}={value}" for name, value in settings.items()]
        return store.run(program, "-c", hooks, *flags, *arguments, cwd=self.work, **options)


def mirror() -> str:
    query = ["indextargets", "--no-release-info", "--format=$(RELEASE) $(REPO_URI)"]
    targets = store.run("apt-get", *query, "Component: main", stdout=subprocess.PIPE)
    for line in targets.splitlines():
        release, address = line.split()
        if "-" not in release and address.rstrip("/").endswith("debian"):
            return address
    raise store.FetchError("apt knows no Debian mirror. Add one to its sources, or set CUKILN_BAZEL_MODULES=registry.")


def download(packages: Sequence[store.Package], work: Path) -> list[Path]:
    apt = Apt(work)
    try:
        apt.run("apt-get", "--quiet", "download", *(f"{p['name']}={p['version']}" for p in packages))
    except store.FetchError as error:
        raise store.FetchError(
            "apt could not download the pinned packages. Debian's testing suite drops a version "
            "when the next one arrives: if apt says above that one was not found, run "
            "`tools/refresh-lock debian`, or set CUKILN_BAZEL_MODULES=registry."
        ) from error
    return [next(work.glob(f"{package['name']}_*.deb")) for package in packages]


def extract(packages: Sequence[store.Package], folder: Path) -> None:
    for deb in store.downloads(packages, download):
        store.run("dpkg-deb", "--extract", deb, folder)


def root(group: str) -> Path:
    packages = store.read_lock()["debian"]["groups"][group]
    return store.unpacked(f"debian-{group}", packages, lambda folder: extract(packages, folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group")
    store.main(lambda: root(parser.parse_args().group))
