"""How processes share one library. The system drops a lock when its holder dies, so a kill leaves nothing to clear."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from filelock import BaseFileLock, FileLock, Timeout

DIGEST_GLOB = "[0-9a-f]" * 32
"""Only files with such names are ever deleted, in case the library shares a folder with the user's own."""


class Folders(Protocol):
    path: Path
    work_folder: Path


@contextmanager
def claim(library: Folders, job: str, wait: bool) -> Iterator[bool]:
    """Yield whether this thread alone may work on a job, and so on the files `work/<job>-*`."""
    lock = FileLock(library.work_folder / f"{job}.lock")
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        with suppress(OSError):  # Windows will not remove an open file.
            Path(lock.lock_file).unlink()
        lock.release()


def job_files(library: Folders, job: str) -> list[Path]:
    return list(library.work_folder.glob(f"{job}-{DIGEST_GLOB}"))


def jobs(library: Folders) -> set[str]:
    """Those that are running, and those that were interrupted."""
    return {file.stem.partition("-")[0] for file in library.work_folder.glob(f"{DIGEST_GLOB}[-.]*")}


def is_in_use(library: Folders) -> bool:
    for job in jobs(library):
        with claim(library, job, wait=False) as is_free:
            if not is_free:
                return True
    return False


def editing(library: Folders) -> BaseFileLock:
    """Held briefly, by whoever changes the list and the vector files together."""
    return FileLock(library.path / "library.lock")
