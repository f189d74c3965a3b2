"""Moments saved as clips in a folder."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePath

from whenabouts import video
from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.spans import clock_text

_LONGEST_STEM = 50  # characters of up to four bytes, within the usual limit of 255 bytes a name


def clip_name(moment: Moment) -> str:
    """`holiday_00-01-02.5_00-01-09.0.mp4`: harmless in any shell and file system, and sorted by time."""
    stem = re.sub(r"[^\w-]+", "-", PurePath(moment.video).stem)[:_LONGEST_STEM].strip("-") or "clip"
    start, end = (clock_text(seconds, with_hours=True).replace(":", "-") for seconds in (moment.start, moment.end))
    return f"{stem}_{start}_{end}.mp4"


def save_clips(moments: Sequence[Moment], folder: Path, padding: float = 0.0) -> list[Path]:
    """Cut every moment, in order. No file is replaced: a name that is taken gets a number."""
    saved, failures = [], []
    with progress("Cutting clips", len(moments)) as advance:
        for moment in moments:
            try:
                if moment.path is None:
                    raise video.UnreadableVideo(Path(moment.video), "only its features were imported, not the video")
                out = _unused(folder / clip_name(moment))
                video.cut_clip(moment.path, moment.start, moment.end, out, padding)
                saved.append(out)
                log.info("saved %s", out)
            except video.UnreadableVideo as error:
                failures.append(error)
            advance(1)
    if failures:
        raise WhenaboutsError(f"could not cut {len(failures)} of {len(moments)} clips: {failures[0]}")
    return saved


def _unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}_{number}") if number > 1 else path for number in count(1))
    return next(each for each in numbered if not (each.exists() or each.is_symlink()))
