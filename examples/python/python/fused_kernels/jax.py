"""The operators for JAX."""

from jax import Array, custom_vjp

from . import _operators

_rms_norm = _operators.RMS_NORM.for_jax()
_rms_norm_backward = _operators.RMS_NORM_BACKWARD.for_jax()
_swiglu = _operators.SWIGLU.for_jax()
_swiglu_backward = _operators.SWIGLU_BACKWARD.for_jax()


def _normalise(x: Array, weight: Array, eps: float = 1e-6) -> Array:
    """`x * weight / sqrt(mean(x²) + eps)`, over the last dimension."""
    return _rms_norm(x, weight, eps)[0]


def _normalise_and_save(x: Array, weight: Array, eps: float) -> tuple[Array, tuple[Array, ...]]:
    out, scales = _rms_norm(x, weight, eps)
    return out, (x, weight, scales)


rms_norm = custom_vjp(_normalise, nondiff_argnums=(2,))
rms_norm.defvjp(_normalise_and_save, lambda eps, saved, grad: _rms_norm_backward(grad, *saved)[:2])

swiglu = custom_vjp(_swiglu)
swiglu.defvjp(lambda gate, up: (_swiglu(gate, up), (gate, up)), lambda saved, grad: _swiglu_backward(grad, *saved))
