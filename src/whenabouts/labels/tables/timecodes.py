"""SMPTE timecodes: `01:00:01:12`, and the drop-frame `01;00;01;12`."""

import re

from whenabouts.core.errors import setting
from whenabouts.labels.options import TIMECODE
from whenabouts.labels.problems import RowError, shown

DROP_FRAME_RATE = 30_000 / 1001
_ROUNDED = 0.005  # 23.98 and 29.97 are short for rates that end in /1001


def _rates(drops: bool, fps: float) -> tuple[float, int, int]:
    """The true rate, the frames that a timecode counts to its second, and the numbers that a minute skips."""
    counted = max(round(fps), 1)
    if drops and counted % 30:
        raise RowError(f"drop-frame timecodes run at 29.97 or 59.94 frames a second, but {setting('fps')} is {fps:g}")
    slowed = counted * 1000 / 1001
    return slowed if drops or abs(fps - slowed) < _ROUNDED < counted - fps else fps, counted, counted // 15 * drops


def timecode_seconds(text: str, fps: float | None) -> float | None:
    """The seconds since 00:00:00:00; None for text that is no timecode."""
    if not (timecode := TIMECODE.fullmatch(text)):
        return None
    if fps is None:
        raise RowError(f"{shown(text)} counts frames, which need their rate: add {setting('fps')}")
    hours, minutes, seconds, frames = map(int, timecode.groups())
    rate, counted, skipped = _rates(";" in text, fps)
    if frames >= counted:
        raise RowError(f"{shown(text)} names frame {frames}, so its rate is above {fps:g}; correct {setting('fps')}")
    minutes += 60 * hours
    # Drop-frame skips the first numbers of every minute but each tenth, to keep up with the clock.
    return ((60 * minutes + seconds) * counted + frames - skipped * (minutes - minutes // 10)) / rate


def timecode_text(seconds: float, fps: float, like: str) -> str:
    """The timecode of the nearest frame, with the separators and widths of the timecode `like`."""
    rate, counted, skipped = _rates(";" in like, fps)
    frames = round(seconds * rate)
    tens, within = divmod(frames, 600 * counted - 9 * skipped)
    frames += skipped * (9 * tens + max(within - skipped, 0) // (60 * counted - skipped))
    parts = iter([frames // counted // 3600, frames // counted // 60 % 60, frames // counted % 60, frames % counted])
    return re.sub(r"\d+", lambda digits: f"{next(parts):0{len(digits[0])}}", like)
