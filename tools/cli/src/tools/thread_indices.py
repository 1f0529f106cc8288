"""Gives gdb `$threadIdx_x()`, `$blockIdx_x()` and the like, for a GPU and for the CPU executor."""

import gdb

# The frame under each thread of the CPU executor, whose arguments are `block` and `thread`.
RUNNER = "cukiln::cpu::thread::run_at"


class Index(gdb.Function):  # type: ignore[misc]
    """One coordinate of the selected thread of a kernel, or of its block."""

    def __init__(self, level: str, axis: str) -> None:
        super().__init__(f"{level}Idx_{axis}")
        self.level, self.axis = level, axis

    def invoke(self) -> int:
        frame = gdb.selected_frame()
        if "cuda" in frame.architecture().name().lower():
            # cuda-gdb has these variables only in C.
            with gdb.with_parameter("language", "c"):
                return int(gdb.parse_and_eval(f"{self.level}Idx.{self.axis}"))
        while frame is not None:
            if frame.name() == RUNNER:
                return int(frame.read_var(self.level)["xyz".index(self.axis)])
            frame = frame.older()
        raise gdb.GdbError("this is no thread of a kernel, or cukiln was built without full debug info")


INDICES = [Index(level, axis) for level in ("block", "thread") for axis in "xyz"]
