"""The functions on NumPy's arrays, which run on the CPU executor, and on CuPy's."""

import fused_kernels
import numpy as np
import pytest

# Whole vectors and not, one row and none, and rows too long for the registers.
SHAPES = [(3, 64), (2, 3, 10), (7,), (0, 8), (70, 4), (2, 1000), (2, 4101), (1, 16400)]


@pytest.fixture(params=["numpy", "cupy"])
def xp(request):
    return pytest.importorskip(request.param)


def normals(xp, shape, seed):
    values = np.random.default_rng(seed).standard_normal(shape).astype(np.float32)
    return xp.asarray(values), values.astype(np.float64)


def assert_close(found, expected):
    np.testing.assert_allclose(np.reshape(found.tolist(), found.shape), expected, rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_rms_norm_and_its_gradients(xp, shape):
    (x, x64), (grad, grad64), (weight, weight64) = (
        normals(xp, shape, 1),
        normals(xp, shape, 2),
        normals(xp, shape[-1], 3),
    )
    out, scales = xp.empty_like(x), xp.empty(shape[:-1], "float32")
    fused_kernels.rms_norm(x, weight, 1e-3, out=out, scales=scales)
    scale = 1 / np.sqrt((x64**2).mean(-1, keepdims=True) + 1e-3)
    assert_close(out, x64 * scale * weight64)
    assert_close(scales, scale[..., 0])

    grad_x, grad_weight, scratch = xp.empty_like(x), xp.empty_like(weight), xp.empty((3, shape[-1]), "float32")
    fused_kernels.rms_norm_backward(grad, x, weight, scales, grad_x, grad_weight, scratch)
    weighed = grad64 * weight64
    assert_close(grad_x, scale * weighed - x64 * scale**3 * (weighed * x64).mean(-1, keepdims=True))
    assert_close(grad_weight, (grad64 * x64 * scale).reshape(-1, shape[-1]).sum(0))


@pytest.mark.parametrize("shape", SHAPES)
def test_swiglu_and_its_gradients(xp, shape):
    (gate, gate64), (up, up64), (grad, grad64) = (normals(xp, shape, seed) for seed in range(3))
    out, grad_gate, grad_up = (xp.empty_like(gate) for _ in range(3))
    fused_kernels.swiglu(gate, up, out)
    fused_kernels.swiglu_backward(grad, gate, up, grad_gate, grad_up)

    def silu(x):
        return x / (1 + np.exp(-x))

    assert_close(out, silu(gate64) * up64)
    assert_close(grad_up, grad64 * silu(gate64))
    assert_close(grad_gate, grad64 * up64 * (silu(gate64 + 1e-5) - silu(gate64 - 1e-5)) / 2e-5)


def test_an_array_at_an_odd_address_gives_the_same(xp):
    values, _ = normals(xp, 65, 4)
    results = []
    for x in (values[1:], values[1:].copy()):
        results.append(xp.empty_like(x))
        fused_kernels.rms_norm(x, x, 0.0, results[-1], xp.empty((), "float32"))
    assert_close(results[0], results[1].tolist())


def test_a_weight_of_another_length_is_named(xp):
    x = xp.ones((2, 8), "float32")
    with pytest.raises(ValueError, match=r"`weight` must have the shape \[8\], but has \[4\]"):
        fused_kernels.rms_norm(x, xp.ones(4, "float32"), 0.0, xp.empty_like(x), xp.empty(2, "float32"))
