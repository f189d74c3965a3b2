"""Targets and losses over flat scores, the same for every backbone. Losses are per query."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize, softplus

from whenabouts.core.spans import iou
from whenabouts.data.labelled_batch import LabelledBatch, Spans
from whenabouts.networks.seam import Scores

SHARPNESSES = (0.5, 0.63, 0.8, 1.0, 1.25, 1.6, 2.0)  # tried on held-out labels, to calibrate a distribution


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask, values, 0).sum(-1) / mask.sum(-1).clamp(min=1)


def span_ious(scores: Scores, spans: Spans) -> Tensor:
    """`(spans, candidates)`; zero for candidates outside the video."""
    return iou(scores.spans[spans.owners], spans.times[:, None]) * scores.mask[spans.owners]


def iou_target(scores: Scores, spans: Spans, iou_range: tuple[float, float]) -> Tensor:
    """HLN eq. 2. A span too short for any candidate to reach gives its best one a target of 1."""
    overlaps, (low, high) = span_ious(scores, spans), iou_range
    best = overlaps.amax(1, keepdim=True)
    scaled = ((overlaps - low) / (high - low)).clamp(0, 1)
    return spans.max(torch.where((best <= low) & (overlaps == best) & (best > 0), 1, scaled))


def cross_entropy(scores: Scores, target: Tensor) -> Tensor:
    """CTR eq. 2 and 3, HLN eq. 3."""
    return masked_mean(binary_cross_entropy_with_logits(scores.logits, target, reduction="none"), scores.mask)


@dataclass(frozen=True, eq=False)
class Nearby:
    """The candidates near each labelled span."""

    spans: Spans
    nearness: Tensor  # (spans, candidates), from 1 for the nearest to 0 at half its IoU

    @staticmethod
    def of(scores: Scores, spans: Spans) -> "Nearby":
        overlaps = span_ious(scores, spans)
        return Nearby(spans, (2 * overlaps / overlaps.amax(1, keepdim=True).clamp(min=1e-9) - 1).clamp(min=0).square())

    def distribution(self, scores: Scores, latitude: float = 0) -> Tensor:
        """Each label as a distribution over the candidates; all zero for a query without spans.

        No label's ends are exact, so with `latitude` the network's own belief has a say in which of them is meant.
        Each span keeps its share, or the easiest occurrence would take it all.
        """
        say = (latitude * scores.log_probabilities().detach()).clamp(min=-20).exp()[self.spans.owners]
        shares = self.nearness.sum(1, keepdim=True) * normalize(self.nearness * say, p=1)
        return normalize(self.spans.sum(shares), p=1)


def offset_loss(scores: Scores, spans: Spans) -> Tensor:
    """What each span's best candidate still lacks of it once moved by its offsets."""
    if scores.offsets is None:
        return scores.logits.new_zeros(spans.queries)
    best = spans.owners, span_ious(scores, spans).argmax(1)
    errors = (scores.spans[best] + scores.offsets[best] - spans.times).abs().sum(1)
    return spans.sum(errors / scores.spans[best].diff()[:, 0].clamp(min=1e-3)) / spans.counts.clamp(min=1)


def rows_inside(spans: Spans, batch: LabelledBatch) -> Tensor:
    """`(queries, time)`: the share of each row that lies inside a span."""
    edges = spans.times / batch.seconds_per_row[spans.owners, None]
    rows = torch.arange(batch.inputs.rows.shape[1], device=edges.device)
    return spans.max((edges[:, 1:].minimum(rows + 1) - edges[:, :1].maximum(rows)).clamp(min=0))


def rows_believed(scores: Scores, batch: LabelledBatch, trust: Tensor) -> Tensor:
    """`(queries, time)` shares: the label's rows as far as it is trusted, and else those that seem relevant."""
    real = batch.inputs.row_mask[batch.inputs.video_of_query[: len(batch)]].float()
    relevant = real if scores.relevance is None else real * scores.relevance.detach().sigmoid()
    return normalize(relevant, p=1).lerp(normalize(rows_inside(batch.spans, batch), p=1), trust[:, None].float())


def relevance_loss(scores: Scores, batch: LabelledBatch) -> Tensor:
    if scores.relevance is None:
        return scores.logits.new_zeros(len(batch))
    losses = binary_cross_entropy_with_logits(scores.relevance, rows_inside(batch.answers, batch), reduction="none")
    real = batch.inputs.row_mask[batch.inputs.video_of_query[: len(batch)]]
    return masked_mean(losses, real & (rows_inside(batch.hidden, batch) == 0))


def presence_loss(logits: Tensor, examples: int) -> Tensor:
    """Over a batch's examples and the negatives after them, at even odds."""
    return softplus(-logits[:examples]).mean() + softplus(logits[examples:]).mean()


def likelihood_loss(scores: Scores, distribution: Tensor) -> Tensor:
    return -(distribution * scores.log_probabilities()).sum(1)
