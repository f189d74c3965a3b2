"""The examples that a model was taught its classes from, which it keeps so that teaching can carry on."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from torch import Tensor

YES, UNKNOWN, NO = 1, 0, -1


@dataclass(frozen=True, eq=False)
class Lessons:
    """Steps of the labelled videos, in order of video and time."""

    rows: Tensor  # (steps, width)
    marks: Tensor  # (steps, classes), each YES, NO or UNKNOWN
    videos: Tensor  # (steps,), a digest of each one's video
    groups: Tensor  # (steps,), likewise of its recording
    places: Tensor  # (steps,), its number in that video
    seconds: Tensor  # (steps,), its length

    def __getitem__(self, chosen: Tensor) -> "Lessons":
        return Lessons(**{name: values[chosen] for name, values in self.tensors().items()})

    def tensors(self) -> Mapping[str, Tensor]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def excerpts(self) -> list[slice]:
        """The unbroken stretches."""
        breaks = ((self.videos.diff() != 0) | (self.places.diff() != 1)).nonzero()[:, 0] + 1
        edges = [0, *breaks.tolist(), len(self.places)]
        return list(map(slice, edges[:-1], edges[1:]))
