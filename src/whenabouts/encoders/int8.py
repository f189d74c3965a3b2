"""Linear layers in 8-bit integers, which x86 multiplies at two to four times float32's pace.

A few channels of a vision transformer are far larger than the rest, and rounding them as they are ruins the vectors.
So inputs and weights are both turned by a Hadamard matrix first, which keeps their product and spreads each outlier
over its neighbours (the idea of QuaRot, Ashkboos et al. 2024). It needs no calibration data.
"""

from functools import reduce

import torch
from torch import Tensor

from whenabouts.core import devices
from whenabouts.encoders import kernels
from whenabouts.encoders.kernels import Layer

_TURNED_TOGETHER = 64  # channels; must divide a layer's input width
_LARGEST = 127
_ZERO = 128
_TINY = 1e-12


def linear(weight: Tensor, bias: Tensor, activation: str | None = None) -> Layer:
    """Float32 in and out. With an activation one scale serves the whole input, so give it one frame at a time."""
    turn = _turner()
    turned = turn(weight)
    weight_scales = turned.abs().amax(1).clamp_(min=_TINY) / (_LARGEST if devices.has_vnni() else _LARGEST // 2)
    integers = turned.div_(weight_scales[:, None]).round_().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(integers, [kernels.USUAL_TOKENS, weight.shape[1]])
    weight_zeros = torch.zeros(len(weight), dtype=torch.long)
    fused = kernels.FUSED[activation]

    def multiply(scaled: Tensor, scale: float, add: Tensor | None) -> Tensor:
        # Unsigned, since for signed inputs oneDNN falls back on a kernel a thousand times slower.
        unsigned = scaled.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO)
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, scale, _ZERO, packed, weight_scales, weight_zeros, add, 1.0, 0, torch.float32, *fused
        )

    def with_a_scale_per_token(states: Tensor) -> Tensor:
        states = turn(states)
        scales = states.abs().amax(-1, keepdim=True).clamp_(min=_TINY) / _LARGEST
        product = multiply(states.div_(scales), 1.0, None)
        return torch.addcmul(bias, product, scales, out=product)

    def with_one_scale(states: Tensor) -> Tensor:
        """oneDNN can fuse the activation only where it applies the scale itself."""
        states = turn(states)
        scale = max(states.abs().amax().item(), _TINY) / _LARGEST
        return multiply(states.mul_(1 / scale), scale, bias)

    return with_one_scale if activation else with_a_scale_per_token


def _turner() -> Layer:
    pair = torch.tensor([[1.0, 1.0], [1.0, -1.0]])
    hadamard = reduce(torch.kron, [pair] * (_TURNED_TOGETHER.bit_length() - 1)) / _TURNED_TOGETHER**0.5
    multiply = kernels.linear(hadamard, None)
    return lambda rows: multiply(rows.reshape(-1, _TURNED_TOGETHER)).view(rows.shape)
