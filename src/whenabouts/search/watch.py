"""`whenabouts.watch`: keep the library up to date with folders that are still being filled."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pathlib import Path
from threading import Event, Thread
from typing import Any

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath, listed
from whenabouts.library.indexing import Indexed
from whenabouts.search.index import index

_SECONDS_TO_STOP = 10


def watch(
    paths: StrPath | Iterable[StrPath],
    *,
    stop: Event | None = None,
    on_indexed: Callable[[Indexed], None] | None = None,
    **options: Any,
) -> None:
    """Index what the folders hold, and then each file that arrives or changes, once it is complete.

    Args:
        paths: Folders to watch, with all their subfolders, or single files.
        stop: Set this from any thread to make the call return. Without it, only an interrupt does.
        on_indexed: Called with the result for each group of files that was complete together.
        options: Those of `whenabouts.index`, such as `library` and `encoder`.

    Raises:
        WhenaboutsError: A path is missing, a model is unusable, or the library cannot be written. A bad file is only
            logged, and is tried again when it changes.
    """
    from whenabouts.library.arrivals import arrivals

    watched, stop = _checked(paths, options), stop or Event()
    on_progress = options.pop("on_progress", None)

    def leave_off_if_stopped(share: float) -> None:
        if stop.is_set():
            raise CancelledError
        if on_progress:
            on_progress(share)

    log.info("watching %s for new files", ", ".join(map(str, watched)))
    with suppress(CancelledError):
        for files in arrivals(watched, stop):
            result = _index_those_still_there(files, on_progress=leave_off_if_stopped, **options)
            if on_indexed:
                on_indexed(result)


@contextmanager
def watching(paths: StrPath | Iterable[StrPath], **options: Any) -> Iterator[None]:
    """Run `watch` on another thread for as long as the block lasts. A failure is logged, and ends only the watching."""
    watched, stop = _checked(paths, options), Event()

    def report(result: Indexed) -> None:
        for entry in result.added:
            log.info("indexed %s", entry.name)

    def run() -> None:
        try:
            watch(watched, stop=stop, on_indexed=report, **options)
        except (WhenaboutsError, OSError) as error:
            log.warning("no longer watching for new files: %s", error)

    thread = Thread(target=copy_context().run, args=[run], name="watch", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_SECONDS_TO_STOP)


def _checked(paths: StrPath | Iterable[StrPath], options: dict[str, Any]) -> list[Path]:
    """Whatever is wrong is refused now, and not when the first file comes."""
    watched = list(map(Path, listed(paths)))
    if options.get("features") or not watched:
        raise WhenaboutsError(f"name the folders of videos to watch; {setting('features')} cannot be watched")
    for path in watched:
        if not path.exists():
            raise WhenaboutsError(f"{path}: no such file or folder")
    index(**options)
    return [path.resolve() for path in watched]


def _index_those_still_there(files: list[Path], **options: Any) -> Indexed:
    """A recorder deletes its oldest files, and an uploader renames its own."""
    while True:
        files = list(filter(Path.exists, files))
        try:
            return index(files, **options)
        except WhenaboutsError:
            if all(map(Path.exists, files)):
                raise
