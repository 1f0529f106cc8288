"""The operators under `jax.jit`, on the CPU executor and on a GPU."""

import numpy as np
import pytest

jax = pytest.importorskip("jax")
ours = pytest.importorskip("fused_kernels.jax")


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param not in ("cpu", jax.default_backend()):
        pytest.skip("there is no GPU")
    return jax.devices(request.param)[0]


def rms_norm(x, weight):
    return x * weight * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6)


def swiglu(gate, up):
    return jax.nn.silu(gate) * up


def with_gradients(function, grad, *arguments):
    out, pull_back = jax.vjp(function, *arguments)
    return out, *pull_back(grad)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("bfloat16", 1e-2)])
@pytest.mark.parametrize("shape", [(5, 64), (2, 3, 7)])
def test_results_and_gradients_are_jaxs(device, dtype, tolerance, shape):
    random = np.random.default_rng(1)
    grad, x, up, weight = (
        jax.device_put(random.standard_normal(it), device).astype(dtype) for it in [shape] * 3 + [shape[-1]]
    )
    for function, theirs, arguments in [
        (ours.rms_norm, rms_norm, (grad, x, weight)),
        (ours.swiglu, swiglu, (grad, x, up)),
    ]:
        found = jax.jit(with_gradients, static_argnums=0)(function, *arguments)
        expected = with_gradients(theirs, *(it.astype("float32") for it in arguments))
        for one, other in zip(found, expected, strict=True):
            assert (one.dtype.name, one.device) == (dtype, device)
            np.testing.assert_allclose(one.astype("float32"), other, rtol=tolerance, atol=tolerance)


def test_it_runs_eagerly_and_under_vmap(device):
    x = jax.device_put(np.linspace(-2, 2, 24, dtype=np.float32).reshape(3, 8), device)
    np.testing.assert_allclose(ours.rms_norm(x, x[0]), rms_norm(x, x[0]), rtol=1e-5)
    np.testing.assert_allclose(jax.vmap(ours.rms_norm)(x, x), rms_norm(x, x), rtol=1e-5)
