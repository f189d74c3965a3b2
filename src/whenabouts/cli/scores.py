"""Tables of scores: a few models side by side, and one model's classes."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from whenabouts.core.console import printable

if TYPE_CHECKING:
    from whenabouts.metrics.detection import ClassScores

METRICS = "R1@0.5", "R1@0.7", "mIoU", "mAP"


def print_scores(title: str, scores: Mapping[str, Mapping[str, float]]) -> None:
    print(f"{title:<28}", *(f"{metric:>7}" for metric in METRICS))
    for name, each in scores.items():
        print(f"  {name:<26}", *(f"{each[metric]:7.1f}" for metric in METRICS))


def print_classes(title: str, scores: Mapping[str, "ClassScores"]) -> None:
    """A row for each class, and one for their mean. The names come last, where a long one pushes nothing aside."""
    from whenabouts.metrics.detection import mean_scores

    if not scores:
        return
    rows = [(each.events, each.metrics(), printable(name)) for name, each in scores.items()]
    widths = {metric: max(len(metric), 5) for metric in rows[0][1]}
    if len(rows) > 1:
        rows.append((sum(each.events for each in scores.values()), mean_scores(scores), "(mean of the classes)"))
    print(title)
    print("events", *(metric.rjust(width) for metric, width in widths.items()), "class", sep="  ")
    for events, figures, name in rows:
        cells = (_cell(figures.get(metric, math.nan)).rjust(width) for metric, width in widths.items())
        print(f"{events:6,}", *cells, name, sep="  ")


def _cell(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.1f}"
