"""From a label file to checked labels."""

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath
from whenabouts.labels import recognition
from whenabouts.labels.durations import with_durations
from whenabouts.labels.formats import charades, table
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row, report
from whenabouts.labels.tables.footage import Footage
from whenabouts.labels.validation import validate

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
    """Read labels in any known format. The log says what was clipped and left out.

    Args:
        labels: A label file or folder, or a list of labels to check.
        reading: What the file does not say about itself, as a `whenabouts.labels.Reading`.

    Returns:
        The usable labels, in the file's order.

    Raises:
        WhenaboutsError: The file cannot be read, could be read in two ways, or holds no usable label.
    """
    return usable_labels(parse(labels, reading or Reading())[1], origin_of(labels))


def parse(labels: Labels, reading: Reading) -> tuple[str, Iterable[Row]]:
    """The name of the format, and the rows with any durations that can be found, not yet checked."""
    durations = Footage([] if reading.durations is None else [Path(reading.durations)], reading)
    footage = durations if reading.videos is None else Footage([*durations.paths, Path(reading.videos)], reading)
    rows: Iterable[Row]
    if isinstance(labels, str | os.PathLike):
        name, rows = recognition.parse(Path(labels), reading, footage)
    else:
        name, rows = "list", labels
    if name == recognition.CHARADES and not durations.paths:
        durations = Footage(sorted(Path(origin_of(labels)).parent.glob(charades.DURATION_TABLES)), reading)
    return name, with_durations(rows, durations, over_column=name == table.NAME) if durations.paths else rows


def usable_labels(rows: Iterable[Row], origin: str) -> list[Label]:
    usable, problems = validate(rows)
    report(origin, problems)
    if not usable:
        raise WhenaboutsError(f"{origin} holds no usable labels")
    return usable


def origin_of(labels: Labels) -> str:
    return os.fspath(labels) if isinstance(labels, str | os.PathLike) else "the list of labels"
