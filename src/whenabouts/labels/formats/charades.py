"""Charades-STA: `VIDEO start end##sentence`."""

import re
from collections.abc import Iterator
from pathlib import Path

from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.changes import Change, Changes
from whenabouts.labels.editing import rewrite_lines
from whenabouts.labels.formats.common import in_seconds, moved_times, rate_of
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row, RowError, attempt
from whenabouts.labels.textfiles import numbered_lines

LINE = re.compile(r"\d\s{1,9}[-\d.]{1,30}\s{0,9}##")
_TIMES = re.compile(r"(?<=\s)([^\s#]+)(\s+)([^\s#]+)(?=\s*##)")
DURATION_TABLES = "Charades_v1_*.csv"


def parse(path: Path, reading: Reading) -> Iterator[Row]:
    lines = numbered_lines(path, reading.encoding)
    rows = (attempt(_label, place, line, qid) for qid, (place, line) in enumerate(lines))
    return in_seconds(rows, reading)


def _label(place: str, line: str, qid: int) -> Label:
    head, marks, query = line.partition("##")
    fields = head.strip().rsplit(maxsplit=2)
    if not marks or len(fields) != 3:
        raise RowError("the line must have the form VIDEO START END##SENTENCE")
    span = Span(values.number(fields[1], "the start"), values.number(fields[2], "the end"))
    return Label(qid, query.strip(), fields[0], (span,), place=place)


def rewrite(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    def moved(line: str, change: Change) -> list[str]:
        before, start, space, end, rest = _TIMES.split(line, maxsplit=1)
        times = (moved_times((start, end), change.before[0], span, rate_of(reading)) for span in change.after)
        return [before + space.join(pair) + rest for pair in times]

    rewrite_lines(source, reading.encoding, changes, out, moved)
