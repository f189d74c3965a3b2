"""What a taught class is recognised by: a linear view of each step in its context."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d

VIEWS = 3
REACH = 12  # steps on each side that count as a step's surroundings


def in_context(values: Tensor) -> Tensor:
    """From `(steps, width)` to `(steps, VIEWS, width)`: how a step looks, how it stands out, and which way it changes.

    The last has a sign, which is what tells entering from leaving.
    """
    near, steps = _mean_within(values, 1), torch.arange(len(values), device=values.device)
    now = (near + values) / 2
    change = near[(steps + 2).clamp(max=len(values) - 1)] - near[(steps - 2).clamp(min=0)]
    return torch.stack([now, now - _mean_within(values, REACH), change], dim=1)


def curves_of(projected: Tensor) -> Tensor:
    """`(steps, classes)` from rows times weights. The context is linear, so it can be taken of these few columns."""
    return in_context(projected.flatten(1)).unflatten(2, (VIEWS, -1)).diagonal(dim1=1, dim2=2).sum(-1)


def _mean_within(values: Tensor, reach: int) -> Tensor:
    return avg_pool1d(values.T[None], 2 * reach + 1, 1, reach, count_include_pad=False)[0].T
