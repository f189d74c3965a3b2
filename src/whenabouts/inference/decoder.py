"""The one decoder: from scores over a window's candidates to its distinct occurrences, then to alternatives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.core.spans import DISTINCT_NESTING, iou, nesting
from whenabouts.data.batch import Batch
from whenabouts.networks.seam import Scores

NO_CREDIT_IOU, FULL_CREDIT_IOU = 0.35, 0.85
COVERAGE_WEIGHT = 3
DECISIVENESS = 1.35  # calibrated beliefs make for long, safe first answers; sharper ones do better at strict IoUs
LIKELIEST = 48  # candidates that are weighed against each other for a further occurrence
NEGLIGIBLE = 1e-4  # of the likeliest candidate's chance
FEW_QUERIES, TRUTHS_AT_ONCE = 3, 64

Extent = Callable[[Tensor], tuple[Tensor, Tensor]]  # on `(queries, 2)` spans


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Where a model thinks that each query's moment is. Picks are `(queries, count)` candidates; -1 is none."""

    scores: Scores
    logs: Tensor  # (queries, candidates), of the chance that each is the truth
    are_ious: bool = False
    """The papers' networks give each candidate's expected IoU instead, and are decoded as published."""

    @cached_property
    def credit(self) -> Tensor:
        """`(queries, candidates)`: what each is likely to earn as the answer, in 0..1; negative outside the video."""
        return self._credit_of(self.logs.exp())

    @cached_property
    def best(self) -> Tensor:
        """`(queries,)`: the first answer. The likeliest span is seldom the one that earns most."""
        return _first_of_the_best(self.credit)

    def occurrences(self, count: int, extent: Extent | None = None) -> tuple[Tensor, Tensor]:
        """Picks and their spans: the first answer, then the best of what is left of the window, and so on.

        `extent` gives a pick's own start and end, and the stretch that is the same occurrence.
        """
        pick, logs = self.best, self.logs.masked_fill(~self.scores.mask, -torch.inf)
        picks, spans = [], []
        while True:
            span, taken = self.spans(pick[:, None], refined=True)[:, 0], self.spans(pick[:, None])[:, 0]
            span, taken = extent(span) if extent else (span, taken)
            picks.append(pick)
            spans.append(span)
            logs = logs.masked_fill(nesting(self.scores.spans, taken[:, None]) > DISTINCT_NESTING, -torch.inf)
            left, likeliest = logs.topk(min(1 if self.are_ious else LIKELIEST, logs.shape[1]))
            if len(picks) == count or left[:, 0].isinf().all():
                return torch.stack(picks, 1), torch.stack(spans, 1)
            credit = (left.softmax(1)[:, None] @ _credits(self._grid[likeliest], self._grid[likeliest]))[:, 0]
            best = _first_of_the_best(credit.masked_fill(left.isinf(), -1))
            pick = likeliest.gather(1, best[:, None])[:, 0].masked_fill(left[:, 0].isinf(), -1)

    def alternatives(self, given: Tensor, count: int, most_iou: float) -> tuple[Tensor, Tensor]:
        """Picks after those `given`, each the best answer if all before it are wrong; and what each is worth then."""
        chances = self.logs.exp() if self.are_ious else (self.logs / DECISIVENESS).softmax(1)
        allowed = self.scores.mask
        picks, credits, fresh = [], [], given
        for _ in range(count):
            overlaps = (self._ious(fresh) * (fresh >= 0)[..., None]).amax(1)
            allowed = allowed & (overlaps <= most_iou)
            chances = chances if self.are_ious else chances * (overlaps < 0.5)
            credit = self._credit_of(chances).masked_fill(~allowed, -1)
            fresh = _first_of_the_best(credit).masked_fill(~allowed.any(1), -1)[:, None]
            picks.append(fresh)
            credits.append(credit.amax(1, keepdim=True))
        return torch.cat(picks, 1), torch.cat(credits, 1)

    def spans(self, picks: Tensor, refined: bool = False) -> Tensor:
        """`(queries, count, 2)` in seconds; if `refined`, moved by the network's offsets."""
        chosen = picks.clamp(min=0)[..., None].expand(-1, -1, 2)
        spans = self.scores.spans.gather(1, chosen)
        if not refined or self.scores.offsets is None:
            return spans
        moved = (spans + self.scores.offsets.gather(1, chosen)).clamp(min=0)
        return torch.where(moved[..., 1:] > moved[..., :1], moved, spans)

    def expected_iou(self, picks: Tensor) -> Tensor:
        return (self._ious(picks) * self.logs.exp()).sum(1)

    def row_relevance(self, batch: Batch) -> Tensor:
        """`(queries, time)` in 0..1: the share of the belief that lies over each row, and the network's own view."""
        time, scores = batch.rows.shape[1], self.scores
        edges = (scores.spans / batch.seconds_per_row[batch.video_of_query, None, None]).round().long().clamp(0, time)
        shares = normalize(self.logs.exp() * scores.mask, p=1)
        changes = shares.new_zeros(len(shares), time + 1)
        changes.scatter_add_(1, edges[..., 0], shares).scatter_add_(1, edges[..., 1], -shares)
        covered = changes.cumsum(1)[:, :time].clamp(0, 1)
        return covered if scores.relevance is None else (scores.relevance + COVERAGE_WEIGHT * (covered - 0.5)).sigmoid()

    def _credit_of(self, chances: Tensor) -> Tensor:
        if self.are_ious:
            return chances.masked_fill(~self.scores.mask, -1)
        chances = chances * (chances > NEGLIGIBLE * chances.amax(1, keepdim=True))
        if len(chances) > FEW_QUERIES:
            credit = chances @ _all_credits(self._grid.cpu().numpy().tobytes(), chances.device)
        else:  # as in a search of clips of many lengths, where each grid's whole table would be used once
            parts = chances.any(0).nonzero()[:, 0].split(TRUTHS_AT_ONCE)
            credit = torch.zeros_like(chances)
            for truths in parts:
                credit.addmm_(chances[:, truths], _credits(self._grid[truths], self._grid))
        return credit.masked_fill(~self.scores.mask, -1)

    def _ious(self, picks: Tensor) -> Tensor:
        """`(..., candidates)`."""
        return iou(self._grid[picks][..., None, :], self._grid)

    @cached_property
    def _grid(self) -> Tensor:
        """`(candidates, 2)`. Queries share a grid up to a stretch, which IoU ignores, so one query's serves for all."""
        spans = self.scores.spans[self.scores.mask.sum(1).argmax()]
        # In whole steps of the grid, videos whose durations differ by part of a row share one result.
        return (spans / torch.where(spans > 0, spans, torch.inf).min() - 1e-4).ceil().abs()


def _credits(truths: Tensor, answers: Tensor) -> Tensor:
    """`(..., truths, answers)`: what each answer earns if each is the truth."""
    ious = iou(truths[..., None, :], answers[..., None, :, :])
    return ious.sub_(NO_CREDIT_IOU).div_(FULL_CREDIT_IOU - NO_CREDIT_IOU).clamp_(0, 1)


@lru_cache(maxsize=4)
def _all_credits(spans: bytes, device: torch.device) -> Tensor:
    grid = torch.tensor(np.frombuffer(spans, np.float32), device=device).view(-1, 2)
    return torch.cat([_credits(truths, grid) for truths in grid.split(TRUTHS_AT_ONCE)])


def _first_of_the_best(values: Tensor) -> Tensor:
    """An argmax that rounding, which differs with the size of a batch, cannot move between candidates that tie."""
    most = values.amax(1, keepdim=True)
    return (values >= most - 1e-4 * most.abs()).byte().argmax(1)
