"""2D-TAN's temporal adjacent network, computed only where it matters.

The published network pads its map, convolves every position and masks the result. Most of those products read a masked
position, or write one that can reach no candidate. Here each layer keeps a list of its live positions, and each kernel
tap the pairs of them that it joins, so the same outputs and gradients cost about two fifths of the arithmetic.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.hardware import has_onednn
from whenabouts.settings.backbones import MapSettings

# Few candidates are right. Starting there spares the first epochs from learning it.
INITIAL_LOGIT = -3.0
_VALUES_IN_CACHE = 2**19


class MapConvolutions(nn.Module):
    """From a vector per candidate to a logit per candidate. `cells` is `(candidates, 2)`: first clip, last clip."""

    def __init__(self, settings: MapSettings, cells: Tensor) -> None:
        super().__init__()
        radius, depth = settings.kernel // 2, settings.layers
        margin = radius * (depth // 2 + 1)
        side, cells = settings.clips + 2 * margin, cells + margin
        valid = torch.zeros(1, side, side)
        valid[0, cells[:, 0], cells[:, 1]] = 1

        def within(steps: int) -> Tensor:
            return F.max_pool2d(valid, 2 * radius * steps + 1, 1, radius * steps)[0].nonzero()

        # A position is live if the candidates can reach it and it can still reach them.
        live = [cells, *(within(min(layer, depth - layer)) for layer in range(1, depth)), cells]
        self.layers = nn.ModuleList()
        for layer in range(depth):
            self.layers.append(_Layer(settings, side, live[layer], live[layer + 1]))
        self.head = nn.Linear(settings.width, 1)
        nn.init.constant_(self.head.bias, INITIAL_LOGIT)

    def forward(self, fused: Tensor) -> Tensor:
        values = fused.transpose(0, 1).contiguous()  # (positions, queries, width), so that a position is one block
        for layer in self.layers:
            values = layer(values)
        return self.head(values)[..., 0].T


class _Layer(nn.Module):
    sources: Tensor
    targets: Tensor
    scale: Tensor

    def __init__(self, settings: MapSettings, side: int, inputs: Tensor, outputs: Tensor) -> None:
        super().__init__()
        kernel, width = settings.kernel, settings.width
        index = torch.full((side, side), -1)
        index[inputs[:, 0], inputs[:, 1]] = torch.arange(len(inputs))
        steps = torch.arange(kernel) - kernel // 2
        reached = outputs + torch.cartesian_prod(steps, steps)[:, None]  # (taps, outputs, 2)
        source = index[reached[..., 0], reached[..., 1]]
        joined = source >= 0
        self.pairs_per_tap: list[int] = joined.sum(1).tolist()
        full = kernel**2 if settings.divide_by == "share" else 1
        self.register_buffer("sources", source[joined], persistent=False)
        self.register_buffer("targets", joined.nonzero()[:, 1].contiguous(), persistent=False)
        self.register_buffer("scale", full / joined.sum(0)[:, None, None], persistent=False)
        bound = (width * kernel**2) ** -0.5  # as nn.Conv2d starts
        self.weight = nn.Parameter(torch.empty(kernel**2, width, width).uniform_(-bound, bound))  # (taps, out, in)
        self.bias = nn.Parameter(torch.empty(width).uniform_(-bound, bound))

    def forward(self, values: Tensor) -> Tensor:
        return _Convolve.apply(values, self.weight, self.bias, self).relu_() * self.scale

    def pairs(self, values: Tensor) -> Iterator[tuple[int, Tensor, Tensor]]:
        """Each tap with the positions that it reads and writes, on a CPU in pieces that stay in its cache."""
        piece = max(1, _VALUES_IN_CACHE // values[0].numel()) if values.is_cpu else len(self.sources)
        taps = zip(self.sources.split(self.pairs_per_tap), self.targets.split(self.pairs_per_tap), strict=True)
        for tap, (sources, targets) in enumerate(taps):
            for first in range(0, len(sources), piece):
                yield tap, sources[first : first + piece], targets[first : first + piece]


class _Convolve(torch.autograd.Function):
    """Autograd would keep each tap's gathered input; this keeps the input once. Sums stay in the weights' precision."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, weight: Tensor, bias: Tensor, layer: _Layer) -> Tensor:
        device = values.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
        values, weight = values.to(dtype), weight.to(dtype)
        ctx.save_for_backward(values, weight, bias)
        ctx.layer = layer
        out = bias.repeat(len(layer.scale), values.shape[1], 1)
        for tap, sources, targets in layer.pairs(values):
            out.index_add_(0, targets, _linear(values.index_select(0, sources), weight[tap]).to(out.dtype))
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        values, weight, bias = ctx.saved_tensors
        of_values, of_weight, of_bias = bias.new_zeros(values.shape), bias.new_zeros(weight.shape), gradient.sum((0, 1))
        gradient = gradient.to(values.dtype).contiguous()
        for tap, sources, targets in ctx.layer.pairs(values):
            read, written = values.index_select(0, sources), gradient.index_select(0, targets)
            of_values.index_add_(0, sources, _linear(written, weight[tap].T).to(bias.dtype))
            of_weight[tap] += _linear(written.flatten(0, 1).T, read.flatten(0, 1).T).to(bias.dtype)
        return of_values, of_weight, of_bias, None


def _linear(values: Tensor, weight: Tensor) -> Tensor:
    # F.linear takes MKL for float32, which runs at half of oneDNN's speed on AMD processors.
    if values.dtype == torch.float32 and has_onednn(values.device):
        return torch.ops.mkldnn._linear_pointwise(values, weight, None, "none", [], "")
    return F.linear(values, weight)
