"""What Python sees of an export, on NumPy's arrays."""

import ast
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import probes
import pytest
from probes._cukiln import Operator

DOC = 'Copies "source" to \\target, with """no""" kernel.\n\n    An indented line: größe"'


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def read_only(array):
    array.flags.writeable = False
    return array


def test_a_function_has_its_doc_its_signature_and_its_stub():
    assert probes.copy.__doc__ == DOC
    assert str(inspect.signature(probes.scalars)) == "(_like, small, large, type, flag, out)"
    stub = ast.parse(Path(probes.__file__).with_name("_native.pyi").read_text(encoding="utf-8"))
    functions = {it.name: it for it in stub.body if isinstance(it, ast.FunctionDef)}
    assert sorted(functions) == sorted(probes._native.__all__) == ["copy", "fail", "gather", "relay", "scalars"]
    assert ast.get_docstring(functions["copy"], clean=False).replace("\n    ", "\n") == DOC
    assert (
        ast.unparse(functions["scalars"].args)
        == "_like: _Array, small: int, large: int, type: float, flag: bool, out: _Array"
    )


def test_importing_needs_no_framework_and_no_driver():
    script = """import sys, probes, probes._cukiln
print(sorted({"numpy", "torch", "jax", "cupy"} & set(sys.modules)), "libcuda" in open("/proc/self/maps").read())"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] False\n"


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3, 4)])
def test_each_dtype_and_rank_is_taken_in_place(dtype, shape):
    source, target = read_only(floats(*shape).astype(dtype)), np.ones(shape, dtype)
    assert probes.copy(target=target, source=source) is None
    np.testing.assert_array_equal(target, source)


@pytest.mark.parametrize("values", ["f4", "i2"])
@pytest.mark.parametrize("indices", ["i4", "i8"])
def test_each_type_parameter_is_chosen_by_its_tensor(values, indices):
    out = np.empty(2, values)
    probes.gather(np.array([5, 6, 7], values), np.array([2, 0], indices), out)
    assert out.tolist() == [7, 5]


def test_scalars_arrive():
    out = floats(4)
    probes.scalars(floats(1), np.int8(-128), 2**64 - 1, flag=True, type=3, out=out)
    assert out.tolist() == [-128, 2.0**64, 3, 1]


def test_a_stride_that_is_never_stepped_by_may_be_anything():
    target = np.empty((1, 3), np.float32)
    probes.copy(floats(4, 5)[2:3, 1:4], target)
    assert target.tolist() == [[11, 12, 13]]


def test_neighbours_do_not_overlap():
    both = floats(4)
    probes.copy(both[:2], both[2:])
    assert both.tolist() == [0, 1, 0, 1]


SHARED, INDICES = floats(16), np.zeros(4, np.int32)
ODD = np.zeros(17, np.uint8)[1:].view(np.float32)
REFUSALS = [
    ("copy", [[1.0], floats(1)], TypeError, "`source` must be an array, but is <class 'list'>"),
    ("copy", [floats(2), np.empty(2)], TypeError, "`target` must have the dtype float32, but has float64"),
    (
        "gather",
        [np.zeros(4, bool), INDICES, floats(4)],
        TypeError,
        "`values` must have the dtype float32 or int16, but has bool",
    ),
    ("copy", [np.array(["a"]), floats(1)], ValueError, "`source` cannot be borrowed"),
    ("copy", [floats(2).astype(">f4"), floats(2)], ValueError, "`source` cannot be borrowed"),
    ("gather", [floats(2, 2), INDICES, floats(4)], ValueError, "`values` must have rank 1, but has the shape [2, 2]"),
    ("copy", [floats(2, 3), floats(3, 2)], ValueError, "`target` must have the shape [2, 3], but has [3, 2]"),
    (
        "copy",
        [floats(2, 3).T, floats(3, 2)],
        ValueError,
        "`source` must be contiguous in row-major order, but has the strides [1, 3]",
    ),
    ("copy", [floats(4), floats(4)[::-1]], ValueError, "`target` must be contiguous"),
    ("copy", [np.broadcast_to(floats(1), 4), floats(4)], ValueError, "`source` must be contiguous"),
    ("copy", [ODD, floats(4)], ValueError, "`source` must start at a multiple of 4 bytes"),
    ("relay", [floats(4), SHARED[1:5]], ValueError, "`target` must start at a multiple of 16 bytes"),
    ("copy", [floats(4), read_only(floats(4))], ValueError, "`target` is written, but its array is read-only"),
    ("copy", [SHARED[:4], SHARED[3:7]], ValueError, "`target` is written, and overlaps `source`"),
    ("copy", [floats(1)], TypeError, "`target` is missing"),
    ("copy", [floats(1)] * 3, TypeError, "it takes 2 arguments, but got 3"),
    ("scalars", [ODD[:0], 128, 0, 0.0, True, floats(4)], ValueError, "`small` must fit in i8, but is 128"),
    ("scalars", [ODD[:0], 0, -1, 0.0, True, floats(4)], ValueError, "`large` must fit in u64, but is -1"),
    ("scalars", [ODD[:0], 0, 2**200, 0.0, True, floats(4)], ValueError, "`large` is too large"),
    ("scalars", [ODD[:0], 0.5, 0, 0.0, True, floats(4)], TypeError, "`small` must be an int"),
    ("scalars", [ODD[:0], 0, 0, "1", True, floats(4)], TypeError, "`type` must be a float"),
    ("scalars", [ODD[:0], 0, 0, 0.0, 1, floats(4)], TypeError, "`flag` must be a bool"),
    ("fail", [floats(3), floats(1), False], ValueError, "no\0good"),
    ("fail", [floats(3), floats(1), True], RuntimeError, "panicked: at 3 elements"),
]


@pytest.mark.parametrize(
    ("function", "arguments", "exception", "message"), REFUSALS, ids=[ascii(it[3]) for it in REFUSALS]
)
def test_a_refusal_names_its_cause(function, arguments, exception, message):
    with pytest.raises(exception) as raised:
        getattr(probes, function)(*arguments)
    assert str(raised.value).startswith(f"{function}(): {message}")


def test_keywords_are_checked():
    with pytest.raises(TypeError, match="`source` is given twice"):
        probes.copy(floats(1), source=floats(1))
    with pytest.raises(TypeError, match="no parameter `out`"):
        probes.copy(floats(1), out=floats(1))


def test_an_interrupt_is_not_turned_into_another_exception():
    class Interrupted:
        def __dlpack__(self, **_):
            raise KeyboardInterrupt

        def __dlpack_device__(self):
            return 1, 0

    with pytest.raises(KeyboardInterrupt):
        probes.copy(Interrupted(), floats(1))


def test_a_kernels_panic_is_an_exception_and_the_next_call_works():
    out = floats(4)
    with pytest.raises(RuntimeError, match="index out of bounds"):
        probes.gather(floats(4), INDICES + 4, out)
    probes.gather(floats(4), INDICES + 3, out)
    assert out.tolist() == [3] * 4


def test_no_call_keeps_its_arrays():
    source, target = floats(4), floats(4)
    before = sys.getrefcount(source), sys.getrefcount(target)
    probes.copy(source, target)
    with pytest.raises(RuntimeError):
        probes.fail(source, target, True)
    assert (sys.getrefcount(source), sys.getrefcount(target)) == before


def test_threads_call_at_once():
    def pick(index):
        out = floats(4)
        probes.gather(floats(16), INDICES + index, out)
        return out[3]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pick, range(16))) == list(range(16))


@pytest.mark.parametrize(
    ("function", "outputs", "message"),
    [
        (print, {}, "is not a function of probes._native"),
        (probes.copy, {}, "writes target"),
        (probes.copy, {"target": lambda: None, "source": lambda: None}, "writes target"),
        (probes.copy, {"target": lambda x: None}, "asks for `x`"),
    ],
)
def test_an_operator_needs_the_shape_of_each_output(function, outputs, message):
    with pytest.raises(TypeError, match=message):
        Operator(function, **outputs)
