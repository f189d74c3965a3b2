"""CSV, TSV and xlsx: a row for each span."""

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from whenabouts.core.console import log
from whenabouts.core.storage import replacing
from whenabouts.labels import marks
from whenabouts.labels.cells import as_text
from whenabouts.labels.formats.common import merge_spans
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row
from whenabouts.labels.tables.footage import Footage
from whenabouts.labels.tables.headers import HEADERS, Tool, label_roles, name_and_unit
from whenabouts.labels.tables.rows import SheetReader
from whenabouts.labels.tables.sheets import read_sheets

NAME = "table"
_BORIS_DURATIONS = "durations.csv"


def parse(path: Path, reading: Reading, footage: Footage | None = None) -> Iterator[Row]:
    """The rows, with times from the start of each video. Says in one line which columns and unit it used."""
    sheets, passed_over = read_sheets(path, label_roles(reading.columns), reading.encoding)
    footage = footage or Footage([], reading)
    beside = path.with_name(_BORIS_DURATIONS)
    if not footage.paths and sheets[0].tool is Tool.BORIS and beside.is_file() and beside != path:
        footage = Footage([beside], reading)
    count, descriptions = 0, []
    for sheet in sheets:
        reader = SheetReader(path, sheet, reading, footage)
        rows = reader.labels(first_qid=count)
        descriptions.append(reader.described())
        rows = merge_spans(rows) if "qid" in sheet.columns else rows
        count += len(rows)
        yield from rows
    log.info("%s: %s", path, "; in other sheets, ".join(dict.fromkeys(descriptions)))
    yield from passed_over


def write(labels: Sequence[Label], path: Path, for_marking: bool = False) -> None:
    """`for_marking` ends each row with an empty `wrong` cell, for the user to mark the false ones."""
    others = list(dict.fromkeys(key for label in labels for key in label.extra))
    own = ["qid", "video", "query", "start", "end", "duration"] + ["group"] * any(label.group for label in labels)
    own += [marks.ABSENT, marks.WRONG] * any(label.absent or label.wrong for label in labels)
    # A carried field must not pass for one of ours when the table is read again.
    reserved = {*own, "group", "videoduration", "videolength", *HEADERS["absent"], *HEADERS["wrong"]}
    header = own + [f"other {key}" if name_and_unit(key)[0] in reserved else as_text(key) for key in others]
    # The byte-order mark is how Excel tells UTF-8.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(header + ["wrong"] * for_marking)
        marked = set()
        for label in labels:
            head = [as_text(text) for text in (str(label.qid), label.video, label.query)]
            tail = [label.duration, *[as_text(label.group or "")] * ("group" in own)]
            carried = [_cell(label.extra.get(key, "")) for key in others]
            for span in label.spans or [("", "")]:
                # Once for a label, and in brackets, since a spreadsheet would make a date of 1-2.
                wrong = json.dumps(label.wrong) if label.wrong and label.qid not in marked else ""
                marked.add(label.qid)
                denials = ["yes" * label.absent, wrong] * (marks.WRONG in own)
                writer.writerow([*head, *span, *tail, *denials, *carried, *[""] * for_marking])


def _cell(value: Any) -> str:
    return as_text(value) if isinstance(value, str) else json.dumps(value)
