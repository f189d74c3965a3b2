"""From a label file to checked labels."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from whenabouts.errors import WhenaboutsError
from whenabouts.labels.formats import jsonl
from whenabouts.labels.label import Label
from whenabouts.labels.problems import report
from whenabouts.labels.vetting import vet
from whenabouts.options import Reading
from whenabouts.storage import StrPath

Labels = StrPath | Sequence[Label]


@contextmanager
def collection_paused() -> Iterator[None]:
    """Rows hold no cycles, yet looking for them among millions of new objects would double the time to read."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collection_paused()
def read(labels: Labels, reading: Reading | None = None) -> list[Label]:
    """The usable labels of a file in any known format, or of a list. Says what it clipped and left out."""
    is_path = isinstance(labels, str | os.PathLike)
    return read_checked(jsonl.parse(Path(labels), reading or Reading()) if is_path else labels, origin_of(labels))


def read_checked(rows, origin: str) -> list[Label]:
    usable, problems = vet(rows)
    report(origin, problems)
    if not usable:
        raise WhenaboutsError(f"{origin} holds no usable labels")
    return usable


def origin_of(labels: Labels) -> str:
    return os.fspath(labels) if isinstance(labels, str | os.PathLike) else "the list of labels"
