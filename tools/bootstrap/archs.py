"""Prints, as JSON, the archs for which an nvJitLink library links a kernel."""

import argparse
import ctypes
import json
from pathlib import Path

import store

NVJITLINK_INPUT_PTX = 2


def links(library: ctypes.CDLL, arch: str) -> bool:
    handle = ctypes.c_void_p()
    options = (ctypes.c_char_p * 2)(f"-arch={arch}".encode(), b"-no-cache")
    if library.nvJitLinkCreate(ctypes.byref(handle), len(options), options):
        return False
    # Old PTX assembles for every later arch, so only the library decides.
    ptx = b".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }\n\0"
    size = ctypes.c_size_t(len(ptx))
    failed = library.nvJitLinkAddData(handle, NVJITLINK_INPUT_PTX, ptx, size, b"k")
    failed = failed or library.nvJitLinkComplete(handle)
    library.nvJitLinkDestroy(ctypes.byref(handle))
    return not failed


def supported(nvjitlink: Path) -> list[str]:
    library = ctypes.CDLL(str(nvjitlink))
    candidates = (f"sm_{number}{suffix}" for number in range(50, 200) for suffix in ("", "a", "f"))
    return [arch for arch in candidates if links(library, arch)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvjitlink", type=Path)
    store.main(lambda: json.dumps(supported(parser.parse_args().nvjitlink)))
