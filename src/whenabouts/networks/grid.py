"""The multi-scale (start, length) grid of candidates, whose size is linear in the number of rows."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import pad

from whenabouts.data.batch import Batch

LENGTHS_PER_SCALE = 12


@dataclass(frozen=True, eq=False)
class Grid:
    """Spans of up to 12 rows start anywhere; each further scale doubles both the lengths and the step between them."""

    starts: Tensor  # (candidates,), rows
    ends: Tensor  # (candidates,)
    steps: Tensor  # (candidates,), rows between neighbours on this candidate's scale
    lengths: Tensor  # (lengths,), all that occur, before any is cut off by the video's end
    length_of: Tensor  # (candidates,), an index into those

    def sums(self, per_row: Tensor) -> Tensor:
        """Sum `(queries, time)` values, zero past each video's end, over every candidate: `(queries, candidates)`."""
        running = pad(per_row.float().cumsum(1), (1, 0))
        return running.index_select(1, self.ends) - running.index_select(1, self.starts)


@dataclass(frozen=True, eq=False)
class Candidates:
    """The grid as it lies on each query's video."""

    grid: Grid
    mask: Tensor  # (queries, candidates)
    spans: Tensor  # (queries, candidates, 2), seconds
    ends: Tensor  # (queries, candidates), rows, cut off at the video's end
    lengths: Tensor  # (queries, candidates), rows, at least 1
    row_counts: Tensor  # (queries, 1)

    def means(self, per_row: Tensor) -> Tensor:
        return self.grid.sums(per_row) / self.lengths

    def contrasts(self, centred: Tensor) -> Tensor:
        """Inside against outside, in standard errors; a bare difference of means would pick one-row spans."""
        outside = (self.row_counts - self.lengths + 1) / self.row_counts
        return self.grid.sums(centred) * (self.lengths * outside).rsqrt()


@lru_cache(maxsize=512)
def _grid(rows: int, device: torch.device) -> Grid:
    cells = []
    step, shortest = 1, 1
    while (shortest - 1) * step < rows:
        for length in range(shortest * step, LENGTHS_PER_SCALE * step + 1, step):
            # A coarse candidate may overhang by less than its step, so that the video's end can be reached.
            cells += [
                (start, min(start + length, rows), step, length) for start in range(0, rows - length + step, step)
            ]
        step, shortest = 2 * step, LENGTHS_PER_SCALE // 2 + 1
    with torch.inference_mode(False):  # the cached tensors serve training too
        starts, ends, steps, lengths = torch.tensor(cells, device=device).T.contiguous()
        return Grid(starts, ends, steps, *lengths.unique(return_inverse=True))


@lru_cache(maxsize=1)  # every network of an ensemble asks about the same batch in turn
def candidates_of(batch: Batch) -> Candidates:
    grid = _grid(batch.rows.shape[1], batch.rows.device)
    counts = batch.row_counts[batch.video_of_query, None]
    ends = torch.minimum(grid.ends, counts)
    seconds = batch.seconds_per_row[batch.video_of_query, None]
    durations = batch.durations[batch.video_of_query, None]
    end_seconds = torch.where(ends == counts, durations, torch.minimum(ends * seconds, durations))
    spans = torch.stack([grid.starts * seconds, end_seconds], dim=-1)
    mask = (grid.ends - grid.steps < counts) & (spans[..., 0] < end_seconds)
    return Candidates(grid, mask, spans, ends, (ends - grid.starts).clamp(min=1).float(), counts.float())
