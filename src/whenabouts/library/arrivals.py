"""Noticing the files that arrive in folders, once nothing is still writing them."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Event

import watchfiles

from whenabouts.video.files import (
    MEDIA_SUFFIXES,
    SOUND_SUFFIXES,
    UnreadableVideo,
    file_stamp,
    is_walked,
    videos_under,
)
from whenabouts.video.reader import read_video

# The seconds for which a file must stay the same, by what it says of its own length.
QUIET_IF_WHOLE, QUIET_IF_UNSTATED, QUIET_IF_CUT_OFF = 3.0, 10.0, 60.0
SECONDS_BETWEEN_WALKS = 60.0  # network drives and linked folders send no notice of changes
_MILLISECONDS_BETWEEN_LOOKS = 500


def arrivals(paths: Sequence[Path], stop: Event) -> Iterator[list[Path]]:
    """The complete files that are there now, and then those that come or change, until `stop` is set."""
    files, walked = _Files(), -float("inf")
    notices = watchfiles.watch(
        *paths,
        watch_filter=lambda change, _: change != watchfiles.Change.deleted,
        stop_event=stop,
        debounce=_MILLISECONDS_BETWEEN_LOOKS,
        rust_timeout=_MILLISECONDS_BETWEEN_LOOKS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for changes in notices:  # the first walk comes once the watch is set, so nothing slips between them
        if time.monotonic() - walked >= SECONDS_BETWEEN_WALKS:
            files.notice(file for path in paths for file in _files_at(path))
            walked = time.monotonic()
        for change, name in changes:
            path = Path(name)
            if path in paths and path.is_file():
                files.notice([path])
            elif any(is_walked(top, path) for top in paths) and (change == change.added or not path.is_dir()):
                files.notice(it for it in _files_at(path) if it.suffix.lower() in MEDIA_SUFFIXES)
        if complete := files.take_complete():
            yield complete


def _files_at(path: Path) -> Iterable[Path]:
    return videos_under(path, with_sound=True) if path.is_dir() else [path]


class _Files:
    def __init__(self) -> None:
        self._waiting: dict[Path, tuple[str, float]] = {}  # the stamp, and since when it has been that
        self._quiet_needed: dict[Path, float] = {}
        self._taken: dict[Path, str] = {}
        self._false_ends: Counter[Path] = Counter()

    def notice(self, paths: Iterable[Path]) -> None:
        for path in paths:
            try:
                stamp, status = file_stamp(path), path.stat()
            except OSError:
                self._waiting.pop(path, None)
                continue
            if stamp == self._taken.get(path):
                continue
            if path not in self._waiting:
                age = max(0.0, time.time() - max(status.st_mtime, status.st_ctime))
                # A file server's clock may be behind, so even an old file is watched for a moment.
                self._waiting[path] = stamp, time.monotonic() - min(age, QUIET_IF_CUT_OFF - QUIET_IF_WHOLE)
                self._false_ends[path] += path in self._taken
                self._quiet_needed[path] = QUIET_IF_CUT_OFF if age >= QUIET_IF_CUT_OFF else 0.0
            elif stamp != self._waiting[path][0]:
                self._waiting[path], self._quiet_needed[path] = (stamp, time.monotonic()), 0.0

    def take_complete(self) -> list[Path]:
        self.notice(list(self._waiting))
        complete = sorted(filter(self._is_complete, self._waiting))
        for path in complete:
            self._taken[path] = self._waiting.pop(path)[0]
            del self._quiet_needed[path]
        return complete

    def _is_complete(self, path: Path) -> bool:
        quiet = time.monotonic() - self._waiting[path][1]
        # A recorder that writes in rare bursts would otherwise have its file encoded again after each.
        if quiet < QUIET_IF_WHOLE * 2 ** min(self._false_ends[path], 8):
            return False
        self._quiet_needed[path] = self._quiet_needed[path] or _quiet_needed(path)
        return quiet >= self._quiet_needed[path]


def _quiet_needed(path: Path) -> float:
    if path.suffix.lower() in SOUND_SUFFIXES:
        return QUIET_IF_UNSTATED
    try:
        with read_video(path) as reader:
            if reader.promised_duration is None:
                return QUIET_IF_UNSTATED
            for _ in reader.packets(max(0.0, reader.promised_duration - 1)):
                pass
            return QUIET_IF_CUT_OFF if reader.is_partial else QUIET_IF_WHOLE
    except UnreadableVideo:  # an MP4 has no table of contents until its end is written
        return QUIET_IF_CUT_OFF
