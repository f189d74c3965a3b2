"""CSV, TSV and xlsx: a row for each span."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Span
from whenabouts.core.storage import replacing
from whenabouts.labels.cells import Numbers, as_text, clock_seconds, from_text
from whenabouts.labels.formats.common import merge_spans, units_per_second
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, attempt, shown
from whenabouts.labels.sheets import Roles, Sheet, name_and_unit, read_sheets
from whenabouts.labels.textfiles import parse_json

_HEADERS = {
    "video": "video vid videoid videoname videofile videopath filename file filepath path clip clipid clipname movie",
    "query": "query sentence caption description text annotation narration label event action",
    "start": "start starttime begin begintime from onset in tstart timestart starttimestamp",
    "end": "end endtime stop stoptime finish to offset out tend timeend endtimestamp stoptimestamp",
    "duration": "videoduration videolength duration length",
    "qid": "qid queryid",
    "group": "group",
}
HEADERS = {role: names.split() for role, names in _HEADERS.items()}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[-. ]+[^\W\d]{3}|[^\W\d]{3}[-. ]+\d")
_TIMES_HEADER = re.compile(r"time|span|window|range|interval|segment|moment|when", re.IGNORECASE)
_ROUNDING_SECONDS = 0.11


def parse(path: Path, reading: Reading) -> list[Row]:
    chosen = {{"sentence": "query", "vid": "video"}.get(role, role): name for role, name in reading.columns.items()}
    rows: list[Row] = []
    for sheet in read_sheets(path, Roles(HEADERS, chosen), reading.encoding):
        read = list(SheetReader(path, sheet, reading).labels(first_qid=len(rows)))
        if _durations_are_lengths(read):
            log.info("%s: the duration column holds each span's length, not the video's, and is not used", path)
            read = [replace(row, duration=None) if isinstance(row, Label) else row for row in read]
        rows += merge_spans(read) if "qid" in sheet.columns else read
    return rows


class SheetReader:
    def __init__(self, path: Path, sheet: Sheet, reading: Reading) -> None:
        self._path, self._sheet, self._reading = path, sheet, reading
        self._numbers = Numbers()
        self._clocks = self._whole_minutes = 0
        taken = sheet.columns.values()
        self._width = max(at for at, name in enumerate(sheet.header) if name) + 1
        headers = enumerate(sheet.header[: self._width])
        self._others = [(at, from_text(name) or f"column {at + 1}") for at, name in headers if at not in taken]
        self._rates = {
            role: units_per_second(sheet.unit(role) or (None if role == "duration" else reading.time_unit), reading.fps)
            for role in sheet.columns.keys() & {"start", "end", "duration"}
        }

    def labels(self, first_qid: int) -> Iterator[Row]:
        lacking = [role for role in ("start", "end") if role not in self._sheet.columns]
        # With neither, and nothing that could be them, it is a list of queries to answer.
        could_be_times = len(self._others) >= 2 or any(_TIMES_HEADER.search(name) for _, name in self._others)
        if len(lacking) == 1 or (lacking and could_be_times):
            raise WhenaboutsError(
                f"{self._path} has no column for the {lacking[0]} among {', '.join(map(shown, self._sheet.header))}; "
                f"head it `{lacking[0]}` (empty for queries without spans), "
                f"or add {setting('columns', {lacking[0]: 'HEADER'})}"
            )
        rows = (row for row in self._sheet.rows if row[1] != self._sheet.header)  # files joined end to end repeat it
        for qid, (place, cells) in enumerate(rows, first_qid):
            yield attempt(self._label, place, cells, qid)
        yield from self.doubts()
        if 2 < self._whole_minutes == self._clocks and self._reading.time_unit is None:
            log.warning(
                "%s: if a spreadsheet turned each 1:02 into 01:02:00, add %s", self._path, setting("time_unit", "mm:ss")
            )

    def doubts(self) -> Iterator[Problem]:
        counts_whole_units = any(rate != 1 for rate in self._rates.values())
        likely = "" if counts_whole_units else "," if self._sheet.delimiter == ";" else "."
        if self._sheet.delimiter and (doubt := self._numbers.ambiguous(likely)):
            cause = f"{doubt[1]!r} may hold a thousands mark; save it without, or as {doubt[1]}0 if it is a decimal"
            yield Problem(doubt[0], Outcome.ERROR, cause)

    def seconds(self, role: str, text: str, place: str) -> float:
        text = unicodedata.normalize("NFKC", text)  # full-width digits, no-break spaces
        if ":" in text:
            value = clock_seconds(text, self._reading.fps, shifted=self._reading.time_unit == "mm:ss")
            self._clocks += 1
            self._whole_minutes += value is not None and value % 60 == 0 and text.count(":") == 2
        elif (value := self._numbers.read(text, place)) is not None:
            value /= self._rates[role]
        if value is None:
            cure = "a spreadsheet made a date of it" if _DATE.match(text) else "write seconds, or a time such as 1:02.5"
            raise RowError(f"the {role} is {shown(text)}; {cure}")
        return value

    def _label(self, place: str, cells: list[str], number: int) -> Label:
        if "".join(cells[self._width :]).strip():
            raise RowError("there are more cells than headers; put quotes round a cell that holds the separator")
        own = self._sheet.by_role(cells)
        start, end, duration, qid = own.get("start"), own.get("end"), own.get("duration"), own.get("qid")
        if bool(start) != bool(end):
            raise RowError(f"the {'end' if start else 'start'} is blank; give both times, or neither")
        return Label(
            (int(qid) if _WHOLE_NUMBER.fullmatch(qid) else qid) if qid else number,
            own["query"].strip(),
            own["video"],
            (Span(self.seconds("start", start, place), self.seconds("end", end, place)),) if start and end else (),
            self.seconds("duration", duration, place) if duration else None,
            own.get("group") or None,
            {name: _value(cells[at]) for at, name in self._others if at < len(cells) and cells[at]},
            place,
        )


def _value(cell: str) -> Any:
    if cell[0] in "[{":
        with suppress(RowError):
            return parse_json(cell)
    return from_text(cell)


def _durations_are_lengths(rows: Sequence[Row]) -> bool:
    def timed() -> Iterator[tuple[Span, float]]:
        return ((row.spans[0], row.duration) for row in rows if isinstance(row, Label) and row.spans and row.duration)

    return all(abs(span.length - duration) <= _ROUNDING_SECONDS for span, duration in timed()) and any(
        span.end > duration + _ROUNDING_SECONDS for span, duration in timed()
    )


def write(labels: Sequence[Label], path: Path) -> None:
    others = list(dict.fromkeys(key for label in labels for key in label.extra))
    own = ["qid", "video", "query", "start", "end", "duration"] + ["group"] * any(label.group for label in labels)
    # A carried field must not pass for one of ours when the table is read again.
    reserved = {*own, "group", "videoduration", "videolength"}
    header = own + [f"other {key}" if name_and_unit(key)[0] in reserved else as_text(key) for key in others]
    # The byte-order mark is how Excel tells UTF-8.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(header)
        for label in labels:
            head = [as_text(text) for text in (str(label.qid), label.video, label.query)]
            tail = [label.duration, *[as_text(label.group or "")] * ("group" in own)]
            tail += [_cell(label.extra.get(key, "")) for key in others]
            writer.writerows([*head, *span, *tail] for span in label.spans or [("", "")])


def _cell(value: Any) -> str:
    return as_text(value) if isinstance(value, str) else json.dumps(value)
