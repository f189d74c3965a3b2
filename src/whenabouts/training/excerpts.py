"""From labels to lessons: which queries are classes, which steps of the videos teach them, and in what folds."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from whenabouts.core.rows import row_seconds
from whenabouts.core.spans import Span
from whenabouts.data.windows import Window
from whenabouts.inference.lessons import NO, UNKNOWN, YES, Lessons
from whenabouts.labels.label import Label, sentence_of
from whenabouts.library.recipe import FeatureSource
from whenabouts.networks.probe import REACH

FEWEST_EXAMPLES = 2
MOST_QUERIES = 200  # more different ones are sentences to learn a language from, unless they are called complete
MOST_STEPS = 40_000
FOLDS = 5
_STEPS_IN_AN_EVENT = 10
_BLOCK = 64  # steps that are taken or left together
_UNLABELLED_BLOCKS = 48


def class_names(labels: Sequence[Label], complete: bool) -> list[str]:
    """The queries with enough examples, each as it was first written."""
    spans: dict[str, set[tuple[str, Span]]] = defaultdict(set)
    for label in labels:
        spans[label.sentence].update((label.video, span) for span in label.spans)
    if len(spans) > MOST_QUERIES and not complete:
        return []
    written = {label.sentence: label.query for label in reversed(labels)}
    return [written[sentence] for sentence, own in spans.items() if len(own) >= FEWEST_EXAMPLES]


def rows_to_a_step(labels: Sequence[Label], features: FeatureSource) -> int:
    lengths = [span.length / _row(label, features) for label in labels for span in label.spans]
    return max(1, int(np.quantile(lengths, 0.25) / _STEPS_IN_AN_EVENT))


def lessons_of(
    labels: Sequence[Label], features: FeatureSource, names: Sequence[str], pooled: int, complete: bool, seed: int
) -> Lessons:
    """The steps round the spans, and a sample of the rest."""
    columns = {sentence_of(name): column for column, name in enumerate(names)}
    by_video: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        by_video[label.video].append(label)
    marks = {video: _marks(own, features, columns, pooled, complete) for video, own in by_video.items()}
    blocks: list[list[tuple[str, int]]] = [[], [], []]  # near a span, known to lack a class, unlabelled
    for video, own in marks.items():
        for first in range(0, len(own), _BLOCK):
            near = slice(max(0, first - REACH), first + _BLOCK + REACH)
            kind = 0 if (own[near] == YES).any() else 1 if (own[near] == NO).any() else 2
            blocks[kind].append((video, first))
    random = np.random.default_rng(seed)
    for each in blocks:
        random.shuffle(each)
    ordered = [*blocks[0], *blocks[1], *blocks[2][:_UNLABELLED_BLOCKS]]
    sizes = np.cumsum([min(_BLOCK, len(marks[video]) - first) for video, first in ordered])
    parts = []
    for video, first in sorted(ordered[: np.searchsorted(sizes, MOST_STEPS, "right")]):
        label, own = by_video[video][0], marks[video][first : first + _BLOCK]
        last, row = min((first + len(own)) * pooled, features.row_count(video)), _row(label, features)
        rows = Window(video, first * pooled, last, pooled, row, 0).read(features).half()
        identity = video_digest(features, video)
        constants = identity, _digest(label.group.encode()) if label.group else identity
        ids, places = (torch.full((len(own),), each) for each in constants), torch.arange(first, first + len(own))
        parts.append(Lessons(rows, own, *ids, places, torch.full((len(own),), row * pooled)))  # type: ignore[call-arg]
    return merged(parts)


def video_digest(features: FeatureSource, video: str) -> int:
    """Tells a video from others of the same name, and knows it again under another."""
    count = features.row_count(video)
    sample = (features.rows(video, first, first + 4) for first in (0, count // 2))
    return _digest(b"%d" % count + b"".join(np.asarray(rows, np.half).tobytes() for rows in sample))


def merged(parts: Sequence[Lessons]) -> Lessons:
    """In order. Where two hold the same step, the later one's marks count wherever it has any."""
    joined = Lessons(**{name: torch.cat([each.tensors()[name] for each in parts]) for name in parts[0].tensors()})
    joined = joined[torch.from_numpy(np.lexsort((joined.places.numpy(), joined.videos.numpy())))]
    is_repeated = (joined.videos.diff() == 0) & (joined.places.diff() == 0)
    for step in is_repeated.nonzero()[:, 0].tolist():
        joined.marks[step + 1] = joined.marks[step + 1].where(joined.marks[step + 1] != UNKNOWN, joined.marks[step])
    return joined[torch.cat([~is_repeated, torch.ones(1, dtype=torch.bool)])]


def runs_of(is_in: Tensor) -> np.ndarray:
    """`(runs, 2)`: the first step of each, and the one after its last."""
    return np.flatnonzero(np.diff(is_in.numpy(), prepend=False, append=False)).reshape(-1, 2)


def folds_of(lessons: Lessons, seed: int) -> Tensor:
    """A fold for each step. Recordings stay whole, but for cuts between the examples of a class that has too few."""
    units = lessons.groups.unique(return_inverse=True)[1]
    if len(units.unique()) < FOLDS - 1:
        units = units + (units.max() + 1) * (lessons.places // (2 * _BLOCK))
    is_yes = lessons.marks == YES
    for column in is_yes.sum(0).argsort(stable=True):
        runs = runs_of(is_yes[:, column]).tolist()
        for (earlier, gap), (later, _) in pairwise(runs if len(units[is_yes[:, column]].unique()) < 3 else ()):
            if units[earlier] == units[later]:
                units[(units == units[later]) & (torch.arange(len(units)) >= (gap + later) // 2)] = units.max() + 1
    units = units.unique(return_inverse=True)[1]
    holds = torch.zeros(int(units.max()) + 1, is_yes.shape[1]).index_add_(0, units, is_yes.float()).clamp(max=1)
    rarity = (holds / holds.sum(0).clamp(min=1)).numpy()
    filled, sizes, folds = np.zeros((FOLDS, is_yes.shape[1])), Counter[int](), torch.zeros(len(holds), dtype=torch.long)
    for unit in sorted(np.random.default_rng(seed).permutation(len(holds)), key=lambda unit: -rarity[unit].max()):
        fold = min(range(FOLDS), key=lambda fold: (filled[fold] @ rarity[unit], sizes[fold]))
        filled[fold] += rarity[unit]
        sizes[fold] += 1
        folds[unit] = fold
    return folds[units]


def _marks(
    labels: Sequence[Label], features: FeatureSource, columns: dict[str, int], pooled: int, complete: bool
) -> Tensor:
    row = _row(labels[0], features)
    rows = max(1, min(features.row_count(labels[0].video), math.ceil((labels[0].duration or 0) / row - 1e-6)))
    marks = torch.full((math.ceil(rows / pooled), len(columns)), NO if complete else UNKNOWN, dtype=torch.int8)

    def steps(span: Span) -> slice:
        first = min(round(span.start / row / pooled), len(marks) - 1)
        return slice(first, max(first + 1, round(span.end / row / pooled)))

    own = [(columns[label.sentence], label) for label in labels if label.sentence in columns]
    for column, label in sorted(own, key=lambda pair: pair[1].is_answered):
        if label.absent or complete or not label.is_answered:
            marks[:, column] = NO if label.is_answered else UNKNOWN
    for mark, kind in (NO, "wrong"), (YES, "spans"):
        for column, label in own:
            for span in getattr(label, kind):
                marks[steps(span), column] = mark
    return marks


def _row(label: Label, features: FeatureSource) -> float:
    return row_seconds(features.recipe.seconds_per_row, features.row_count(label.video), label.duration or 0)


def _digest(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:7])
