"""Whether a column headed `duration` or `length` is about the video, or about each span."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from whenabouts.core.spans import Span

_ROUNDING_SECONDS = 0.11


class Timed(NamedTuple):
    video: str
    span: Span
    duration: float


def are_lengths(rows: Sequence[Timed], per_second: float) -> bool:
    """`per_second` is the unit of the starts and ends, in which a length is likely to be too."""
    by_video = defaultdict(list)
    for row in rows:
        by_video[row.video].append(row.duration)
    varying = [max(own) - min(own) > 1 for own in by_video.values() if len(own) > 1]
    return 2 * sum(varying) > len(varying) or any(_fit(rows, rate) for rate in {1, 1000, per_second})


def _fit(rows: Sequence[Timed], rate: float) -> bool:
    # Most rows decide, since a length is left as it was when someone corrects a time.
    if rate != 1 and len({row.duration for row in rows}) == 1:
        return False
    slack = (1 if all(row.duration.is_integer() for row in rows) else _ROUNDING_SECONDS) if rate == 1 else 1.5 / rate
    fitting = [row for row in rows if abs(row.span.length - row.duration / rate) < slack]
    # A span over the whole video fits both readings.
    return 2 * len(fitting) > len(rows) and any(it.span.end > it.duration / rate + _ROUNDING_SECONDS for it in fitting)
