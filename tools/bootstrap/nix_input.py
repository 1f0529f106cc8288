"""The builder of Nix's fixed-output derivations. It takes a request as JSON, and the path to write."""

import json
import shutil
import sys
from pathlib import Path

import conda
import pypi
import seed
import store


def fetch(kind: str, package: store.Package, downloads: dict[str, str], out: str) -> str:
    """`downloads` are the files, by digest, that other derivations have fetched for this one."""
    for digest, path in downloads.items():
        (store.cache("downloads") / digest).symlink_to(path)
    if kind == "seed":
        seed.lay_out(Path(out))
    else:
        client = {"conda": conda.download, "wheel": pypi.download}[kind]
        shutil.copy(store.downloads([package], client)[0], out)
    return out


if __name__ == "__main__":
    store.main(lambda: fetch(**json.loads(sys.argv[1]), out=sys.argv[2]))
