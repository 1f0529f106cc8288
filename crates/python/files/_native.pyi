"""The functions that Rust exports. cukiln wrote this file."""

from typing import Any, Protocol, type_check_only

@type_check_only
class _Array(Protocol):
    """An array of PyTorch, CuPy, JAX, NumPy or any other library that speaks DLPack."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...
