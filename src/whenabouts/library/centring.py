"""Moving a keyframe's vector to the middle of its row.

Cameras put a keyframe at the start of each second. Taken as it is for that second, it would make every moment half a
second late, so the row leans towards the vector on the other side of its middle.
"""

import numpy as np

from whenabouts.core.spans import Floats
from whenabouts.video.reader import TICK

_MOST_LEAN = 0.5
# Vectors less alike than this lie either side of a cut, where a row must still show what was on screen in its own time.
_CUT_COSINE, _MOST_LEAN_AT_A_CUT = 0.8, 0.4


class Centring:
    """Takes rows in order, each with the time of its frame, and gives them back as soon as they are final."""

    def __init__(self, first_row: int, seconds_per_row: float) -> None:
        self._row, self._step = first_row, seconds_per_row
        self._last: tuple[Floats, float] | None = None
        self._is_held = False

    def add(self, vector: Floats, seconds: float) -> list[Floats]:
        middle, this = (self._row + 0.5) * self._step, (vector, seconds)
        final = [_leaning(self._last, this, middle - self._step)] if self._last and self._is_held else []
        self._is_held = seconds < middle - TICK
        if not self._is_held:
            final.append(_leaning(this, self._last, middle) if self._last and seconds > middle + TICK else vector)
        self._row, self._last = self._row + 1, this
        return final

    def rest(self) -> list[Floats]:
        return [self._last[0]] if self._last and self._is_held else []


def _leaning(own: tuple[Floats, float], other: tuple[Floats, float], middle: float) -> Floats:
    most = _MOST_LEAN if own[0] @ other[0] >= _CUT_COSINE else _MOST_LEAN_AT_A_CUT
    share = min((middle - own[1]) / (other[1] - own[1]), most)
    mixed = (1 - share) * own[0] + share * other[0]
    return mixed / np.linalg.norm(mixed)
