"""What differs between the frameworks. Each test is skipped where its framework or its GPU is missing."""

import subprocess
import sys

import numpy as np
import probes
import pytest
from probes._cukiln import Operator

COPY = Operator(probes.copy, target=lambda source: (source.shape, source.dtype))
SCALARS = Operator(probes.scalars, out=lambda: ((4,), "float32"))
FAIL = Operator(probes.fail, _out=lambda: ((1,), "float32"))


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cuda(torch):
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return torch.cuda


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "bfloat16", "f4", "f8"])
def test_xla_lends_each_dtype(jax, dtype):
    with jax.enable_x64():
        source = jax.numpy.arange(6).reshape(2, 3).astype(dtype)
        assert jax.jit(COPY.for_jax())(source).tolist() == [[0, 1, 2], [3, 4, 5]]


def test_xla_takes_numpys_arrays_and_scalars_as_jax_does(jax):
    assert COPY.for_jax()(np.ones(2)).dtype == "float32"
    assert SCALARS.for_jax()(np.ones(0), np.int8(1), np.uint64(2), np.float32(3), np.True_).tolist() == [1, 2, 3, 1]


def test_xla_passes_scalars_that_are_static(jax):
    scalars, like = SCALARS.for_jax(), jax.numpy.zeros(0)
    assert jax.jit(lambda: scalars(like, -3, 2**63, type=2, flag=True))().tolist() == [-3, 2.0**63, 2, 1]
    with pytest.raises(TypeError, match="`type` must be a static float"):
        jax.jit(lambda number: scalars(like, 0, 0, number, True))(1.0)


@pytest.mark.parametrize(
    ("dtype", "panics", "message"),
    [
        ("f4", True, "panicked: at 2 elements"),
        ("f4", False, "good"),
        ("i4", False, "`x` must have the dtype float32"),
        ("c8", False, "`x` has a type"),
    ],
)
def test_xla_raises_a_failure(jax, dtype, panics, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        jax.jit(lambda x: FAIL.for_jax()(x, panics))(jax.numpy.zeros(2, dtype)).block_until_ready()


def test_jaxs_arrays_are_read_and_never_written(jax):
    source, target = jax.device_put(np.float32([1, 2]), jax.devices("cpu")[0]), np.empty(2, np.float32)
    probes.copy(source, target)
    assert target.tolist() == [1, 2]
    with pytest.raises(ValueError, match="`target` is written, but its array is read-only"):
        probes.copy(jax.numpy.zeros(2), jax.numpy.ones(2))


def test_pytorch_passes_scalars(torch):
    scalars = SCALARS.for_torch()
    assert scalars(torch.zeros(0), -3, 5, type=2.5, flag=False).tolist() == [-3, 5, 2.5, 0]


def test_a_tensor_whose_memory_does_not_hold_its_values_is_named(torch):
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(8)
        fakes = [fake[:1], fake[4:5]]
    negated = torch.tensor([1 + 2j]).conj().imag
    for source in [*fakes, negated, torch.zeros(1, device="meta"), torch.zeros(1).to_sparse()]:
        with pytest.raises(ValueError, match=r"^copy\(\): `source` (has no memory|is negated|cannot be borrowed).*$"):
            probes.copy(source, torch.zeros(1))


def test_a_tensor_on_another_device_is_named(torch, cuda):
    with pytest.raises(ValueError, match="`target` is on the CPU, but `source` is on GPU 0"):
        probes.copy(torch.zeros(2, device="cuda"), torch.zeros(2))


def test_a_graph_can_hold_a_buffer_of_the_functions_own(torch, cuda):
    (source, target), graph = torch.zeros(2, 64, device="cuda"), cuda.CUDAGraph()
    with cuda.graph(graph):
        probes.relay(source, target)
    for value in (1, 2):
        source.fill_(value)
        graph.replay()
        assert target.tolist() == [value] * 64


def test_cupys_current_stream_is_used_with_no_wait(cupy):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto end = clock64() + 500000000; clock64() < end;); }', "spin"
    )
    values, indices, out = cupy.zeros(4, "f4"), cupy.arange(4), cupy.empty(4, "f4")
    values.fill(1)
    probes.gather(values, indices, out)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as side:
        spin((1,), (1,), ())
        values.fill(7)
        probes.gather(values, indices, out)
        assert not side.done
        assert out.tolist() == [7] * 4


def test_arrays_of_several_frameworks_are_waited_for(torch, cuda, cupy, jax):
    values, indices, out, side = torch.zeros(4, device="cuda"), jax.numpy.arange(4), cupy.empty(4, "f4"), cuda.Stream()
    cuda.synchronize()
    with cuda.stream(side):
        cuda._sleep(200_000_000)
        probes.gather(values.fill_(7), indices, out)
    assert out.tolist() == [7] * 4


def test_a_kernels_panic_on_a_gpu_is_an_exception_at_the_next_wait(cuda):
    script = """import probes, torch
values = torch.zeros(4, device="cuda")
probes.gather(values, torch.tensor([9], device="cuda"), torch.empty(1, device="cuda"))
try:
    torch.cuda.synchronize()
except RuntimeError:
    print("raised")"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "raised\n"
