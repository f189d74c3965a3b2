"""What several formats share."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from whenabouts.core.spans import Span, clock_text
from whenabouts.core.storage import write_text
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading, units_per_second
from whenabouts.labels.problems import Row

# What people call a field that holds the sentence, and one that holds an aside.
SENTENCE_NAME = re.compile(r"sentence|query|caption|descri|narrat|transcri", re.IGNORECASE)
REMARK_NAME = re.compile(r"(?<![a-z])(?:note|remark|comment|feedback|issue)", re.IGNORECASE)


def rate_of(reading: Reading) -> float:
    """How many of the file's units make a second."""
    return 60 if reading.time_unit == "mm:ss" else units_per_second(reading.time_unit, reading.fps)


def in_seconds(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    """Apply `time_unit`, for a format that does not fix its own unit."""
    rate = rate_of(reading)
    for row in rows:
        if rate != 1 and isinstance(row, Label):
            row = row.with_times(lambda time: time / rate)
        yield row


def moved_times(written: Sequence[Any], before: Span, after: Span, rate: float = 1) -> list[Any]:
    """A start and an end as they are to be written. One that has not moved is the very value that was there."""
    return [
        value if new == old else _time_like(value, new * rate, rate)
        for value, old, new in zip(written, before, after, strict=True)
    ]


def _time_like(written: Any, time: float, rate: float) -> Any:
    if isinstance(written, str) and ":" in written:
        return clock_text(time, 3, with_hours=written.count(":") > 1)
    is_whole = "." not in str(written)
    time = round(time, 3)
    number = round(time) if is_whole and (rate != 1 or time == round(time)) else float(time)
    return str(number) if isinstance(written, str) else number


def annotated_by(who: object) -> dict[str, str]:
    """The carried field from which an audit tells each labeller's record; none where the file names nobody."""
    name = "" if who is None else str(who).strip()
    return {"annotator": name} if name else {}


def merge_spans(rows: Iterable[Row]) -> list[Row]:
    """Where a format has room for one span only, a label with several is repeated under its qid."""
    merged: list[Row] = []
    firsts: dict[int | str, tuple[int, Label]] = {}
    more: dict[int | str, list[Label]] = {}
    for row in rows:
        if isinstance(row, Label):
            _, first = firsts.setdefault(row.qid, (len(merged), row))
            if first is not row and (row.video, row.query) == (first.video, first.query):
                more.setdefault(row.qid, [first]).append(row)
                continue
        merged.append(row)
    for qid, own in more.items():
        index, first = firsts[qid]
        merged[index] = replace(
            first,
            spans=tuple(span for row in own for span in row.spans),
            merged=tuple(own),
            absent=any(row.absent for row in own),
            wrong=tuple(dict.fromkeys(span for row in own for span in row.wrong)),
        )
    return merged


def by_video(labels: Iterable[Label]) -> dict[str, list[Label]]:
    videos: dict[str, list[Label]] = {}
    for label in labels:
        videos.setdefault(label.video, []).append(label)
    return videos


def write_json(document: Any, path: Path) -> None:
    write_text(path, json.dumps(document) + "\n")


def video_folder(reading: Reading) -> Path | None:
    """Where the videos are, if that is known."""
    return next((Path(each) for each in (reading.videos, reading.durations) if each and Path(each).is_dir()), None)
