"""What `cukiln debug` adds to gdb: `$threadIdx_x()` and its like, and the printing of a debug build's values."""

from __future__ import annotations

import re
from dataclasses import dataclass

import gdb

# The frame under each thread of the CPU executor, whose arguments are `block` and `thread`.
RUNNER = "cukiln::cpu::thread::run_at"


class Index(gdb.Function):  # type: ignore[misc]
    """One coordinate of the selected thread of a kernel, or of its block."""

    def __init__(self, level: str, axis: str) -> None:
        super().__init__(f"{level}Idx_{axis}")
        self.level, self.axis = level, "xyz".index(axis)

    def invoke(self) -> int:
        frame = gdb.selected_frame()
        if not frame.architecture().name().startswith("i386"):
            # cuda-gdb has `threadIdx` only in C. It answers this as `thread (5,0,0)`.
            focus = gdb.execute(f"cuda {self.level}", to_string=True)
            return int(re.findall(r"\d+", focus)[self.axis])
        while frame is not None:
            if frame.name() == RUNNER:
                return int(frame.read_var(self.level)[self.axis])
            frame = frame.older()
        raise gdb.GdbError("this is no thread of a kernel, or cukiln was built without full debug info")


@dataclass
class Instead:
    """Prints another value."""

    value: gdb.Value

    def to_string(self) -> str:
        # Given the value itself, gdb would leave out each address in it.
        return str(self.value.format_string())


def printer(value: gdb.Value) -> Instead | None:
    """A debug build describes a captured variable as a reference, and an enum as a tag and all its variants."""
    if value.type.code == gdb.TYPE_CODE_REF and gdb.current_language() == "rust":
        return Instead(value.referenced_value())
    fields = value.type.fields() if value.type.code == gdb.TYPE_CODE_STRUCT else []
    if not fields or fields[0].type is None or fields[0].type.name != "{variant}":
        return None
    tag, *variants = fields
    names = {it.enumval % 2**64: it.name for it in tag.type.fields()}
    name = names.get(int(value[tag]) % 2**64)
    # A tag in a niche names no variant if it is a value of the field that has the niche.
    meant = [it for it in variants if it.name == name or (name is None and it.name not in names.values())]
    return Instead(value[meant[0]]) if meant else None


gdb.pretty_printers.append(printer)
INDICES = [Index(level, axis) for level in ("block", "thread") for axis in "xyz"]
