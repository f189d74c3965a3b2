"""A 2D convolution from one set of positions to another, which spends nothing on padding or masked positions."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.core.devices import has_onednn

_VALUES_IN_CACHE = 2**19


class Taps(nn.Module):
    """For each tap of the kernel, the pairs of positions that it joins. Positions are `(count, 2)`, from zero."""

    inputs: Tensor
    outputs: Tensor
    sources: Tensor
    targets: Tensor
    inputs_per_output: Tensor

    def __init__(self, inputs: Tensor, outputs: Tensor, kernel: int) -> None:
        super().__init__()
        device, radius = inputs.device, kernel // 2
        self.grid: list[int] = (inputs.amax(0).maximum(outputs.amax(0)) + 1).tolist()
        index = torch.full([side + kernel - 1 for side in self.grid], -1, device=device)
        index[inputs[:, 0] + radius, inputs[:, 1] + radius] = torch.arange(len(inputs), device=device)
        steps = torch.arange(kernel, device=device)
        reached = outputs + torch.cartesian_prod(steps, steps)[:, None]  # (taps, outputs, 2)
        source = index[reached[..., 0], reached[..., 1]]
        joined = source >= 0
        self.pairs_per_tap: list[int] = joined.sum(1).tolist()
        self.register_buffer("inputs", inputs, persistent=False)
        self.register_buffer("outputs", outputs, persistent=False)
        self.register_buffer("sources", source[joined], persistent=False)
        self.register_buffer("targets", joined.nonzero()[:, 1].contiguous(), persistent=False)
        self.register_buffer("inputs_per_output", joined.sum(0), persistent=False)

    def pairs(self, values: Tensor) -> Iterator[tuple[int, Tensor, Tensor]]:
        """Each tap with the positions that it reads and writes, in pieces that stay in the processor's cache."""
        piece = max(1, _VALUES_IN_CACHE // values[0].numel())
        taps = zip(self.sources.split(self.pairs_per_tap), self.targets.split(self.pairs_per_tap), strict=True)
        for tap, (sources, targets) in enumerate(taps):
            for first in range(0, len(sources), piece):
                yield tap, sources[first : first + piece], targets[first : first + piece]


class SparseConvolution(nn.Module):
    """Values are `(positions, queries, width)`, so that a position is one block of memory."""

    def __init__(self, in_width: int, out_width: int, kernel: int) -> None:
        super().__init__()
        bound = (in_width * kernel**2) ** -0.5  # as nn.Conv2d starts
        self.weight = nn.Parameter(torch.empty(kernel**2, out_width, in_width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(out_width).uniform_(-bound, bound))

    def forward(self, values: Tensor, taps: Taps) -> Tensor:
        if values.is_cpu:
            return _Convolve.apply(values.contiguous(), self.weight, self.bias, taps)
        return self.on_whole_grid(values, taps)

    def on_whole_grid(self, values: Tensor, taps: Taps) -> Tensor:
        """The same result by one dense convolution. A GPU would sit idle between the hundreds of small products."""
        grid = values.new_zeros(values.shape[1], *taps.grid, values.shape[2])
        grid[:, taps.inputs[:, 0], taps.inputs[:, 1]] = values.transpose(0, 1)
        kernel = math.isqrt(len(self.weight))
        weight = self.weight.permute(1, 2, 0).unflatten(2, (kernel, kernel))
        dense = F.conv2d(grid.permute(0, 3, 1, 2), weight, self.bias, padding=kernel // 2)
        return dense[:, :, taps.outputs[:, 0], taps.outputs[:, 1]].permute(2, 0, 1).to(self.bias.dtype)


class _Convolve(torch.autograd.Function):
    """Autograd would keep each tap's gathered input; this keeps the input once. Sums stay in the weights' precision."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, weight: Tensor, bias: Tensor, taps: Taps) -> Tensor:
        device = values.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
        values, weight = values.to(dtype), weight.to(dtype)
        ctx.save_for_backward(values, weight, bias)
        ctx.taps = taps
        out = bias.repeat(len(taps.inputs_per_output), values.shape[1], 1)
        for tap, sources, targets in taps.pairs(values):
            out.index_add_(0, targets, _linear(values.index_select(0, sources), weight[tap]).to(out.dtype))
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        values, weight, bias = ctx.saved_tensors
        of_values, of_weight, of_bias = bias.new_zeros(values.shape), bias.new_zeros(weight.shape), gradient.sum((0, 1))
        gradient = gradient.to(values.dtype).contiguous()
        for tap, sources, targets in ctx.taps.pairs(values):
            read, written = values.index_select(0, sources), gradient.index_select(0, targets)
            of_values.index_add_(0, sources, _linear(written, weight[tap].T).to(bias.dtype))
            of_weight[tap] += _linear(written.flatten(0, 1).T, read.flatten(0, 1).T).to(bias.dtype)
        return of_values, of_weight, of_bias, None


def _linear(values: Tensor, weight: Tensor) -> Tensor:
    # F.linear takes MKL for float32, which runs at half of oneDNN's speed on AMD processors.
    if values.dtype == torch.float32 and has_onednn(values.device):
        return torch.ops.mkldnn._linear_pointwise(values, weight, None, "none", [], "")
    return F.linear(values, weight)
