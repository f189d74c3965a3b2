"""Labels to a file."""

from collections.abc import Sequence
from pathlib import Path

from whenabouts.labels.formats import jsonl
from whenabouts.labels.label import Label
from whenabouts.storage import StrPath


def write(labels: Sequence[Label], path: StrPath) -> None:
    jsonl.write(labels, Path(path))
