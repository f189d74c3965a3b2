"""Bringing the library up to date with video files and feature files."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Event, Lock

from whenabouts import encoders
from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import clock_text
from whenabouts.core.storage import StrPath
from whenabouts.library.catalogue import Entry, Library, LibraryFeatures
from whenabouts.library.locks import claim
from whenabouts.library.recording_times import kept_tags
from whenabouts.library.video_entries import VideoIndexer
from whenabouts.video import UnreadableVideo, video_files

DEFAULT_SECONDS_PER_ROW = 1.0
_FAILURES_NAMED = 5
_MOST_VIDEOS_AT_ONCE = 8


@dataclass
class Indexed:
    """What `index` did."""

    entries: list[Entry] = field(default_factory=list)
    """One for each readable video asked for, in the order asked."""
    added: list[Entry] = field(default_factory=list)
    """Those that this call had to encode or import."""
    failures: list[UnreadableVideo] = field(default_factory=list)
    """The files that could not be read, each with its `path` and `reason`."""


def index_videos(
    paths: Iterable[StrPath],
    library: StrPath | Library | None,
    encoder: StrPath | None,
    seconds_per_row: float | None,
    on_progress: Callable[[float], None] | None = None,
) -> Indexed:
    """Encode the videos that the library lacks. A bad file is logged, listed in the result and passed over."""
    name = encoders.canonical_name(encoder or encoders.DEFAULT_FRAME_ENCODER)
    indexer = VideoIndexer(Library(library), name, float(seconds_per_row or DEFAULT_SECONDS_PER_ROW))
    entries = {path: indexer.current(path) for path in video_files(paths)}
    result = Indexed()
    if lacking := [path for path, entry in entries.items() if entry is None]:
        result = _add_videos(indexer, lacking, on_progress)
        entries |= {entry.origin: entry for entry in result.entries}
    result.entries = [entry for entry in entries.values() if entry]
    kept_tags(indexer.library, result.entries)  # now, while the files are at hand
    for entry in result.entries:
        if entry.partial:
            log.warning("%s is partial: it is cut off or damaged after %s", entry.origin, clock_text(entry.duration))
    return result


def encode_videos(
    files: Mapping[str, Path],
    library: StrPath | Library | None = None,
    encoder: StrPath | None = None,
    *,
    seconds_per_row: float | None = None,
    skip_unreadable: bool = False,
) -> LibraryFeatures:
    """The rows of `files`, under the same keys, encoding whatever the library lacks."""
    indexed = index_videos(files.values(), library, encoder, seconds_per_row)
    if indexed.failures and not (skip_unreadable and indexed.entries):
        named = "; ".join(map(str, indexed.failures[:_FAILURES_NAMED]))
        raise WhenaboutsError(f"{len(indexed.failures)} of the videos cannot be read: {named}")
    if not indexed.entries:
        raise WhenaboutsError("there are no videos to encode")
    by_path = {entry.origin: entry for entry in indexed.entries}
    entries = {key: by_path[path.resolve()] for key, path in files.items() if path.resolve() in by_path}
    return LibraryFeatures(Library(library), indexed.entries[0].recipe, entries)


def _add_videos(indexer: VideoIndexer, paths: list[Path], on_progress: Callable[[float], None] | None) -> Indexed:
    """Processes share the work by claiming files: each takes what is free, then waits for what others have."""
    from whenabouts.video.opening import rough_duration

    result = Indexed()
    seconds = {path: rough_duration(path) for path in paths}
    counted, total, done = dict.fromkeys(paths, 0.0), sum(seconds.values()), 0.0
    counting, stop = Lock(), Event()
    with progress(f"Indexing {paths[0].name if len(paths) == 1 else f'{len(paths)} videos'}", total) as advance:

        def count(path: Path, rows: float) -> None:
            nonlocal done
            if stop.is_set():
                raise CancelledError
            with counting:
                step = min(seconds[path], rows * indexer.seconds_per_row) - counted[path]
                counted[path] += step
                done += step
                advance(step)
                if on_progress:
                    on_progress(min(1.0, done / total))

        def attempt(path: Path, wait: bool) -> bool:
            with claim(indexer.library, indexer.job(path), wait) as is_mine:
                if is_mine:
                    _add_video(indexer, path, partial(count, path), result)
                    count(path, float("inf"))
                return is_mine

        for path in _not_claimed(partial(attempt, wait=False), _own_share_first(paths), stop):
            attempt(path, wait=True)
    return result


def _not_claimed(attempt: Callable[[Path], bool], paths: list[Path], stop: Event) -> list[Path]:
    """Attempt each path. A GPU encodes far quicker than one thread decodes, so it is fed several videos at once."""
    from whenabouts.core import devices

    if devices.device().type == "cpu":
        return [path for path in paths if not attempt(path)]
    threads = ThreadPoolExecutor(min(_MOST_VIDEOS_AT_ONCE, os.cpu_count() or 1), "video")
    try:
        attempts = {path: threads.submit(copy_context().run, attempt, path) for path in paths}
        return [path for path, claimed in attempts.items() if not claimed.result()]
    finally:
        stop.set()  # after Ctrl-C or a failure, the others leave off at their next batch
        threads.shutdown(cancel_futures=True)
        stop.clear()


def _add_video(indexer: VideoIndexer, path: Path, on_rows: Callable[[int], None], result: Indexed) -> None:
    try:
        finished_elsewhere = indexer.current(path)
        entry, was_encoded = (finished_elsewhere, False) if finished_elsewhere else indexer.add(path, on_rows)
    except UnreadableVideo as failure:
        log.warning("skipped %s", failure)
        result.failures.append(failure)
        return
    result.entries.append(entry)
    if was_encoded:
        result.added.append(entry)


def _own_share_first(paths: list[Path]) -> list[Path]:
    """Under torchrun each process starts on a different part of the list, and helps the others once that is done."""
    first = len(paths) * int(os.environ.get("RANK", 0)) // int(os.environ.get("WORLD_SIZE", 1))
    return paths[first:] + paths[:first]
