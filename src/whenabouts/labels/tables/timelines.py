"""Times on an editor's timeline or a camera's timecode, as times from the start of the video."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.labels.cells import clock_seconds
from whenabouts.labels.label import Label
from whenabouts.labels.options import TIMECODE, Reading
from whenabouts.labels.problems import Row, RowError, shown
from whenabouts.labels.tables.footage import Footage
from whenabouts.labels.tables.timecodes import timecode_seconds
from whenabouts.labels.tables.times import Times

_ZERO = "00:00:00:00"
_USUAL_HOURS = 1, 10  # at which Resolve's and broadcasters' timelines begin
_SOON_AFTER_THE_HOUR = 600
_HALF_A_FRAME = 0.01


def from_video_starts(rows: list[Row], times: Times, reading: Reading, footage: Footage) -> tuple[list[Row], str]:
    """The rows with each video's first timecode taken off, and the words that say which that was."""
    starts: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        if isinstance(row, Label) and (spans := row.spans or row.wrong):
            starts[row.video].append(spans[0].start)
    if reading.start_timecode is None:
        earliest = min((min(own) for own in starts.values()), default=0.0)
        durations, stated = footage.durations(list(starts)), footage.timecodes(list(starts))
        columns = {row.video: row.duration for row in rows if isinstance(row, Label)}
        origins = {}
        for video, own in starts.items():
            timecode, rate = stated.get(video, (None, 0.0))
            _mind_rate(video, rate, times, reading)
            origins[video] = _origin(video, own, earliest, durations.get(video) or columns[video], timecode, times)
    else:
        origins = dict.fromkeys(starts, reading.start_timecode)
    seconds = {video: _seconds(origin, times) for video, origin in origins.items()}

    def from_start(label: Label) -> Label:
        return label.with_times(lambda time: round(time - seconds[label.video], 6))

    moved = [from_start(row) if isinstance(row, Label) else row for row in rows]
    distinct = set(origins.values())
    return moved, f"counted from {distinct.pop() if len(distinct) == 1 else 'the start timecode of each video'}"


def _mind_rate(video: str, rate: float, times: Times, reading: Reading) -> None:
    if reading.fps is None and times.fps is not None and (round(times.fps), round(rate)) == (30, 60):
        raise WhenaboutsError(
            f"{shown(video)} has {rate:.4g} frames a second, but the timecodes could count 29.97; add {setting('fps')}"
        )


def _seconds(origin: str, times: Times) -> float:
    if timecode := TIMECODE.fullmatch(origin):
        if times.fps is None and not int(timecode[4]):
            return clock_seconds(":".join(timecode.groups()[:3])) or 0.0
        # The start is counted as the table's own timecodes are, with or without dropped numbers.
        separator = ";" if ";" in (times.timecode or origin) else ":"
        origin = separator.join(timecode.groups())
    return timecode_seconds(origin, times.fps) or 0.0


def _origin(
    video: str, starts: Sequence[float], earliest: float, duration: float | None, stated: str | None, times: Times
) -> str:
    """The timecode of a video's first frame. `earliest` is the first start of the whole table."""

    def inside(origin: str) -> int:
        first = _seconds(origin, times) - _HALF_A_FRAME
        return sum(first <= start < first + (duration or 24 * 3600) for start in starts)

    with suppress(RowError):  # the video's own timecode may count at another rate
        if stated and _seconds(stated, times) and 2 * inside(stated) > len(starts):
            return stated
    hours = [f"{hour:02}:00:00:00" for hour in range(24)]
    first = min(starts) if duration else earliest
    hour = max((at for at, it in enumerate(hours) if _seconds(it, times) <= first + _HALF_A_FRAME), default=0)
    possible = [0, *(usual for usual in _USUAL_HOURS if usual <= hour)]
    if first - _seconds(hours[hour], times) < (duration or _SOON_AFTER_THE_HOUR):
        possible.append(hour)
    if duration:
        counts = {hours[at]: inside(hours[at]) for at in possible}
        fitting = [origin for origin, count in counts.items() if count == max(counts.values()) > 0]
    else:
        fitting = [hours[hour]] * (hour in possible)
    if len(fitting) == 1 or not hour:
        return fitting[0] if fitting else _ZERO
    doubt = f"could count from {fitting[0]} or {fitting[1]}" if fitting else "do not show where the video begins"
    raise WhenaboutsError(
        f"the timecodes of {shown(video)} {doubt}; give its first frame's, as in {setting('start_timecode', hours[1])}"
    )
