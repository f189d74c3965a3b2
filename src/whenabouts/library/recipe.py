"""What the rest of the program sees of encoded videos, wherever they are kept."""

from dataclasses import dataclass
from typing import Protocol

from whenabouts import encoders
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Floats


class WrongWidth(WhenaboutsError):
    """Features and the encoder named for them do not fit."""


@dataclass(frozen=True)
class Recipe:
    """How rows were made. Rows of different recipes never mix."""

    width: int
    encoder: str | None = None
    """A model whose text side shares the rows' space; None for foreign features."""
    seconds_per_row: float | None = None
    """Row i stands for [i, i + 1) times this. None where the rows span each video's duration evenly."""

    def check_width(self) -> None:
        """Refuse rows that cannot lie in the space of the encoder that they name."""
        if self.encoder and (width := encoders.text_encoder(self.encoder).width) != self.width:
            raise WrongWidth(
                f"the features are {self.width} wide but {self.encoder}, named as their encoder, is {width} wide; "
                f"check {setting('encoder')}, or the file's `encoder` attribute"
            )


SOUND_ONLY = Recipe(0, None, 1.0)
"""That of a file which is searched by its words alone."""


class FeatureSource(Protocol):
    @property
    def recipe(self) -> Recipe: ...

    def row_count(self, video: str) -> int: ...

    def rows(self, video: str, first: int = 0, last: int | None = None) -> Floats:
        """Rows `first` up to `last` of a video, `(rows, width)`, in any float type. Read only when asked for."""
