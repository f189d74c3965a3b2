"""Teaching classes from lessons: the weights, and then from held-out steps each class's extent and threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whenabouts.core.spans import Floats, iou
from whenabouts.inference.lessons import NO, UNKNOWN, YES, Lessons
from whenabouts.inference.taught import Taught, TaughtClass, TaughtDescription, peaks
from whenabouts.metrics.detection import MATCHING_IOU
from whenabouts.networks.probe import VIEWS, in_context
from whenabouts.training.excerpts import folds_of, runs_of
from whenabouts.training.ridge import Ridge

PENALTIES = 3.0, 1.0, 10.0, 30.0  # for rows that lie 1 from their mean; held-out steps choose
DROPS = 0.5, 0.3, 0.8, 1.2, 2.0  # times the examples' lead over the rest; the first is kept unless another does better
EVENTS_TO_CHOOSE = 12  # fewer say nothing of which drop is best
RARELY_AT_ONCE = 0.25  # of the steps that two classes could share
FAR_FROM_THE_REST = 3  # in the spread of its lower half, which unlabelled occurrences do not widen
_SUSPECTED = 2
ANCHORS = 64
LEAST_STRANGE, STRANGER = 0.25, 3  # in 1 - cosine: at least this, and this many times what held-out steps reach


@dataclass(frozen=True)
class FittedClasses:
    taught: Taught
    held_out: Tensor
    """`(steps, classes)`: the curves over the lessons, each step's from weights that never saw its fold."""


def teach(names: Sequence[str], lessons: Lessons, pooled: int, words: Tensor | None, seed: int) -> FittedClasses:
    """`words` is `(width, classes)`: the direction of each name, where rows and sentences share a space."""
    rows, excerpts, folds = lessons.rows.float(), lessons.excerpts(), folds_of(lessons, seed)
    centre = rows.mean(0)
    scale = float((rows - centre).norm(dim=1).mean().clamp(min=1e-3))
    inputs = torch.empty(len(rows), VIEWS * rows.shape[1])
    for excerpt in excerpts:
        inputs[excerpt] = in_context((rows[excerpt] - centre) / scale).flatten(1)
    ridge, marks, targets = Ridge(inputs, folds), _with_exclusions(lessons), (lessons.marks == YES).float()

    def fitted(penalty: float) -> tuple[Tensor, Tensor, Tensor]:
        start = _from_the_words(inputs, targets, words)
        rest = targets - targets.mean(0) - inputs @ start
        return start, rest, inputs @ start + ridge.held_out(rest, penalty)

    is_suspected = _suspected(fitted(PENALTIES[0])[2], marks)
    targets = targets + is_suspected
    tried = {penalty: fitted(penalty) for penalty in PENALTIES}
    penalty = max(tried, key=lambda penalty: _average_precision(tried[penalty][2], targets))
    start, rest, curves = tried[penalty]
    marks = marks.masked_fill(is_suspected, _SUSPECTED)
    weights = (start + ridge.weights(rest, penalty)).view(VIEWS, -1, len(names)).transpose(0, 1) / scale
    classes = [_calibrated(name, curves[:, n], marks[:, n], excerpts) for n, name in enumerate(names)]
    anchors, least = _anchors(rows, folds)
    description = TaughtDescription(
        classes=tuple(classes), pooled=pooled, least_familiar=-1 if words is None else least
    )
    return FittedClasses(Taught(description, weights.contiguous(), centre, anchors, lessons), curves)


def _with_exclusions(lessons: Lessons) -> Tensor:
    """The marks, where two classes that are labelled side by side but hardly ever at once rule each other out."""
    is_yes, videos = (lessons.marks == YES).float(), lessons.videos.unique(return_inverse=True)[1]
    in_video = torch.zeros(int(videos.max()) + 1, is_yes.shape[1]).index_add_(0, videos, is_yes)
    could_share = torch.stack([in_video.minimum(own[:, None]).sum(0) for own in in_video.T])
    excludes = is_yes.T @ is_yes < RARELY_AT_ONCE * could_share
    return lessons.marks.masked_fill((lessons.marks == UNKNOWN) & (is_yes @ excludes.float() > 0), NO)


def _from_the_words(inputs: Tensor, targets: Tensor, words: Tensor | None) -> Tensor:
    """The weights that the penalty pulls towards: each name's direction, as far as the examples bear it out."""
    if words is None:
        return inputs.new_zeros(inputs.shape[1], targets.shape[1])
    directions = torch.cat([words, words, torch.zeros_like(words)])
    curves = inputs @ directions
    curves = curves - curves.mean(0)
    return directions * ((curves * targets).sum(0) / curves.square().sum(0).clamp(min=1e-9)).clamp(min=0)


def _average_precision(curves: Tensor, targets: Tensor) -> float:
    hits = targets.gather(0, curves.argsort(0, descending=True))
    precisions = hits.cumsum(0) / torch.arange(1, len(hits) + 1)[:, None]
    return round(float(((precisions * hits).sum(0) / hits.sum(0).clamp(min=1)).mean()), 3)


def _suspected(curves: Tensor, marks: Tensor) -> Tensor:
    """Unlabelled steps that are nearer the examples than the rest, and far from the rest: more examples, probably."""
    examples, rest = (curves.masked_fill(left, torch.nan) for left in (marks != YES, marks == YES))
    usual, low = rest.nanmedian(0).values, rest.nanquantile(0.16, dim=0)
    bar = ((examples.nanmedian(0).values + usual) / 2).maximum(usual + FAR_FROM_THE_REST * (usual - low))
    return (marks == UNKNOWN) & (curves > bar)


def _calibrated(name: str, curve: Tensor, marks: Tensor, excerpts: Sequence[slice]) -> TaughtClass:
    others = curve[marks != YES] if (marks != YES).any() else curve - 1
    lead = max(float(curve[marks == YES].mean() - others.mean()), float(others.std(correction=0)), 1e-4)
    truth = [runs_of(marks[excerpt] == YES) for excerpt in excerpts]
    count, best = sum(map(len, truth)), None
    for drop in DROPS if count >= EVENTS_TO_CHOOSE else DROPS[:1]:
        parts = [_judged(curve[it], marks[it], own, drop * lead) for it, own in zip(excerpts, truth, strict=True)]
        heights, hits = np.concatenate(parts).T
        order = np.argsort(-heights)
        precision = (hits[order].cumsum() / np.arange(1, len(order) + 1)) @ hits[order]
        if best is None or precision > 1.02 * best[0]:
            best = precision, drop * lead, heights, hits
    assert best is not None
    threshold, steepness = _threshold(best[2], best[3], count, lead)
    threshold = max(threshold, float(others.median()) + lead / 2)
    return TaughtClass(name=name, threshold=threshold, steepness=steepness, drop=best[1])


def _judged(curve: Tensor, marks: Tensor, truth: np.ndarray, drop: float) -> Floats:
    """`(peaks, 2)`: the height, and whether it finds an example. Likely unlabelled occurrences are left out."""
    events = peaks(curve.numpy(), drop, len(curve))
    hits = np.zeros(len(events))
    for overlaps in iou(truth[:, None].astype(float), events[None, :, :2]):
        hits[np.flatnonzero(overlaps >= MATCHING_IOU)[:1]] = 1
    suspected = np.r_[0, (marks == _SUSPECTED).numpy().cumsum()][events[:, :2].astype(int)]
    return np.column_stack([events[:, 2], hits])[(hits > 0) | (suspected[:, 0] == suspected[:, 1])]


def _threshold(heights: Floats, hits: Floats, count: int, lead: float) -> tuple[float, float]:
    """Where F1 is best, smoothed so that it falls midway in a gap and does not follow single examples."""
    if not hits.any():
        return float(heights.max(initial=0) + lead), 4 / lead
    spread = max(heights[hits > 0].std() * count**-0.2, lead / 8)
    cuts = np.linspace(heights[hits > 0].min() - lead, heights.max(), 200)
    listed = 1 / (1 + np.exp((2 * (cuts[:, None] - heights) / spread).clip(-30, 30)))
    threshold = cuts[(listed @ hits / (listed.sum(1) + count)).argmax()]
    return float(threshold), float(2 / max(heights[hits > 0].std(), lead / 3))


def _anchors(rows: Tensor, folds: Tensor) -> tuple[Tensor, float]:
    chosen = torch.linspace(0, len(rows) - 1, min(ANCHORS, len(rows))).long()
    nearest = (rows @ rows[chosen].T).masked_fill(folds[:, None] == folds[chosen], -1).amax(1)
    return rows[chosen], 1 - max(LEAST_STRANGE, STRANGER * float((1 - nearest).quantile(0.9)))
