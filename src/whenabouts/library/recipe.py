"""What the rest of the program sees of encoded videos, wherever they are kept."""

from dataclasses import dataclass
from typing import Protocol

from whenabouts.core.spans import Floats


@dataclass(frozen=True)
class Recipe:
    """How rows were made. Rows of different recipes never mix."""

    width: int
    encoder: str | None = None
    """A model whose text side shares the rows' space; None for foreign features."""
    seconds_per_row: float | None = None
    """Row i stands for [i, i + 1) times this. None where the rows span each video's duration evenly."""


class FeatureSource(Protocol):
    @property
    def recipe(self) -> Recipe: ...

    def row_count(self, video: str) -> int: ...

    def rows(self, video: str, first: int = 0, last: int | None = None) -> Floats:
        """Rows `first` up to `last` of a video, `(rows, width)`, in any float type. Read only when asked for."""
