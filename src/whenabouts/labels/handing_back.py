"""A user's label file again, in its own format, with only what was asked for changed."""

from collections.abc import Callable
from pathlib import Path

from whenabouts.labels import recognition
from whenabouts.labels.changes import Changes
from whenabouts.labels.formats import charades, elan_editing, folder, json_documents, jsonl, subtitles, table
from whenabouts.labels.options import Reading
from whenabouts.labels.tables import rewriting

Rewriter = Callable[[Path, Reading, Changes, Path], None]
"""Takes the source, how it was read, the changes and the file to write, which has the source's suffix."""

_REWRITERS: dict[str, Rewriter] = {
    "a folder": folder.rewrite,
    "WebVTT": subtitles.rewrite,
    "SRT": subtitles.rewrite,
    "ELAN": elan_editing.rewrite,
    "JSON Lines": jsonl.rewrite,
    "JSON": json_documents.rewrite,
    recognition.CHARADES: charades.rewrite,
    table.NAME: rewriting.rewrite,
}


def hand_back(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    """Write `source` to `out` with `changes` made. `reading` is how it was read when the changes were worked out."""
    _REWRITERS[recognition.format_of(source, reading)](source, reading, changes, out)
