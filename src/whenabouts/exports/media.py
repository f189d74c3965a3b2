"""A file as a video editor counts it: in whole frames at its own rate, from its start timecode."""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.problems import RowError
from whenabouts.labels.tables.timecodes import timecode_seconds
from whenabouts.video.listening import sound_seconds
from whenabouts.video.reader import read_video
from whenabouts.video.tags import tags_of

_STANDARD_RATES = [Fraction(1000 * rate, 1001) for rate in (24, 30, 48, 60, 120)]
_NEAR = 0.005  # a phone's rate wanders this far from the one that an editor gives it
_SLACK = 0.02  # of a frame, since Matroska and a moment's text round times to milliseconds


@dataclass(frozen=True)
class Media:
    path: Path
    rate: Fraction
    frames: int
    size: tuple[int, int] | None
    """None for a file of sound."""
    has_sound: bool
    first_frame: int = 0
    """The start timecode, as a count of frames."""
    drops_frames: bool = False
    lead: float = 0.0
    """Seconds from the player's zero to the first frame."""

    def frames_of(self, start: float, end: float) -> range:
        """Those on screen during a span, numbered as the timecode counts."""
        first = min(max(math.floor((start - self.lead) * self.rate + _SLACK), 0), self.frames - 1)
        last = min(max(math.ceil((end - self.lead) * self.rate - _SLACK), first + 1), self.frames)
        return range(self.first_frame + first, self.first_frame + last)


def sound_media(path: Path, rate: Fraction) -> Media:
    """Sound has no frames, so it takes the timeline's `rate`."""
    return Media(path, rate, math.ceil(sound_seconds(path) * rate), None, has_sound=True)


def video_media(path: Path, at_least_seconds: float) -> Media:
    """`at_least_seconds` serves where the file states no length."""
    with read_video(path) as reader:
        container, stream = reader.container, reader.stream
        rate = _standard(1 / reader.frame_seconds)
        began = (stream.start_time or 0) * (stream.time_base or 0) if reader.packets_have_times else 0
        lead = max(0.0, float(began) - reader.zero)
        seconds = reader.promised_duration or max((container.duration or 0) / av.time_base, at_least_seconds)
        timecode = tags_of(container).get("timecode", "").replace(".", ";")
        try:
            first_frame = round((timecode_seconds(timecode, float(rate)) or 0) * rate)
        except RowError as error:
            raise WhenaboutsError(
                f"{path}: its timecode, {timecode}, does not fit its rate, {float(rate):g}"
            ) from error
        size = stream.codec_context.width, stream.codec_context.height
        frames = max(1, round((seconds - lead) * rate))
        return Media(path, rate, frames, size, bool(container.streams.audio), first_frame, ";" in timecode, lead)


def _standard(rate: float) -> Fraction:
    nearest = min([*_STANDARD_RATES, Fraction(round(rate))], key=lambda each: abs(each - rate))
    return nearest if abs(nearest - rate) <= _NEAR * rate else Fraction(rate).limit_denominator(1001)
