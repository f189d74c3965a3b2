"""Locating: a model scores windows, the decoder reads each, and a video's windows are joined into one answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from whenabouts.core import devices
from whenabouts.core.spans import Floats, ScoredSpan, iou, suppress
from whenabouts.data.batch import make_batch
from whenabouts.data.windows import Window
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query, understand
from whenabouts.inference.scoring import occurrence_chances
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource

QUERIES_PER_PASS = 64
MOST_OCCURRENCES = 32  # in a window
CUT_OFF_DISCOUNT = 0.8
LIKELY_SHARE = 0.85  # of the first answer's score, from which a further occurrence goes before the alternatives


class Request(NamedTuple):
    query: Query
    windows: Sequence[Window]
    """Of one video, in order: all of them, or those on a shortlist."""


@dataclass(frozen=True)
class Located:
    moments: list[ScoredSpan]
    """Best first. Scores are in 0..1 and compare across videos."""
    relevance: Floats
    """In 0..1, for each row up to the end of the last window; 0 where no window was read."""


class _Reading(NamedTuple):
    """What was made of one window. Spans are `(count, 3)`: start, end, score."""

    window: Window
    occurrences: Floats
    alternatives: Floats
    relevance: Floats


def locate_labels(model: Model, features: FeatureSource, labels: Sequence[Label], top: int = 10) -> list[Located]:
    """Each label's query in its own video, with alternatives, as recall and mAP want."""
    queries = understand(model, [label.query for label in labels])
    windows = (model.windowing.cut(features, label.video, label.duration or 0.0) for label in labels)
    with devices.one_core(model.is_small):
        return locate(model, features, list(map(Request, queries, windows)), top, alternatives=True)


@torch.inference_mode()
def locate(
    model: Model, features: FeatureSource, requests: Sequence[Request], top: int, alternatives: bool = False
) -> list[Located]:
    """Up to `top` distinct occurrences for each request; or the likely ones, then other readings of them."""
    model.check(features.recipe)
    readings: list[list[_Reading]] = [[] for _ in requests]
    for pairs in _passes(requests, (model.settings and model.settings.queries_per_pass) or QUERIES_PER_PASS):
        asked = [(window, requests[request].query) for window, request in pairs]
        for (_, request), reading in zip(pairs, _read(model, features, asked, top, alternatives), strict=True):
            readings[request].append(reading)
    return [_joined(sorted(each, key=lambda one: one.window.first), top, model.suppression) for each in readings]


def _passes(requests: Sequence[Request], size: int) -> Iterator[list[tuple[Window, int]]]:
    """(window, request) pairs. A pass holds windows of one length, so that no answer depends on its neighbours."""
    by_length: dict[int, dict[Window, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, request in enumerate(requests):
        for window in request.windows:
            by_length[window.steps][window].append(index)
    for windows in by_length.values():
        pairs = [(window, index) for window, indices in windows.items() for index in indices]
        yield from (pairs[first : first + size] for first in range(0, len(pairs), size))


def _read(
    model: Model, features: FeatureSource, asked: Sequence[tuple[Window, Query]], top: int, alternatives: bool
) -> list[_Reading]:
    windows = {window: index for index, window in enumerate(dict.fromkeys(window for window, _ in asked))}
    rows, texts = [window.read(features) for window in windows], [query.levels[-model.depth :] for _, query in asked]
    batch = make_batch(list(windows), rows, [windows[window] for window, _ in asked], texts, devices.device())
    beliefs = model.beliefs(model.score(batch))
    sizes = beliefs.scores.mask.sum(1).tolist()
    if len(set(sizes)) > 1:  # a backbone that counts seconds, not rows, can give like windows unlike grids
        return [_read(model, features, [each], top, alternatives)[0] for each in asked]
    picks = beliefs.occurrences(min(top, MOST_OCCURRENCES))
    chances = occurrence_chances(model, batch, beliefs, beliefs.spans(picks))
    others, other_chances = picks[:, :0], chances[:, :0]
    if alternatives and top > 1:
        picks[:, 1:] = picks[:, 1:].masked_fill(chances[:, 1:] < LIKELY_SHARE * chances[:, :1], -1)
        others, credit = beliefs.alternatives(picks, top - 1, model.suppression)
        other_chances = LIKELY_SHARE * chances[:, :1] * (credit / beliefs.credit.amax(1, keepdim=True)).clamp(0, 1)
    found, rest = (
        torch.cat([beliefs.spans(each, refined=True), scores.masked_fill(each < 0, -1)[..., None]], -1).cpu().numpy()
        for each, scores in ((picks, chances), (others, other_chances))
    )
    curves = beliefs.row_relevance(batch).cpu().numpy()
    return [
        _Reading(window, _placed(found[index], window), _placed(rest[index], window), curves[index])
        for index, (window, _) in enumerate(asked)
    ]


def _placed(found: Floats, window: Window) -> Floats:
    """In the video's time. A span that runs into a cut is probably cut short, and the next window sees all of it."""
    starts, ends = (found[:, :2].astype(float) + window.start).clip(window.start, window.end).T
    step = window.seconds_per_row * window.pooled
    cut_off = (window.first > 0) & (starts < window.start + step) | window.video_goes_on & (ends > window.end - step)
    placed = np.column_stack([starts, ends, found[:, 2] * np.where(cut_off, CUT_OFF_DISCOUNT, 1)])
    return placed[(ends > starts) & (found[:, 2] >= 0)]


def _joined(readings: Sequence[_Reading], top: int, most_iou: float) -> Located:
    found = np.concatenate([reading.occurrences for reading in readings])
    found = found[suppress(found[:, :2], found[:, 2], top)]
    if len(others := np.concatenate([reading.alternatives for reading in readings])):
        found = np.concatenate([found, others])
        # One window's alternatives are apart already, but for their offsets.
        found = found[suppress(found[:, :2], found[:, 2], top, most_iou if len(readings) > 1 else 1, iou)]
    curve, weight = np.zeros((2, readings[-1].window.last), np.float32)
    for window, _, _, relevance in readings:
        fade = np.bartlett(window.last - window.first + 2)[1:-1]
        curve[window.first : window.last] += fade * relevance.repeat(window.pooled)[: len(fade)]
        weight[window.first : window.last] += fade
    return Located(list(map(ScoredSpan._make, found.tolist())), curve / weight.clip(min=1e-9))
