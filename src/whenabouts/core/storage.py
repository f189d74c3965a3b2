"""Writing files so that a crash or a full disk leaves the old content or the new, never half of either."""

import os
import sqlite3
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError

StrPath = str | os.PathLike[str]
LOOK = Path(__file__).with_name("look.css")  # the style that the page and the report share
PARTIAL_PREFIX = ".partial-"
_SECONDS_TO_WAIT_FOR_A_WRITER = 60

before_replacing: ContextVar[Callable[[Path, Path], None] | None] = ContextVar("before_replacing", default=None)
"""Is shown each path with the finished file that is about to take its place, and may refuse. `Outputs` sets it."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, with the same suffix, and rename it into place if the block succeeds.

    A file that is replaced keeps its mode, and a symbolic link is written through.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        if earlier := target.is_file() and target.stat():
            scratch.touch(0o600)  # what was private stays so while it is written
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if check := before_replacing.get():
            check(path, scratch)
        if earlier:
            _give_same_access(scratch, earlier)
        scratch.replace(target)
    except OSError as error:
        raise WhenaboutsError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)


def _give_same_access(path: Path, earlier: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # only a member of the group may
            os.chown(path, -1, earlier.st_gid)
    with suppress(OSError):  # a camera's card has no modes
        path.chmod(stat.S_IMODE(earlier.st_mode))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def open_database(path: Path) -> AbstractContextManager[sqlite3.Connection]:
    """A SQLite file that other processes may be writing to."""
    return closing(sqlite3.connect(path, _SECONDS_TO_WAIT_FOR_A_WRITER))


def check_format_version(found: object, known: int, what: str) -> None:
    """Refuse a stored thing, named by `what`, that this release cannot read."""
    if not isinstance(found, int) or found < 1:
        raise WhenaboutsError(f"{what} is damaged: it has no format version")
    if found > known:
        raise WhenaboutsError(f"{what} has format {found}, newer than this release reads ({known}); upgrade whenabouts")


def check_drawing_name(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise WhenaboutsError(f"cannot draw to {path}; end its name in .png, .svg or .pdf")


def listed(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)
