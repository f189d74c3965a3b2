"""When a recording began, from its metadata or its name. A time without a zone is taken to be in this computer's."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import PurePath
from typing import Literal, NamedTuple

_APPLE, _STAMP, _ANDROID = "com.apple.quicktime.creationdate", "creation_time", "com.android.version"
TAGS = _APPLE, _STAMP, _ANDROID, "com.android.capture.fps", "date", "handler_name", "timecode"
"""Those that `recorded` reads."""

_DATE = r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_./]?(?P<month>[01]\d)[-_./]?(?P<day>[0-3]\d)"
_CLOCK = (
    r"(?P<hour>\d(?=[-.:h])|[0-2]\d)(?P<mark>[-_.:h])?(?P<minute>[0-5]\d)"
    r"(?:(?(mark)[-_.:m])(?P<second>[0-5]\d)(?:\d{3}|\.\d{3,6})?s?|(?(mark)|(?!)))"  # a bare 0001 is a counter
    r"(?!\d)(?:\s?(?P<half>[AP]M)(?![a-z]))?(?P<zone>[ _]?(?:Z|UTC|GMT)(?![a-z])|\+[01]\d:?[0-5]\d(?!\d))?"
)
_IN_NAME = re.compile(rf"(?P<utc>PXL_|GMT)?{_DATE}(?:[-_T. ]{{0,3}}| at ){_CLOCK}", re.IGNORECASE)
_IN_FOLDERS = (
    re.compile(rf"{_DATE}/(?P<hour>[0-2]\d)/(?P<minute>[0-5]\d)$"),  # 20270103/21/05.mp4
    re.compile(rf"{_DATE}(?P<utc>/)(?P<hour>[0-2]\d)/[^/]+/(?P<minute>[0-5]\d)\.(?P<second>[0-5]\d)$"),  # Frigate
    re.compile(rf"{_DATE}/(?:[^/]+/){{0,3}}(?=\d\d[-.:]\d\d[-.:]\d\d|\d{{6}}$){_CLOCK}[^/]*$"),  # Dahua, and others
)
_SINCE_1970 = re.compile(r"(?<![^\W_])(1[4-9]\d{8})(?:\d{3})?(?![^\W_])")
_OWN_CLIP = re.compile(r"_(\d\d)-(\d\d)-(\d\d\.\d)_\d\d-\d\d-\d\d\.\d(?:_\d+)?$")
_SAME_TIME, _ZONE_STEP, _WIDEST_ZONE = 5, 15 * 60, 14 * 3600
_MINUTES_A_DAY, _MINUTES_OF_DRIFT = 24 * 60, 3  # at 29.97 frames a second, a timecode loses 86 s a day


class Recorded(NamedTuple):
    timestamp: float
    """Of the first frame, in seconds since 1970."""
    source: Literal["metadata", "name"]

    def at(self, seconds: float) -> datetime:
        """The time of day so far into the recording, in this computer's zone."""
        return datetime.fromtimestamp(self.timestamp + seconds, UTC).astimezone()


def recorded(name: str, tags: Mapping[str, str], duration: float) -> Recorded | None:
    """`name` is the file's path, or a video's id. The file's own dates are not used, since copying changes them."""
    if stated := _time_in(tags.get(_APPLE, "")):
        return Recorded(stated.timestamp(), "metadata")
    path, stamp = PurePath(name), _stamp(tags)
    # A recorder names a file for its first frame, whereas the stamp is often that of an export or an edit.
    if named := _named(path):
        if stamp and (elsewhere := _in_another_zone(named, stamp, duration)):
            return Recorded(elsewhere.timestamp(), "metadata")
        return Recorded(named.timestamp() + _clip_start(path), "name")
    if stamp:
        marks_the_end = any(key.startswith("com.android.") for key in tags)
        return Recorded(stamp.timestamp() - duration * marks_the_end, "metadata")
    if (number := _SINCE_1970.search(path.stem)) and _is_plausible(datetime.fromtimestamp(int(number[1]), UTC)):
        return Recorded(int(number[1]) + _clip_start(path), "name")
    return None


def _is_plausible(time: datetime) -> bool:
    """A clock that was never set starts in 1904 (which can overflow to 2036), 1970, 1980 or as 2000 begins."""
    return 1990 <= time.year <= datetime.now().year + 2 and (time.year, time.month, time.day) != (2000, 1, 1)


def _time_in(text: str) -> datetime | None:
    with suppress(ValueError):
        if ":" in text and _is_plausible(time := datetime.fromisoformat(text.strip())):
            return time
    return None


def _stamp(tags: Mapping[str, str]) -> datetime | None:
    date, clock = tags.get("date", ""), tags.get(_STAMP, "")
    stamp = _time_in(clock) or _time_in(date) or _time_in(f"{date} {clock}")  # the last is a field recorder's WAV
    if stamp and "gopro" in tags.get("handler_name", "").lower():
        # Some models write their local clock as if it were UTC. The timecode is always the local clock.
        timecode = re.match(r"(\d\d):(\d\d)", tags.get("timecode", ""))
        minutes = 60 * (stamp.hour - int(timecode[1])) + stamp.minute - int(timecode[2]) if timecode else 0
        if min(minutes % _MINUTES_A_DAY, -minutes % _MINUTES_A_DAY) <= _MINUTES_OF_DRIFT:
            return stamp.replace(tzinfo=None)
    return stamp


def _named(path: PurePath) -> datetime | None:
    whole = path.with_name(path.stem).as_posix() if path.stem else ""
    stem = _OWN_CLIP.sub("", path.stem)
    for found in filter(None, (*_IN_NAME.finditer(stem), *(pattern.search(whole) for pattern in _IN_FOLDERS))):
        parts = found.groupdict()
        year, month, day, hour, minute, second = (
            int(parts.get(part) or 0) for part in ("year", "month", "day", "hour", "minute", "second")
        )
        if half := parts.get("half"):
            hour = hour % 12 + 12 * (half.upper() == "PM")
        zone = parts.get("zone") or ""
        offset = zone if zone.startswith("+") else "Z" if zone or parts.get("utc") else ""
        if time := _time_in(f"{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{offset}"):
            return time
    return None


def _in_another_zone(named: datetime, stamp: datetime, duration: float) -> datetime | None:
    """Where a UTC stamp of the start or the end differs from the name by a zone's offset, that is the zone."""
    if named.tzinfo or not stamp.tzinfo:
        return None
    gaps = ((named.replace(tzinfo=UTC) - stamp).total_seconds() + length for length in (0, duration))
    offsets = {
        offset
        for gap in gaps
        if abs(gap - (offset := round(gap / _ZONE_STEP) * _ZONE_STEP)) <= _SAME_TIME and abs(offset) <= _WIDEST_ZONE
    }
    # No offset at all is how many cameras look anywhere, since they write their local clock as if it were UTC.
    if len(offsets) != 1 or offsets == {0}:
        return None
    there = named.replace(tzinfo=timezone(timedelta(seconds=offsets.pop())))
    return None if there == named.astimezone() else there


def _clip_start(path: PurePath) -> float:
    """A clip that `find` saved keeps the name of its source, and adds how far into that it begins."""
    clip = _OWN_CLIP.search(path.stem)
    return 3600 * int(clip[1]) + 60 * int(clip[2]) + float(clip[3]) if clip else 0.0
