"""Locating one text: a model scores windows, the decoder reads each, and a video's windows are joined."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from whenabouts.core import devices
from whenabouts.data.batch import Batch, make_batch
from whenabouts.data.windows import Window
from whenabouts.inference.extents import Runs
from whenabouts.inference.joining import Located, WindowReading, joined
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query
from whenabouts.inference.scoring import action_evidence, seen_chances
from whenabouts.library.recipe import FeatureSource
from whenabouts.networks.presence import log_tokens, row_evidence, seen_logit

QUERIES_PER_PASS = 64
MOST_OCCURRENCES, MOST_ALTERNATIVES = 32, 9  # in a window
LIKELY_SHARE = 0.85  # of the first answer's score, from which a further occurrence goes before the alternatives


class Request(NamedTuple):
    query: Query
    windows: Sequence[Window]
    """Of one video, in order: all of them, or those on a shortlist."""


@torch.inference_mode()
def locate(
    model: Model, features: FeatureSource, requests: Sequence[Request], top: int, alternatives: bool = False
) -> list[Located]:
    """Up to `top` distinct occurrences of each request's own text; or the likely ones, then other readings of them."""
    model.check(features.recipe)
    readings: list[list[WindowReading]] = [[] for _ in requests]
    with devices.one_core(model.is_small):
        for pairs in _passes(requests, (model.settings and model.settings.queries_per_pass) or QUERIES_PER_PASS):
            asked = [(window, requests[request].query) for window, request in pairs]
            for (_, request), reading in zip(pairs, _read(model, features, asked, top, alternatives), strict=True):
                readings[request].append(reading)
    return [joined(sorted(each, key=lambda one: one.window.first), top, model.suppression) for each in readings]


def _passes(requests: Sequence[Request], size: int) -> Iterator[list[tuple[Window, int]]]:
    """(window, request) pairs. A pass holds windows of one length, so that no answer depends on its neighbours."""
    by_length: dict[int, dict[Window, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, request in enumerate(requests):
        for window in request.windows:
            by_length[window.steps][window].append(index)
    for windows in by_length.values():
        pairs = [(window, index) for window, indices in windows.items() for index in indices]
        yield from (pairs[first : first + size] for first in range(0, len(pairs), size))


def batch_of(model: Model, features: FeatureSource, asked: Sequence[tuple[Window, Query]]) -> Batch:
    windows = {window: index for index, window in enumerate(dict.fromkeys(window for window, _ in asked))}
    rows, texts = [window.read(features) for window in windows], [query.levels[-model.depth :] for _, query in asked]
    places = [windows[window] for window, _ in asked]
    return make_batch(list(windows), rows, places, texts, devices.device(), model.bank)


def _read(
    model: Model, features: FeatureSource, asked: Sequence[tuple[Window, Query]], top: int, alternatives: bool
) -> list[WindowReading]:
    batch, queries = batch_of(model, features, asked), [query for _, query in asked]
    beliefs = model.beliefs(model.score(batch))
    if (
        len(beliefs.scores.mask.sum(1).unique()) > 1
    ):  # a backbone that counts seconds can give like windows unlike grids
        return [_read(model, features, [each], top, alternatives)[0] for each in asked]
    is_action = batch.rows.new_tensor([bool(query.clause.action) for query in queries], dtype=torch.bool)
    runs = Runs(batch, is_action) if model.settings is None and model.shared_space else None
    picks, spans = beliefs.occurrences(min(top, MOST_OCCURRENCES), runs)
    chances = seen = seen_chances(model, batch, beliefs, spans)
    if any(query.clause.things for query in queries):
        acted = action_evidence(batch, queries, spans).chance()
        is_judged = is_action.new_tensor([[bool(query.clause.things)] for query in queries])
        chances = torch.where(is_judged, seen * acted.minimum(acted[:, :1]), seen)
    rest = spans.new_zeros(len(asked), 0, 4)
    if alternatives and top > 1:
        picks[:, 1:] = picks[:, 1:].masked_fill(chances[:, 1:] < LIKELY_SHARE * chances[:, :1], -1)
        others, credit = beliefs.alternatives(picks, min(top - 1, MOST_ALTERNATIVES), model.suppression)
        shares = LIKELY_SHARE * (credit / beliefs.credit.amax(1, keepdim=True)).clamp(0, 1)
        rest = _table(others, beliefs.spans(others, refined=True), shares * chances[:, :1], shares * seen[:, :1])
    curves = [beliefs.row_relevance(batch)] * 3
    if runs:
        curves[1:] = runs.levels, seen_logit(row_evidence(batch)[:, 0], log_tokens(batch)[:, None]).sigmoid()
    results = _table(picks, spans, chances, seen), rest, torch.stack(curves, 1)
    occurrences, runners_up, rows = (each.cpu().numpy() for each in results)
    can_run_on = (~is_action & (runs is not None)).tolist()
    is_one_scene = runs.is_one_scene[:, 0].tolist() if runs else [False] * len(asked)
    windows = [window for window, _ in asked]
    return list(map(WindowReading, windows, occurrences, runners_up, rows, can_run_on, is_one_scene))


def _table(picks: Tensor, spans: Tensor, chances: Tensor, seen: Tensor) -> Tensor:
    return torch.cat([spans, torch.stack([chances.masked_fill(picks < 0, -1), seen], -1)], -1)
