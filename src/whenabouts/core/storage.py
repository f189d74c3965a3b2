"""Writing files so that a crash or a full disk leaves the old content or the new, never half of either."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError

StrPath = str | os.PathLike[str]
LOOK = Path(__file__).with_name("look.css")  # the style that the page and the report share
PARTIAL_PREFIX = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, with the same suffix, and rename it into place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise WhenaboutsError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def refuse_to_replace_input(out: Path, *inputs: StrPath | None) -> None:
    if out.exists() and any(given is not None and Path(given).exists() and out.samefile(given) for given in inputs):
        raise WhenaboutsError(f"{out} is also an input of this command; write to another path")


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
