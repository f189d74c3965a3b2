"""How to read labels: the options that several verbs share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict, get_args

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath

TimeUnit = Literal["seconds", "milliseconds", "frames", "mm:ss", "days"]
LabelFormat = Literal["jsonl", "csv", "vtt", "activitynet", "label-studio"]
NoiseKind = Literal[
    "moved", "random", "lag", "swapped", "removed", "rounded-5", "rounded-10", "exchanged", "habits", "drift"
]
FRAME_RATES = 0.01, 10_000
TIMECODE = re.compile(r"(\d{1,2})[:;]([0-5]\d)[:;]([0-5]\d)[:;](\d{2,3})")


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise WhenaboutsError(
            f"{setting('encoding')} is {encoding!r}; name a text encoding, such as windows-1252, shift_jis or utf-16-le"
        ) from error


def units_per_second(unit: str | None, fps: float | None) -> float:
    if unit != "frames":
        return {"milliseconds": 1000, "days": 1 / 86_400}.get(unit or "", 1)
    if fps is None:
        raise WhenaboutsError(f"the labels' times count frames, which need their rate: add {setting('fps')}")
    return fps


@dataclass(frozen=True)
class Reading:
    """What a label file does not say about itself. Verbs take these as keywords, and `read` as one object.

    Args:
        columns: A table's own headers by role, as in `{"query": "What happens"}`.
        time_unit: The unit of starts and ends. `mm:ss` undoes a spreadsheet's turning of `1:02` into `01:02:00`.
        fps: Frames a second, for times in frames.
        durations: Where to find the videos' durations: a table of them, a folder of videos, or features.
        tiers: The ELAN tiers to read; all of them by default.
        encoding: The encoding of text files that have no byte-order mark; UTF-8 by default.
        start_timecode: The timecode of each video's first frame in a table, as in `01:00:00:00`, where the evidence
            does not tell.
        videos: The videos or features that the labels are about to be joined with, as evidence of what the file means.

    Raises:
        WhenaboutsError: A value is unknown or out of range, or times in frames are given no `fps`.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    time_unit: TimeUnit | None = None
    fps: float | None = None
    durations: StrPath | None = None
    tiers: Sequence[str] = ()
    encoding: str | None = None
    start_timecode: str | None = None
    videos: StrPath | None = None

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if self.start_timecode is not None and not TIMECODE.fullmatch(self.start_timecode):
            raise WhenaboutsError(f"{setting('start_timecode')} is {self.start_timecode!r}; write it as 01:00:00:00")
        if self.time_unit not in (None, *get_args(TimeUnit)):
            raise WhenaboutsError(
                f"{setting('time_unit')} is {self.time_unit!r}; use one of {', '.join(get_args(TimeUnit))}"
            )
        if self.fps is not None and not FRAME_RATES[0] <= self.fps <= FRAME_RATES[1]:
            raise WhenaboutsError(
                f"{setting('fps')} is {self.fps}; it must be from {FRAME_RATES[0]} to {FRAME_RATES[1]}"
            )
        if self.time_unit == "frames" and self.fps is None:
            raise WhenaboutsError(f"times in frames need their rate: add {setting('fps')}")


class ReadingOptions(TypedDict, total=False):
    """The fields of `Reading`, as keywords."""

    columns: Mapping[str, str]
    time_unit: TimeUnit | None
    fps: float | None
    durations: StrPath | None
    tiers: Sequence[str]
    encoding: str | None
    start_timecode: str | None
