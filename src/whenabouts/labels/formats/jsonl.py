"""JSON Lines as in QVHighlights: the native form."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from whenabouts.labels import values
from whenabouts.labels.label import Label
from whenabouts.labels.problems import Row, RowError, attempt
from whenabouts.labels.textfiles import numbered_lines, parse_json_object, write_json_lines
from whenabouts.options import Reading


def parse(path: Path, reading: Reading) -> Iterator[Row]:
    for index, (place, line) in enumerate(numbered_lines(path)):
        yield attempt(_from_line, place, line, index)


def _from_line(place: str, line: str, index: int) -> Label:
    return from_record(place, parse_json_object(line), index)


def from_record(place: str, record: Any, index: int) -> Label:
    record = values.mapping(record, "a label")
    if "query" not in record or "vid" not in record:
        raise RowError("a label needs the keys `query` and `vid`, and has its spans in `relevant_windows`")
    duration, group = record.pop("duration", None), record.pop("group", None)
    windows = values.items(record.pop("relevant_windows", None), "relevant_windows")
    return Label(
        values.identifier(record.pop("qid", index), "qid"),
        values.sentence(record.pop("query"), "query"),
        str(values.identifier(record.pop("vid"), "vid")),
        tuple([values.span(window, "relevant_windows") for window in windows]),
        None if duration is None else values.number(duration, "duration"),
        None if group is None else str(values.identifier(group, "group")),
        dict(record),  # a copy, since an emptied dict keeps its size
        place,
    )


def to_record(label: Label) -> dict[str, Any]:
    own = {
        "qid": label.qid,
        "query": label.query,
        "vid": label.video,
        "duration": label.duration,
        "relevant_windows": [[float(start), float(end)] for start, end in label.spans] or None,
        "group": label.group,
    }
    extra = {key: value for key, value in label.extra.items() if key not in own}
    return {key: value for key, value in own.items() if value is not None} | extra


def write(labels: Sequence[Label], path: Path) -> None:
    write_json_lines(map(to_record, labels), path)
