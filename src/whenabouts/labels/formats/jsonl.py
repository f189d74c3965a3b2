"""JSON Lines as in QVHighlights: the native form."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from whenabouts.labels import marks, values
from whenabouts.labels.changes import ORIGINAL_WINDOWS, Change, Changes, paired, row_by_row
from whenabouts.labels.editing import Several, edited_json, rewrite_lines
from whenabouts.labels.formats.common import in_seconds, moved_times, rate_of
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row, RowError, attempt
from whenabouts.labels.textfiles import numbered_lines, parse_json_object, write_json_lines


def parse(path: Path, reading: Reading) -> Iterator[Row]:
    lines = numbered_lines(path, reading.encoding)
    rows = (attempt(_from_line, place, line, index) for index, (place, line) in enumerate(lines))
    return in_seconds(rows, reading)


def parse_records(records: list[Any], reading: Reading) -> Iterator[Row]:
    """The same labels, as the items of one JSON list."""
    rows = (attempt(_from_record, f"item {index + 1}", record, index) for index, record in enumerate(records))
    return in_seconds(rows, reading)


def _from_line(place: str, line: str, index: int) -> Label:
    return _from_record(place, parse_json_object(line), index)


def _from_record(place: str, record: Any, index: int) -> Label:
    record = values.mapping(record, "a label")
    if "query" not in record or "vid" not in record:
        raise RowError("a label needs the keys `query` and `vid`, and has its spans in `relevant_windows`")
    if "relevant_windows" not in record and "start" in record and "end" in record:
        record["relevant_windows"] = [[record.pop("start"), record.pop("end")]]
    duration, group = record.pop("duration", None), record.pop("group", None)
    windows = values.items(record.pop("relevant_windows", None), "relevant_windows")
    absent, wrong = record.pop(marks.ABSENT, None), record.pop(marks.WRONG, None)
    return Label(
        values.identifier(record.pop("qid", index), "qid"),
        values.sentence(record.pop("query"), "query"),
        str(values.identifier(record.pop("vid"), "vid")),
        tuple([values.span(window, "relevant_windows") for window in windows]),
        None if duration is None else values.number(duration, "duration"),
        None if group is None else str(values.identifier(group, "group")),
        dict(record),  # a copy, since an emptied dict keeps its size
        place,
        absent=marks.is_absent(absent),
        wrong=marks.wrong_spans(wrong),
    )


def rewrite(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    def moved(line: str, change: Change) -> list[str]:
        return [edited_json(line, lambda record: _move(record, change, rate_of(reading)))]

    rewrite_lines(source, reading.encoding, changes, out, moved)


def edit_records(records: list[Any], reading: Reading, changes: Changes) -> None:
    for index, record in enumerate(records):
        if (change := changes.get(f"item {index + 1}")) and change.drops:
            records[index] = Several([])
        elif change and change.moves:
            _move(record, change, rate_of(reading))


def _move(record: dict[str, Any], change: Change, rate: float) -> None:
    has_windows = "relevant_windows" in record
    windows = record["relevant_windows"] if has_windows else [[record["start"], record["end"]]]
    origins, _ = paired(change.after, change.before)
    written = dict(zip(change.before, windows, strict=True))
    moved = [
        moved_times(written[origin or change.before[0]], origin or change.before[0], span, rate)
        for origin, span in zip(origins, change.after, strict=True)
    ]
    if not has_windows and moved:
        record["start"], record["end"] = moved[0]
    if has_windows or len(moved) != 1:
        record["relevant_windows"] = moved
    record.setdefault(ORIGINAL_WINDOWS, windows)


def _to_record(label: Label) -> dict[str, Any]:
    own = {
        "qid": label.qid,
        "query": label.query,
        "vid": label.video,
        "duration": label.duration,
        "relevant_windows": [[float(start), float(end)] for start, end in label.spans] or None,
        marks.ABSENT: label.absent or None,
        marks.WRONG: [[float(start), float(end)] for start, end in label.wrong] or None,
        "group": label.group,
    }
    extra = {f"other {key}" if key in own else key: value for key, value in label.extra.items()}
    if any(row.extra != label.merged[0].extra for row in label.merged):
        extra["rows"] = [{"relevant_windows": row.spans, **row.extra} for row in row_by_row(label)]
    return {key: value for key, value in own.items() if value is not None} | extra


def write(labels: Sequence[Label], path: Path) -> None:
    write_json_lines(map(_to_record, labels), path)
