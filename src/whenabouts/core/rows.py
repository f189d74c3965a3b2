"""A row's time. Row i stands for [i, i + 1) steps from the player's zero."""

import numpy as np

from whenabouts.core.spans import Floats


def row_seconds(stated: float | None, rows: int, duration: float) -> float:
    """The step. Rows that state none span their video evenly."""
    return stated or duration / rows


def row_edges(stated: float | None, rows: int, duration: float) -> Floats:
    """`(rows + 1,)`: when each row begins, and when the last ends; none later than the video."""
    return np.minimum(np.arange(rows + 1) * row_seconds(stated, rows, duration), duration)
