"""The shape of each function's results, for PyTorch and JAX alike."""

from . import _native
from ._cukiln import Operator

_SCRATCH_ROWS = 64

RMS_NORM = Operator(
    _native.rms_norm,
    out=lambda x: (x.shape, x.dtype),
    scales=lambda x: (x.shape[:-1], "float32"),
)
RMS_NORM_BACKWARD = Operator(
    _native.rms_norm_backward,
    grad_x=lambda x: (x.shape, x.dtype),
    grad_weight=lambda weight: (weight.shape, weight.dtype),
    scratch=lambda x: ((_SCRATCH_ROWS, x.shape[-1]), "float32"),
)
SWIGLU = Operator(_native.swiglu, out=lambda gate: (gate.shape, gate.dtype))
SWIGLU_BACKWARD = Operator(
    _native.swiglu_backward,
    grad_gate=lambda gate: (gate.shape, gate.dtype),
    grad_up=lambda up: (up.shape, up.dtype),
)
