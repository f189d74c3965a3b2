"""How to read labels and where their videos are: the options that several verbs share."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, TypedDict, Unpack, get_args

from whenabouts.errors import WhenaboutsError
from whenabouts.storage import StrPath

TimeUnit = Literal["seconds", "milliseconds", "frames", "mm:ss"]
LabelFormat = Literal["jsonl", "csv", "vtt", "activitynet", "label-studio"]
NoiseKind = Literal["moved", "random", "lag", "swapped", "removed"]
FRAME_RATES = 0.01, 10_000


@dataclass(frozen=True)
class Reading:
    """What a label file does not say about itself."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """A table's own headers by role, as in `{"query": "What happens"}`."""
    time_unit: TimeUnit | None = None
    """The unit of starts and ends. `mm:ss` undoes a spreadsheet's turning of `1:02` into `01:02:00`."""
    fps: float | None = None
    """Frames a second, for times in frames."""
    durations: StrPath | None = None
    """Where to find durations that the labels lack: a table of them, a folder of videos, or features."""
    tiers: Sequence[str] = ()
    """The ELAN tiers to read; all of them by default."""

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *get_args(TimeUnit)):
            raise WhenaboutsError(f"--time-unit is {self.time_unit!r}; use one of {', '.join(get_args(TimeUnit))}")
        if self.fps is not None and not FRAME_RATES[0] <= self.fps <= FRAME_RATES[1]:
            raise WhenaboutsError(f"--fps is {self.fps}; it must be from {FRAME_RATES[0]} to {FRAME_RATES[1]}")
        if self.time_unit == "frames" and self.fps is None:
            raise WhenaboutsError("times in frames need their rate: add --fps")


class ReadingOptions(TypedDict, total=False):
    columns: Mapping[str, str]
    time_unit: TimeUnit | None
    fps: float | None
    durations: StrPath | None
    tiers: Sequence[str]


class SourceOptions(ReadingOptions, total=False):
    videos: StrPath | None
    features: StrPath | Sequence[StrPath]
    library: StrPath | None
    encoder: str | None
    skip_missing: bool


@dataclass(frozen=True)
class Source:
    """Where the labels' videos are: a folder of video files, or feature files."""

    videos: StrPath | None = None
    features: StrPath | Sequence[StrPath] = ()
    library: StrPath | None = None
    encoder: str | None = None
    skip_missing: bool = False
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of(cls, **options: Unpack[SourceOptions]) -> Self:
        """Build from the flat keywords that the verbs take."""
        given: dict[str, Any] = dict(options)
        reading = {option.name: given.pop(option.name) for option in fields(Reading) if option.name in given}
        return cls(**given, reading=Reading(**reading))

    @property
    def feature_paths(self) -> list[StrPath]:
        return [self.features] if isinstance(self.features, str | os.PathLike) else list(self.features or ())
