"""From rows to the clips that the published backbones work on, and from clips to candidates."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

import torch
from torch import Tensor

from whenabouts.data.batch import Batch

Combine = Callable[[int, list[Tensor]], Tensor]


def average_rows(batch: Batch, clip_seconds: Tensor, count: int) -> Tensor:
    """`(videos, count, row width)`: each clip's rows, weighted by overlap. Past its last row a video holds that row."""
    device = batch.rows.device
    edges = torch.arange(count + 1, device=device) * (clip_seconds / batch.seconds_per_row)[:, None]  # in rows
    rows = torch.arange(batch.rows.shape[1], device=device)
    last = batch.row_counts[:, None] - 1
    starts, ends = torch.where(rows > last, torch.inf, rows), torch.where(rows >= last, torch.inf, rows + 1)
    overlap = (ends[:, None].minimum(edges[:, 1:, None]) - starts[:, None].maximum(edges[:, :-1, None])).clamp(min=0)
    # In bfloat16 the small differences between a video's similarities to a sentence would be lost.
    with torch.autocast(device.type, enabled=False):
        return (overlap / overlap.sum(-1, keepdim=True)).to(batch.rows.dtype) @ batch.rows


def in_seconds(cells: Tensor, clip_seconds: Tensor, batch: Batch) -> Tensor:
    """`(videos, candidates, 2)`: cell (i, j) covers clips i to j, both included."""
    edges = torch.stack([cells[:, 0], cells[:, 1] + 1], -1) * clip_seconds[:, None, None]
    return edges.minimum(batch.durations[:, None, None])


class SpanChain:
    """2D-TAN's sparse sampling: each link joins neighbouring spans of the link before into longer ones."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.links: list[tuple[int, int]] = []  # kernel and stride
        for scale, count in enumerate(lengths):
            self.links += [(3, 2) if scale else (1, 1), *[(2, 1)] * (count - 1)]

    def features(self, clips: Tensor, combine: Combine) -> Iterator[Tensor]:
        """For `(videos, clips, width)`, yield `(videos, spans, width)` for each length that fits, shortest first."""
        for link, (kernel, stride) in enumerate(self.links):
            starts = clips.shape[1] - kernel + 1
            if starts < 1:
                return
            clips = combine(link, [clips[:, shift : shift + starts : stride] for shift in range(kernel)])
            yield clips

    def cells(self, count: int) -> Tensor:
        """`(candidates, 2)`: the first and last clip of each span, in the order of `features`."""
        clips = torch.arange(count)[None, :, None].expand(1, count, 2)
        joined = self.features(clips, lambda _, parts: torch.stack([parts[0][..., 0], parts[-1][..., 1]], -1))
        return torch.cat(list(joined), 1)[0]

    def maxima(self, clips: Tensor) -> Tensor:
        """`(videos, candidates, width)`: the maximum over each span's clips."""
        return torch.cat(list(self.features(clips, lambda _, parts: reduce(torch.maximum, parts))), 1)
