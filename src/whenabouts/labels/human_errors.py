"""Label noise as people make it, which training's model of errors was not built for."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import median

from whenabouts.core.spans import Span
from whenabouts.labels.label import Label

LABELLER = "labeller"
# How a habit moves a span's start and end: late, early, generous at both ends, and slow to stop.
_HABITS = (1, 1), (-1, -1), (-1, 1), (0, 2)
_HABIT_SIZES = 0.4, 0.9  # of the median span's length
SHORTEST = 0.1  # of its old length: clipping never leaves a span that the checks would throw out


def on_a_grid(span: Span, duration: float, step: float) -> Span:
    """Each end at the nearest multiple of `step`. A span that would vanish takes the step that holds its middle."""
    start, end = (min(step * math.floor(time / step + 0.5), duration) for time in span)
    if start == end:
        start = step * math.floor(sum(span) / 2 / step)
        end = min(start + step, duration)
    return Span(start, end)


def exchanged(labels: Sequence[Label], order: Sequence[int], count: int) -> list[Label]:
    """Pairs of labels of one video trade sentences, taken in `order`, until `count` have or no pair is left."""
    noisy, waiting = list(labels), defaultdict[str, list[int]](list)
    for index in order:
        label, others = labels[index], waiting[labels[index].video]
        partner = next((other for other in others if labels[other].sentence != label.sentence), None)
        if partner is None:
            others.append(index)
        elif (count := count - 2) >= 0:
            others.remove(partner)
            noisy[index] = replace(label, query=labels[partner].query, wrong=())
            noisy[partner] = replace(labels[partner], query=label.query, wrong=())
    return noisy


def with_habits(labels: Sequence[Label], chosen: Sequence[int], random: Random) -> list[Label]:
    """The `chosen` labels are dealt to labellers who each err by the same seconds always; the rest to careful ones."""
    usual = median([span.length for label in labels for span in label.spans] or [0])
    sizes = [usual * random.uniform(*_HABIT_SIZES) for _ in _HABITS]
    names = [f"labeller {number}" for number in range(1, 2 * len(_HABITS) + 1)]
    random.shuffle(names)
    noisy = [replace(label, extra={LABELLER: random.choice(names[len(_HABITS) :])}) for label in labels]
    for turn, index in enumerate(chosen):
        label, who = labels[index], turn % len(_HABITS)
        spans = tuple(_by_habit(span, label.duration or math.inf, _HABITS[who], sizes[who]) for span in label.spans)
        noisy[index] = replace(label, spans=spans, extra={LABELLER: names[who]})
    return noisy


def _by_habit(span: Span, duration: float, habit: tuple[int, int], seconds: float) -> Span:
    start, end = (round(time + seconds * way, 2) for time, way in zip(span, habit, strict=True))
    least = SHORTEST * span.length
    return Span(min(max(start, 0.0), duration - least), min(max(end, least), duration))
