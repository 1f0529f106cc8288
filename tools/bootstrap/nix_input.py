"""The builder of Nix's fixed-output derivations. It writes one pinned input to $out."""

import json
import os
import shutil
import sys
from pathlib import Path

import conda
import pypi
import seed
import store


def keep_downloads() -> None:
    """Puts in the cache what other derivations have fetched, so that it is not fetched again."""
    for digest, path in json.loads(os.environ["downloads"]).items():
        (store.cache("downloads") / digest).symlink_to(path)


def fetch(kind: str, out: Path) -> Path:
    keep_downloads()
    if kind == "seed":
        seed.lay_out(out)
    else:
        client = {"conda": conda.download, "wheel": pypi.download}[kind]
        shutil.copy(store.downloads([json.loads(os.environ["package"])], client)[0], out)
    return out


if __name__ == "__main__":
    store.main(lambda: fetch(sys.argv[1], Path(os.environ["out"])))
