"""RMSNorm and SwiGLU. These functions write to arrays that you give them, of any framework.

`fused_kernels.torch` and `fused_kernels.jax` have operators that return their results, and have gradients.
"""

from ._native import rms_norm, rms_norm_backward, swiglu, swiglu_backward

__all__ = ["rms_norm", "rms_norm_backward", "swiglu", "swiglu_backward"]
