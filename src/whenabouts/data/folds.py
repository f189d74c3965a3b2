"""Splits that keep a group, else a video, on one side. With few videos they are blocks of time."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from whenabouts.labels.label import Label

Folds = Sequence[Sequence[int]]  # for each label, the fold of each span; a label without spans has one all the same


def assign_folds(labels: Sequence[Label], count: int, seed: int) -> Folds:
    """Fewer than `count` folds are used where the labels allow no more."""
    group_of = {label.video: label.group for label in labels if label.group}
    by_time = len({group_of.get(label.video, label.video) for label in labels if label.spans}) < min(count, 3)
    units: dict[object, list[tuple[int, int]]] = defaultdict(list)
    for index, label in enumerate(labels):
        for place, span in enumerate(label.spans or [(0.0, 0.0)]):
            block = int(count * sum(span) / (label.duration or 1))
            units[(label.video, block) if by_time else group_of.get(label.video, label.video)].append((index, place))

    def has_spans(unit: list[tuple[int, int]]) -> bool:
        return any(labels[index].spans for index, _ in unit)

    dealt = list(units.values())
    Random(seed).shuffle(dealt)
    folds, sizes = [[0] * max(1, len(label.spans)) for label in labels], [0] * min(count, sum(map(has_spans, dealt)))
    for unit in sorted(dealt, key=has_spans, reverse=True):
        smallest = sizes.index(min(sizes))
        sizes[smallest] += len({index for index, _ in unit})
        for index, place in unit:
            folds[index][place] = smallest
    return folds
