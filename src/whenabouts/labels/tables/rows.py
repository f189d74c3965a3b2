"""One sheet's rows as labels."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Span
from whenabouts.labels import marks
from whenabouts.labels.cells import from_text
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, shown
from whenabouts.labels.tables import boris
from whenabouts.labels.tables.entries import entries
from whenabouts.labels.tables.footage import Footage
from whenabouts.labels.tables.headers import Tool, name_and_unit
from whenabouts.labels.tables.lengths import Timed, are_lengths
from whenabouts.labels.tables.sheets import Sheet
from whenabouts.labels.tables.timelines import from_video_starts
from whenabouts.labels.tables.times import Times
from whenabouts.labels.textfiles import parse_json
from whenabouts.video.files import VIDEO_SUFFIXES
from whenabouts.video.names import could_be_one_video

_OF_A_LABEL = "video", "query", "start", "end", "duration", "qid", "group", "absent", "wrong"
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_TIMES_HEADER = re.compile(r"time|span|window|range|interval|segment|moment|when", re.IGNORECASE)
_FAILED_FORMULAS = frozenset("#N/A #VALUE! #REF! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR!".split())  # noqa: SIM905
_A_FRAME_SECONDS = 0.042


class SheetReader:
    def __init__(self, path: Path, sheet: Sheet, reading: Reading, footage: Footage) -> None:
        self._path, self._reading, self._footage = path, reading, footage
        self._notes: list[str] = []
        self._sheet = sheet = self._without_lengths(sheet)
        self._times = Times(sheet, reading)
        self._used = {role: sheet.columns[role] for role in _OF_A_LABEL if role in sheet.columns}
        self._width = max(at for at, name in enumerate(sheet.header) if name) + 1
        headers = enumerate(sheet.header[: self._width])
        taken = self._used.values()
        self._others = [(at, from_text(name) or f"column {at + 1}") for at, name in headers if at not in taken]
        self._uncomputed = sheet.worksheet.uncomputed if sheet.worksheet else {}
        self._mind_lacking_times()
        self._video = "" if "video" in sheet.columns else self._only_video()
        self._doubts: list[Problem] = []

    def labels(self, first_qid: int) -> list[Row]:
        tool, times = self._sheet.tool, self._times
        rows: list[Row] = []
        roles = {}
        for qid, entry in enumerate(entries(self._sheet), first_qid):
            try:
                rows.append(entry if isinstance(entry, Problem) else self._row(*entry, qid))
            except RowError as error:
                rows.append(Problem(entry[0], Outcome.ERROR, str(error)))
            if tool is Tool.BORIS and not isinstance(entry, Problem):
                roles[entry[0]] = entry[2]
        try:
            if tool is Tool.BORIS:
                rows = list(boris.within_files(rows, roles, self._sheet, self._footage))
                self._notes.insert(0, "counted from the start of each file")
            elif times.timecode or self._reading.start_timecode:
                rows, origin = from_video_starts(rows, times, self._reading, self._footage)
                self._notes.insert(0, origin)
        except (WhenaboutsError, RowError) as error:
            rows = [row for row in rows if isinstance(row, Problem) and row.outcome is Outcome.ERROR]
            if not rows:  # or else those are the cause
                raise WhenaboutsError(f"{self._path}: {error}") from error
        if tool is not Tool.NONE:
            rows = [self._round_its_instant(row) for row in rows]
        if times.may_be_shifted:
            cure = setting("time_unit", "mm:ss")
            log.warning("%s: if a spreadsheet turned each 1:02 into 01:02:00, add %s", self._path, cure)
        return [*rows, *self._doubts, *times.doubts()]

    def described(self) -> str:
        """Which columns and unit were used."""
        sheet = self._sheet
        roles = [*self._used, *["fps"] * self._times.uses_row_rates]
        parts = [f"the video is {shown(self._video)}"] * bool(self._video) + [sheet.headers_of(roles)]
        if (name := sheet.columns.get("name", self._used["query"])) != self._used["query"]:
            parts[-1] += f", and a blank query from {shown(sheet.header[name])}"
        parts += [f"times are {self._times.described('start', 'end')}"] if "start" in self._used else []
        return f"{sheet.tool}{': ' * bool(sheet.tool)}{', '.join(['; '.join(parts), *self._notes])}"

    def _row(self, place: str, cells: list[str], own: dict[str, str], number: int) -> Row:
        if len(cells) > self._width and "".join(cells[self._width :]).strip():
            raise RowError("there are more cells than headers; put quotes round a cell that holds the separator")
        if place in self._uncomputed:
            self._mind_formulas(self._uncomputed[place])
        video, query, start, end = own.get("video", self._video), own["query"], own.get("start"), own.get("end")
        if not _FAILED_FORMULAS.isdisjoint((video, query, start, end)):
            role = next(role for role in self._used if own[role] in _FAILED_FORMULAS)
            return Problem(place, Outcome.LEFT_OUT, f"the {role} is {own[role]}, which a formula gives when it fails")
        qid, duration = own.get("qid"), own.get("duration")
        absent = marks.is_absent(own.get("absent"))
        if absent and not any(map(str.isdigit, f"{start}{end}")):  # a dash or n/a stands for no time
            start = end = None
        spans: tuple[Span, ...] = (self._span(start, end, place, own.get("fps")),) if start or end else ()
        spans, wrong = (
            self._right_and_wrong(spans, own["wrong"], place, own.get("fps")) if own.get("wrong") else (spans, ())
        )
        return Label(
            (int(qid) if _WHOLE_NUMBER.fullmatch(qid) else qid) if qid else number,
            query.strip(),
            video,
            spans,
            self._duration(duration, place, own.get("fps")) if duration else None,
            own.get("group") or None,
            {name: _value(cells[at]) for at, name in self._others if at < len(cells) and cells[at]},
            place,
            absent=absent,
            wrong=wrong,
        )

    def _right_and_wrong(
        self, spans: tuple[Span, ...], cell: str, place: str, fps: str | None
    ) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
        """A cell of the column for wrong spans lists them, or says with a yes that the row's own is one."""
        answer = marks.yes_or_no(cell)
        if answer and not spans:
            raise RowError("the row is marked wrong but has no times; give them, or mark it absent")
        if answer is not None:
            return ((), spans) if answer else (spans, ())
        pairs = marks.typed_pairs(cell)
        return spans, tuple(Span(*(self._times.seconds("wrong", it, place, fps) for it in pair)) for pair in pairs)

    def _span(self, start: str | None, end: str | None, place: str, fps: str | None) -> Span:
        if not (start and end):
            raise RowError(f"the {'end' if start else 'start'} is blank; give both times, or neither")
        span = Span(self._times.seconds("start", start, place, fps), self._times.seconds("end", end, place, fps))
        if span.end < 1 and self._times.units["end"] is None and _looks_like_days(span) and not self._times.timecode:
            raise RowError(
                f"the span {start} to {end} is shorter than a frame; "
                f"the times are probably fractions of a day: add {setting('time_unit', 'days')}"
            )
        return span

    def _duration(self, text: str, place: str, fps: str | None) -> float | None:
        try:
            return self._times.seconds("duration", text, place, fps)
        except RowError:
            self._doubts.append(Problem(place, Outcome.DOUBTFUL, f"the duration is {shown(text)}, and is not used"))
            return None

    def _round_its_instant(self, row: Row) -> Row:
        """These tools mark instants too, which get one row's worth of time."""
        longest = 1.01 / self._times.fps if self._times.timecode and self._times.fps else 0
        if isinstance(row, Problem) or not row.spans or not 0 <= row.spans[0].length <= longest:
            return row
        instant, half = row.spans[0].start, self._footage.seconds_per_row / 2
        return replace(row, spans=(Span(round(instant - half, 6), round(instant + half, 6)),))

    def _without_lengths(self, sheet: Sheet) -> Sheet:
        """The sheet without its duration column, where that is not about the video."""
        if "duration" not in sheet.columns or "duration" in self._reading.columns:
            return sheet
        header = sheet.header[sheet.columns["duration"]]
        unused = replace(sheet, columns={role: at for role, at in sheet.columns.items() if role != "duration"})
        if sheet.unit("duration") == "frames" and self._reading.fps is None and "fps" not in sheet.columns:
            self._notes.append(f"and {shown(header)} is not used without its rate")
            return unused
        if name_and_unit(header)[0].startswith("video") or not {"start", "end"} <= sheet.columns.keys():
            return sheet
        times, timed = Times(sheet, self._reading), []
        for place, cells in sheet.sample:
            own = sheet.by_role(cells)
            with suppress(RowError):
                if own["start"] and own["end"] and own["duration"]:
                    start, end, length = (times.seconds(it, own[it], place, own.get("fps")) for it in _OF_A_LABEL[2:5])
                    timed.append(Timed(own.get("video", ""), Span(start, end), length))
        if not (are_lengths(timed, self._reading.fps or 1) if timed else _has_no_numbers(sheet)):
            return sheet
        self._notes.append(f"and {shown(header)} is not the video's duration, so it is not used")
        return unused

    def _mind_lacking_times(self) -> None:
        needed = ("start",) if self._sheet.tool in (Tool.BORIS, Tool.VIA) else ("start", "end")
        lacking = [role for role in needed if role not in self._used]
        # With neither, and nothing that could be them, it is a list of queries to answer.
        could_be_times = len(self._others) >= 2 or any(_TIMES_HEADER.search(name) for _, name in self._others)
        if len(lacking) == 1 or (lacking and could_be_times):
            raise WhenaboutsError(
                f"{self._path} has no column for the {lacking[0]} among {', '.join(map(shown, self._sheet.header))}; "
                f"head it `{lacking[0]}` (empty for queries without spans), "
                f"or add {setting('columns', {lacking[0]: 'HEADER'})}"
            )

    def _mind_formulas(self, uncomputed: dict[int, str]) -> None:
        if names := [name for at, name in uncomputed.items() if at in self._used.values()]:
            raise RowError(
                f"the formula in {' and '.join(names)} was never computed; "
                "open the workbook in Excel or LibreOffice and save it"
            )

    def _only_video(self) -> str:
        """The video of a table that names none: the only one given, or the one named as the sheet or the file is."""
        sheet, videos = self._sheet, self._footage.videos()
        titles = [sheet.worksheet.title] if sheet.worksheet else []
        named = [video for video in videos if any(could_be_one_video(video, it) for it in [*titles, self._path.stem])]
        fitting = named or videos
        cells = [cells[at].strip() for _, cells in sheet.sample for at, _ in self._others if at < len(cells)]
        names_videos = sheet.tool is Tool.NONE and any(cell.lower().endswith(tuple(VIDEO_SUFFIXES)) for cell in cells)
        if len(fitting) == 1 and not names_videos:
            return fitting[0]
        column = f"head it `video`, or add {setting('columns', {'video': 'HEADER'})}"
        one = f"give the one video that it is about as {setting('videos')} or {setting('durations')}"
        cure = one if sheet.tool else column if names_videos else f"{column}, or {one}"
        raise WhenaboutsError(
            f"{self._path} has no column for the video among {', '.join(map(shown, sheet.header[:12]))}; {cure}"
        )


def _has_no_numbers(sheet: Sheet) -> bool:
    """Whether the duration column holds only words, or formulas without results."""
    cells = [cell for _, row in sheet.sample if (cell := sheet.by_role(row)["duration"])]
    uncomputed = sheet.worksheet.uncomputed.values() if sheet.worksheet else ()
    if cells:
        return not any(cell[0].isdigit() for cell in cells)
    return any(sheet.columns["duration"] in columns for columns in uncomputed)


def _looks_like_days(span: Span) -> bool:
    return 0 < span.length < _A_FRAME_SECONDS and any(round(time, 3) != time for time in span)


def _value(cell: str) -> Any:
    if cell[0] in "[{":
        with suppress(RowError):
            return parse_json(cell)
    return from_text(cell)
