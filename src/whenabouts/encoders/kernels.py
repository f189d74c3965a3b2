"""Frozen linear layers and attention, each on the fastest kernel that the device has."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from whenabouts.core import devices

Layer = Callable[[Tensor], Tensor]

_ACTIVATIONS: dict[str | None, Layer] = {
    None: lambda states: states,
    "gelu": functional.gelu,
    "gelu_new": partial(functional.gelu, approximate="tanh"),
    "gelu_pytorch_tanh": partial(functional.gelu, approximate="tanh"),
    "quick_gelu": lambda states: states * torch.sigmoid(1.702 * states),
    "relu": functional.relu,
}
# oneDNN applies these while a tile of the product is still in registers.
FUSED: dict[str | None, tuple[str, list[float], str]] = {
    None: ("none", [], ""),
    "gelu": ("gelu", [], "none"),
    "gelu_pytorch_tanh": ("gelu", [], "tanh"),
}
USUAL_TOKENS = 196  # a hint for the layout of packed weights


def linear(weight: Tensor, bias: Tensor | None, activation: str | None = None) -> Layer:
    activate = _ACTIVATIONS[activation]
    if not devices.has_onednn(weight.device):
        return lambda states: activate(functional.linear(states, weight, bias))
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_TOKENS)
    if activation in FUSED:
        return lambda states: torch.ops.mkldnn._linear_pointwise(states, packed, bias, *FUSED[activation])
    return lambda states: activate(torch.ops.mkldnn._linear_pointwise(states, packed, bias, *FUSED[None]))


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int, causal: bool = False) -> Tensor:
    """Multi-head attention; each tensor is `(batch, tokens, width)`."""
    queries, keys, values = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in (queries, keys, values))
    if queries.is_cpu and queries.dtype == torch.bfloat16 and queries.shape[2] >= 64 and not causal:
        # Without AMX the fused kernel multiplies at float32's pace; two plain products take half its time.
        mixed = ((queries * queries.shape[3] ** -0.5) @ keys.mT).softmax(3) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)
