"""What the user gave an audit, kept in its folder: every row as it was read, and the file itself."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from whenabouts.core.spans import Span
from whenabouts.core.storage import replacing
from whenabouts.labels.copies import Copy
from whenabouts.labels.label import Label
from whenabouts.labels.problems import Outcome, Problem, Row
from whenabouts.labels.validation import place_of, validate

_ROWS = "rows.json"
_FIELDS = [each.name for each in fields(Label)]


@dataclass(frozen=True)
class Given:
    labels: list[Label] = field(repr=False)
    """All of them, unusable or not, in the user's order and with their spans not clipped."""
    unjudged: list[Problem] = field(default_factory=list)
    """Each row that the audit could not judge, and why."""
    file: Copy | None = None
    """None where the labels were a list."""


def given_of(rows: Sequence[Row], usable: Sequence[Label], missing_videos: Collection[str], file: Copy | None) -> Given:
    """`rows` are as they were read, and `usable` those of them that were joined with their videos."""
    by_qid = {label.qid: label for label in usable}
    durations = {label.video: label.duration for label in usable}
    labels = [
        replace(by_qid[row.qid], spans=row.spans, merged=row.merged)
        if row.qid in by_qid
        else replace(row, duration=durations.get(row.video, row.duration))
        for row in rows
        if isinstance(row, Label)
    ]
    singles = [
        replace(row, qid=number, place=place_of(row), duration=label.duration, wrong=())
        for number, (label, row) in enumerate((label, row) for label in labels for row in label.rows)
    ]
    causes = {each.place: each.cause for each in validate(singles)[1] if each.outcome is Outcome.LEFT_OUT}

    def unjudged() -> Iterator[Problem]:
        for row in rows:
            if isinstance(row, Problem):
                yield from [row] * (row.outcome is Outcome.LEFT_OUT)
                continue
            for each in row.rows:
                if cause := causes.get(place_of(each)) or _cause(each, row.qid in by_qid, missing_videos):
                    yield Problem(place_of(each), Outcome.LEFT_OUT, cause)

    return Given(labels, list(unjudged()), file)


def _cause(row: Label, is_usable: bool, missing_videos: Collection[str]) -> str | None:
    if row.video in missing_videos:
        return f"its video, {row.video!r}, is missing or unreadable"
    if not row.spans:
        return "it says only where the query is not" if row.is_answered else "it has no times yet"
    return None if is_usable else "it lies outside its video"


def save(given: Given, usable: Sequence[Label], path: Path) -> None:
    """A label that is usable only in part is followed by the spans that were."""
    spans = {label.qid: label.spans for label in usable}
    rows = [
        [_to_record(label), spans.get(label.qid) == label.spans or spans.get(label.qid, False)]
        for label in given.labels
    ]
    with replacing(path) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_ROWS, json.dumps({"labels": rows, "unjudged": given.unjudged}))
        if given.file:
            given.file.store(archive)


def load(path: Path) -> tuple[Given, list[Label]]:
    """What was given, and the usable labels of it."""
    with ZipFile(path) as archive:
        stored, file = json.loads(archive.read(_ROWS)), Copy.stored_in(archive)
    labels = [(_from_record(record), usable) for record, usable in stored["labels"]]
    unjudged = [Problem(place, Outcome(outcome), cause) for place, outcome, cause in stored["unjudged"]]
    return Given([label for label, _ in labels], unjudged, file), [
        label if usable is True else replace(label, spans=spans_from(usable))
        for label, usable in labels
        if usable is not False
    ]


def spans_from(pairs: Sequence[Sequence[float]]) -> tuple[Span, ...]:
    return tuple([Span(float(start), float(end)) for start, end in pairs])


def _to_record(label: Label) -> dict[str, Any]:
    record = {name: getattr(label, name) for name in _FIELDS}
    return record | {"extra": dict(label.extra), "merged": [_to_record(row) for row in label.merged]}


def _from_record(record: Mapping[str, Any]) -> Label:
    spans = {name: spans_from(record.get(name, ())) for name in ("spans", "wrong")}
    return Label(**{**record, **spans, "merged": tuple(map(_from_record, record["merged"]))})
