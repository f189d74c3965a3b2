"""A sentence's moments from those of its parts: absence, arrival and departure, and order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whenabouts.core.spans import Floats, iou, nesting, suppress, times_between
from whenabouts.inference.extents import LEAST_DROP
from whenabouts.inference.joining import END, SCORE, START, Located
from whenabouts.inference.locating import MOST_OCCURRENCES, Request, locate
from whenabouts.inference.model import Model
from whenabouts.inference.query import EncodedTexts, Query, understand
from whenabouts.inference.routing import readers_of
from whenabouts.inference.scoring import UNCONFIRMED
from whenabouts.inference.search_size import given_the_search
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource

SEEN_FROM = 0.45  # the score from which an unwanted thing parts the stretches without it
CHANGE_SECONDS = 2.0  # how long coming or going takes
LONGEST_WAIT = 10.0  # seconds between two steps, unless they last longer themselves


def locate_labels(model: Model, features: FeatureSource, labels: Sequence[Label], top: int = 10) -> list[Located]:
    """Each label's query in its own video, with alternatives, as recall and mAP want."""
    found: dict[int, Located] = {}
    for index, label in enumerate(labels if model.taught else ()):
        if model.taught and (number := model.taught.number_of(label.query)) is not None:
            own = model.taught.locate(features, label.video, label.duration or 0.0, [number], top)
            found |= {index: own[0]} if own else {}
    rest, known = [index for index in range(len(labels)) if index not in found], EncodedTexts()
    readers = readers_of(model, [labels[index].query for index in rest], known)
    for reader in set(readers):
        indices = [index for index, its in zip(rest, readers, strict=True) if its is reader]
        asked = [labels[index] for index in indices]
        queries = understand(reader, [label.query for label in asked], known)
        windows = (reader.windowing.cut(features, label.video, label.duration or 0.0) for label in asked)
        answers = locate_sentences(reader, features, list(map(Request, queries, windows)), top, alternatives=True)
        found |= {index: given_the_search([each])[0] for index, each in zip(indices, answers, strict=True)}
    return [found[index] for index in range(len(labels))]


def locate_sentences(
    model: Model, features: FeatureSource, requests: Sequence[Request], top: int, alternatives: bool = False
) -> list[Located]:
    """`locate`, for whole sentences."""

    def parts_of(query: Query) -> Sequence[Query]:
        return query.steps or query.unwanted or ([query.subject] if query.subject else [])

    wholes = locate(model, features, requests, top, alternatives)
    asked = [Request(part, windows) for query, windows in requests for part in parts_of(query)]
    every = MOST_OCCURRENCES * max((len(each.windows) for each in asked), default=0)
    parts = iter(locate_sentences(model, features, asked, every) if asked else ())
    found = []
    for (query, _), whole in zip(requests, wholes, strict=True):
        own = [next(parts) for _ in parts_of(query)]
        if query.unwanted:
            whole = _without(own, whole, query.is_only_absence, top)
        elif query.steps or (own and own[0].is_one_scene):  # across cuts, coming into view is no arrival
            table = _in_order(own, whole) if query.steps else _changes(own[0], query.clause.change == "arrives")
            # The sentence read whole is the answer only where its parts give none as good.
            unconfirmed = whole.table * [1, 1, UNCONFIRMED, 1]
            is_confirmed = table[:, SCORE].max(initial=0) >= unconfirmed[:, SCORE].max(initial=0)
            whole = _with_table(whole, table if is_confirmed else unconfirmed, top, keep_order=not is_confirmed)
        found.append(whole)
    return found


def _with_table(whole: Located, table: Floats, top: int, keep_order: bool = False) -> Located:
    table = table if keep_order else table[suppress(table[:, :SCORE], table[:, SCORE], top)]
    return replace(whole, table=table)


def _without(unwanted: Sequence[Located], whole: Located, is_only_absence: bool, top: int) -> Located:
    """The runs of rows that show what is wanted, if anything is, and lie in no occurrence of an unwanted thing."""
    row, wanted = whole.windows[0].seconds_per_row, whole.row_chances
    if is_only_absence:
        wanted = (whole.relevance > 0).astype(wanted.dtype)  # all that was read
    is_free = wanted > wanted.max() / 2
    for start, end, score, _ in np.concatenate([each.table for each in unwanted]):
        is_free[round(start / row) : round(end / row)] &= score < SEEN_FROM
    absent = 1 - np.max([each.row_chances for each in unwanted], axis=0)
    found = []
    for first, last in np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2):
        score = wanted[first:last].max() * np.median(absent[first:last])
        found.append([first * row, min(last * row, whole.windows[-1].end), score, score])
    return _with_table(replace(whole, relevance=wanted * absent * is_free), np.array(found).reshape(-1, 4), top)


def _changes(subject: Located, arrives: bool) -> Floats:
    """The start, or the end, of each occurrence, as sure as it is that the subject is gone on the other side."""
    row, found = subject.windows[0].seconds_per_row, []
    length = max(CHANGE_SECONDS, row)
    rows = max(2, round(length / row))
    for start, end, score, _ in subject.table:
        first, last = round(start / row), round(end / row)
        beyond = slice(max(0, first - rows), first) if arrives else slice(last, last + rows)
        if (was_read := subject.relevance[beyond] > 0).any() and first < last:
            drop = np.quantile(subject.levels[first:last], 0.75) - subject.levels[beyond][was_read].min()
            span = (start, min(start + length, end)) if arrives else (max(end - length, start), end)
            found.append([*span, score / (1 + np.exp(-6 * (drop / LEAST_DROP - 1).clip(-5, 5))), score])
    return np.array(found).reshape(-1, 4)


def _in_order(steps: Sequence[Located], whole: Located) -> Floats:
    """From each occurrence of the first step to the nearest following one of the next, and so on."""
    # Where the sentence read whole already holds a likely occurrence of each step, and none out of order, it stands.
    within = [step.table[nesting(step.table[:, :SCORE], whole.table[:1, :SCORE]) > 0.5] for step in steps]
    if all(len(own) and own[0, SCORE] >= step.table[0, SCORE] / 2 for own, step in zip(within, steps, strict=True)):
        spans = np.array([own[0, :SCORE] for own in within])
        if ((np.diff(spans.mean(axis=1)) > 0) | (iou(spans[:-1], spans[1:]) > 0.5)).all():
            return whole.table
    chains, lasts = steps[0].table, steps[0].table[:, :SCORE]
    for step in steps[1:]:
        past_the_middles = np.nextafter(lasts.mean(axis=1), np.inf)
        deadlines = lasts[:, END] + np.maximum(LONGEST_WAIT, lasts[:, END] - lasts[:, START])
        following = times_between(step.table[:, START], past_the_middles, deadlines)
        pairs = [(chain, each) for chain, own in enumerate(following) for each in sorted(own)]
        earlier, later = np.array(pairs, int).reshape(-1, 2).T
        ends = np.maximum(chains[earlier, END], step.table[later, END])
        scores = np.minimum(chains[earlier, SCORE:], step.table[later, SCORE:])
        chains, lasts = np.column_stack([chains[earlier, START], ends, scores]), step.table[later, :SCORE]
    return chains[np.argsort(np.diff(chains[:, :SCORE])[:, 0], kind="stable")]  # of equals, the tightest
