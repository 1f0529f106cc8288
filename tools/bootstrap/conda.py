"""Prints the prefix that holds one group of the lock's conda-forge packages."""

import argparse
import asyncio
import functools
import importlib
import shutil
import sys
import time
from collections.abc import Coroutine, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pypi
import store

CHANNEL = "conda-forge"
SECONDS_BETWEEN_REPORTS = 5


@functools.cache
def rattler() -> Any:
    """The pinned py-rattler, which is conda's client here. It is unpacked, and not installed."""
    wheel = store.read_lock()["rattler"]

    def unpack(folder: Path) -> None:
        shutil.unpack_archive(store.downloads([wheel], pypi.download)[0], folder, "zip")

    sys.path.insert(0, str(store.unpacked("rattler", wheel, unpack)))
    importlib.import_module("rattler.package_streaming")
    return importlib.import_module("rattler")


def client() -> Any:
    """It has the mirrors, proxies and certificates of the user's `rattler/config.toml`."""
    return rattler().Client.from_config(rattler().Config.load_from_default_locations("cukiln"))


def wait(task: str, work: Coroutine[Any, Any, Any]) -> Any:
    try:
        return asyncio.run(work)
    except Exception as error:  # rattler's errors have no common base.
        raise store.FetchError(f"cannot {task}: {error}") from error


class Meter:
    """Writes to a file, and now and then says how much of it has come."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self.file, self.size, self.reported = file, size, time.monotonic()

    def write(self, block: bytes) -> None:
        self.file.write(block)
        if time.monotonic() - self.reported > SECONDS_BETWEEN_REPORTS:
            store.progress(f"  {self.file.tell() >> 20} of {self.size >> 20} MiB")
            self.reported = time.monotonic()


def download(packages: Sequence[store.Package], work: Path) -> Iterator[Path]:
    channel, session = rattler().Channel(CHANNEL).base_url, client()
    for package in packages:
        with (work / package["file"]).open("wb") as file:
            address = f"{channel}{package['subdir']}/{package['file']}"
            stream = rattler().package_streaming.download_to_writer(session, address, Meter(file, package["size"]))
            wait(f"download {package['file']} (a mirror goes in ~/.config/rattler/config.toml)", stream)
        yield work / package["file"]


def files(group: str) -> dict[str, Path]:
    """The checked download of each package, by its file name."""
    packages = store.read_lock()["conda"][group]
    return dict(zip((package["file"] for package in packages), store.downloads(packages, download), strict=True))


def archives(group: str, folder: Path) -> list[Path]:
    """Links to a group's downloads, made in `folder`. rattler reads a package's format from its file name."""
    downloaded = files(group)
    for name, path in downloaded.items():
        (folder / name).symlink_to(path)
    return [folder / name for name in downloaded]


def install(group: str, folder: Path) -> None:
    async def link(paths: list[Path], work: Path) -> None:
        records = [await rattler().RepoDataRecord.from_package_archive(path) for path in paths]
        for record, path in zip(records, paths, strict=True):
            record.url = path.as_uri()  # It has followed the link, to a file with no extension.
        await rattler().install(records, folder, cache_dir=work / "unpacked", show_progress=sys.stderr.isatty())

    with store.scratch() as work:
        paths = archives(group, work)
        store.progress(f"unpacking the {group} packages")
        wait(f"unpack the {group} packages", link(paths, work))


def prefix(group: str) -> Path:
    return store.unpacked(group, store.read_lock()["conda"][group], lambda folder: install(group, folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=store.read_lock()["conda"])
    store.main(lambda: prefix(parser.parse_args().group))
