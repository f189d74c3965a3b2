"""Attention and positions, for CBLN and CTR."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.settings.backbones import AttendingSettings


def with_positions(values: Tensor) -> Tensor:
    """Add sines and cosines of each place to `(sequences, places, width)`."""
    places, width = values.shape[1:]
    rates = 10_000 ** -(torch.arange(0, width, 2, device=values.device) / width)
    angles = torch.arange(places, device=values.device)[:, None] * rates
    return values + torch.cat([angles.sin(), angles.cos()], -1)


class Attention(nn.Module):
    """A non-local block: add to each vector what it finds in a context, by default its own sequence."""

    def __init__(self, settings: AttendingSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(settings.dropout)
        self.ask, self.offer, self.merge = nn.Linear(width, width), nn.Linear(width, 2 * width), nn.Linear(width, width)

    def forward(self, values: Tensor, context: Tensor | None = None, mask: Tensor | None = None) -> Tensor:
        normal = self.norm(values)
        parts = self.ask(normal), *self.offer(normal if context is None else self.norm(context)).chunk(2, -1)
        asked, keys, offered = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        found = F.scaled_dot_product_attention(asked, keys, offered, None if mask is None else mask[:, None, None])
        return values + self.dropout(self.merge(found.transpose(1, 2).flatten(2)))
