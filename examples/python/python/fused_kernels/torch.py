"""The operators for PyTorch. Importing this defines `torch.ops.fused_kernels`."""

from typing import Any

from torch import Tensor

from . import _operators

_rms_norm = _operators.RMS_NORM.for_torch()
_rms_norm_backward = _operators.RMS_NORM_BACKWARD.for_torch()
_swiglu = _operators.SWIGLU.for_torch()
_swiglu_backward = _operators.SWIGLU_BACKWARD.for_torch()


def _save_for_rms_norm(ctx: Any, inputs: tuple[Tensor, Tensor, float], output: tuple[Tensor, Tensor]) -> None:
    (x, weight, _), (_, scales) = inputs, output
    ctx.mark_non_differentiable(scales)
    ctx.save_for_backward(x, weight, scales)


def _rms_norm_gradients(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor, Tensor, None]:
    grad_x, grad_weight, _ = _rms_norm_backward(grad.contiguous(), *ctx.saved_tensors)
    return grad_x, grad_weight, None


_rms_norm.register_autograd(_rms_norm_gradients, setup_context=_save_for_rms_norm)
_swiglu.register_autograd(
    lambda ctx, grad: _swiglu_backward(grad.contiguous(), *ctx.saved_tensors),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-6) -> Tensor:
    """As `torch.nn.functional.rms_norm` over the last dimension."""
    return _rms_norm(x.contiguous(), weight.contiguous(), eps)[0]


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """`silu(gate) * up`."""
    return _swiglu(gate.contiguous(), up.contiguous())
