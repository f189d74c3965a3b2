"""Where a thing comes and goes. A network's spans favour what is rare; these follow the curve, however much is high."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from whenabouts.data.batch import Batch
from whenabouts.networks.evidence import appearance_of, everyday_of, match_of

LEAST_DROP = 0.45  # in the bank's spreads: a smaller dip does not end an occurrence
ONE_SCENE = 0.55  # the most that unit rows lie from their mean where the picture does not cut between scenes
# Of that drop to the curve's usual step, from which its ends beat the network's: in one scene, and across cuts.
CLEAR_RATIOS = 1.5, 12.0
CENTRING = 0.5  # the share of the everyday sentences' similarity that is taken off


def levels_of(batch: Batch) -> Tensor:
    """`(queries, time)`. Everyday sentences are mostly of people, so taking all of them off would hide "a person"."""
    usual, _, unit = everyday_of(batch)
    levels = match_of(batch, batch.text).centred + (1 - CENTRING) * (usual / unit)[batch.video_of_query]
    around = pad(levels, (1, 1), value=-torch.inf)
    return levels.maximum(around[:, :-2].minimum(around[:, 2:]))  # one poor row is no gap


class Runs:
    """Called with each pick in turn, it grows the pick's best row into the run of rows that are nearly as high."""

    def __init__(self, batch: Batch, is_action: Tensor) -> None:
        self.levels, self._is_action = levels_of(batch), is_action
        self.low = self.levels.quantile(0.1, dim=1, keepdim=True)
        self._roughness = pad(match_of(batch, batch.text).centred.diff().abs(), (0, 1)).quantile(
            0.5, dim=1, keepdim=True
        )
        self.is_one_scene = appearance_of(batch).spread[batch.video_of_query, None] < ONE_SCENE
        self._seconds, self._ends = (
            each[batch.video_of_query, None] for each in (batch.seconds_per_row, batch.durations)
        )
        self._rows = torch.arange(self.levels.shape[1], device=self.levels.device)
        self._taken = torch.zeros_like(self.levels, dtype=torch.bool)

    def __call__(self, span: Tensor) -> tuple[Tensor, Tensor]:
        middles, rows = (self._rows + 0.5) * self._seconds, self._rows
        inside = (span[:, :1] <= middles) & (middles - self._seconds / 2 < span[:, 1:])
        levels = self.levels.masked_fill(~inside | self._taken, torch.nan)
        height = levels.nanquantile(0.75, dim=1, keepdim=True)
        peak = levels.nan_to_num(-1e4).argmax(1, keepdim=True)
        drop = ((height - self.low) / 2).clamp(min=LEAST_DROP)
        is_wall = (self.levels < height - drop) | self._taken
        first = torch.where(is_wall & (rows < peak), rows, -1).amax(1, keepdim=True) + 1
        last = torch.where(is_wall & (rows > peak), rows, len(rows)).amin(1, keepdim=True)
        run = (torch.cat([first, last], 1) * self._seconds).minimum(self._ends)
        is_clear = (drop >= torch.where(self.is_one_scene, *CLEAR_RATIOS) * self._roughness) & height.isfinite()
        # An action may fill only a part of the time that its things are in view.
        own = torch.where(is_clear & ~self._is_action[:, None], run, span)
        taken = torch.cat([own[:, :1].minimum(run[:, :1]), own[:, 1:].maximum(run[:, 1:])], 1)
        taken = torch.where(is_clear, taken, span)
        self._taken |= (taken[:, :1] <= middles) & (middles < taken[:, 1:])
        return own, taken
