"""2D-TAN's temporal adjacent network, computed only where it matters.

The published network pads its map, convolves every position and masks the result. Most of those products read a masked
position, or write one that can reach no candidate. Without them, the same outputs and gradients cost about two fifths.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.networks.published.sparse_convolution import SparseConvolution, Taps
from whenabouts.settings.backbones import INITIAL_LOGIT, MapSettings


class MapConvolutions(nn.Module):
    """From a vector per candidate to a logit per candidate. `cells` is `(candidates, 2)`: first clip, last clip."""

    def __init__(self, settings: MapSettings, cells: Tensor) -> None:
        super().__init__()
        width, kernel, depth = settings.width, settings.kernel, settings.layers
        radius = kernel // 2
        margin = radius * (depth // 2)
        side, cells = settings.clips + 2 * margin, cells + margin
        valid = torch.zeros(1, side, side)
        valid[0, cells[:, 0], cells[:, 1]] = 1

        def within(steps: int) -> Tensor:
            return F.max_pool2d(valid, 2 * radius * steps + 1, 1, radius * steps)[0].nonzero()

        # A position is live if the candidates can reach it and it can still reach them.
        live = [cells, *(within(min(layer, depth - layer)) for layer in range(1, depth)), cells]
        self.taps = nn.ModuleList(Taps(inputs, outputs, kernel) for inputs, outputs in pairwise(live))
        self.layers = nn.ModuleList(SparseConvolution(width, width, kernel) for _ in range(depth))
        self.gain = kernel**2 if settings.divide_by == "share" else 1
        self.head = nn.Linear(width, 1)
        nn.init.constant_(self.head.bias, INITIAL_LOGIT)

    def forward(self, fused: Tensor) -> Tensor:
        values = fused.transpose(0, 1)
        for layer, taps in zip(self.layers, self.taps, strict=True):
            values = layer(values, taps).relu_() * (self.gain / taps.get_buffer("inputs_per_output"))[:, None, None]
        return self.head(values)[..., 0].T
