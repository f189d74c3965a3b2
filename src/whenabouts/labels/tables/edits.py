"""Which cells of a sheet must change, for the changes asked of its labels."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from whenabouts.core.console import log
from whenabouts.core.spans import Span
from whenabouts.labels.cells import as_text
from whenabouts.labels.changes import Change, Changes
from whenabouts.labels.options import TIMECODE, Reading
from whenabouts.labels.problems import Problem, RowError, counted, shown
from whenabouts.labels.tables.boris import CONTINUED
from whenabouts.labels.tables.echoes import echoes
from whenabouts.labels.tables.entries import END_PLACE, entries
from whenabouts.labels.tables.headers import Tool
from whenabouts.labels.tables.sheets import Sheet, number_of
from whenabouts.labels.tables.spelling import Spelling
from whenabouts.labels.tables.times import Times

NewCells = dict[int, str | float]
"""By column. Times are text, as the table spells them."""


@dataclass
class Edits:
    width: int
    """The user's own columns; ours follow."""
    headers: list[str]
    """Ours."""
    time_columns: set[int]
    decimal_mark: str
    rows: dict[int, list[NewCells]] = field(default_factory=dict)
    """By line or row number: what changes in each copy of the row. With no copies, it is left out."""


def edits_for(sheet: Sheet, reading: Reading, changes: Changes) -> Edits:
    """`sheet.rows` is used up."""
    rows = list(sheet.rows)
    read = [entry for entry in entries(replace(sheet, rows=iter(rows))) if not isinstance(entry, Problem)]
    times = Times(sheet, reading)
    filled = [own[role] for _, _, own in read for role in ("start", "end") if own.get(role)]
    spelling = Spelling([cell for cell in filled if any(map(str.isdigit, cell))], times, sheet.delimiter)
    everything = [sheet.header, *(cells for _, cells in rows)]
    if sheet.worksheet:  # an empty cell that only has a style takes no room
        width = max(at + 1 for cells in everything for at, cell in enumerate(cells) if cell)
    else:
        width = max(map(len, everything))
    names = dict.fromkeys(name for change in changes.values() for name in change.columns)
    added = [name for name in names if name not in sheet.header]
    columns = {name: sheet.header.index(name) if name not in added else width + added.index(name) for name in names}
    time_columns = {sheet.columns[role] for role in ("start", "end") if role in sheet.columns}
    edits = Edits(width, list(map(as_text, added)), time_columns, spelling.mark)
    parts = defaultdict(list)
    for place, change in changes.items():
        parts[place.partition(CONTINUED)[0] if sheet.tool is Tool.BORIS else place].append((place, change))
    outdated: list[list[str]] = []
    for place, cells, own in read:
        if place not in parts:
            continue
        row = _Row(place, own, sheet, times, spelling)
        ours: NewCells = {
            columns[name]: as_text(value) if isinstance(value, str) else value
            for _, change in parts[place]
            for name, value in change.columns.items()
        }
        copies = list(row.copies(parts[place]))
        edits.rows[number_of(place)] = [row.cells(*copy) | ours for copy in copies]
        if not copies and parts[place][0][1].has_wrong:
            edits.rows[number_of(place)] = [{**dict.fromkeys(time_columns, ""), **ours}]
        if END_PLACE in own:
            edits.rows[number_of(own[END_PLACE])] = [{sheet.columns["start"]: end} if end else {} for _, end in copies]
        if own.get("start") and own.get("end") and any(start or end for start, end in copies):
            with suppress(RowError):  # a time that cannot be read has no echo
                outdated += filter(None, [echoes(sheet, cells, row.written(), times)])
    if outdated:
        headers = " and ".join(map(shown, dict.fromkeys(header for own in outdated for header in own)))
        log.warning(
            "only the times are corrected, so any typed value of %s is out of date in %s",
            headers,
            counted(len(outdated), "row"),
        )
    return edits


@dataclass
class _Row:
    """The origin of a row's times is what lies between its cells and the span that was read from them.

    So neither the videos nor their durations are needed again.
    """

    place: str
    own: dict[str, str]
    sheet: Sheet
    times: Times
    spelling: Spelling

    def copies(self, parts: list[tuple[str, Change]]) -> Iterator[tuple[str | None, str | None]]:
        """The start and end of each row that this one becomes; None for a cell that stays."""
        moving = [(place, change) for place, change in parts if change.moves]
        if not moving:
            yield None, None
        elif self._is_split(parts):
            yield self._outer_ends(moving)
        else:
            change = moving[0][1]
            yield from (self._moved(change.before[0] if change.before else None, span) for span in change.after)

    def cells(self, start: str | None, end: str | None) -> NewCells:
        columns = self.sheet.columns
        if "end" not in columns and self.sheet.tool is Tool.VIA and (start or end):
            return {columns["start"]: f"[{start or self.own['start']},{end or self.own['end']}]"}
        return {columns[role]: text for role, text in (("start", start), ("end", end)) if text and role in columns}

    def written(self) -> Span:
        start, end = (self.times.seconds(it, self.own[it], self.place, self.own.get("fps")) for it in ("start", "end"))
        return Span(start, end)

    def _text(self, role: str, seconds: float) -> str:
        return self.spelling.text(seconds, self.own.get(role) or self.spelling.model, role, self.own.get("fps"))

    def _moved(self, before: Span | None, after: Span) -> tuple[str | None, str | None]:
        if before is None:
            timecode = TIMECODE.fullmatch(self.spelling.model)
            hour = timecode and f"{timecode[1]}:00:00{';' if ';' in timecode[0] else ':'}00"
            origin = self.times.seconds("start", hour, self.place, self.own.get("fps")) if hour else 0
            return self._text("start", after.start + origin), self._text("end", after.end + origin)
        written = self.written()
        is_instant = before.length > written.length + 1e-3
        origin = written.start - (sum(before) / 2 if is_instant else before.start)
        if is_instant and self.sheet.tool is Tool.BORIS and "end" not in self.sheet.columns:
            return self._text("start", sum(after) / 2 + origin), None  # its one cell can hold only an instant
        start, end = (
            self._text(role, max(new, 0) + origin) if is_instant or new != old else None
            for role, old, new in zip(("start", "end"), before, after, strict=True)
        )
        if (start or self.own["start"]) == (end or self.own["end"]):  # both were rounded to one frame
            is_timecode = TIMECODE.fullmatch(self.own["end"])
            rate = (self.times.fps or 1) if is_timecode else self.times.rate("end", self.own.get("fps"))
            rate = rate if rate > 1 else 100
            end = self._text("end", after.end + origin + 1 / rate)
        return start, end

    def _is_split(self, parts: list[tuple[str, Change]]) -> bool:
        """Whether BORIS's event runs across files, so that a label is only part of the row."""
        place, change = parts[0]
        if self.sheet.tool is not Tool.BORIS or not change.before:
            return False
        return len(parts) > 1 or place != self.place or change.before[0].length < self.written().length - 1e-3

    def _outer_ends(self, parts: list[tuple[str, Change]]) -> tuple[str | None, str | None]:
        written, start, end = self.written(), None, None
        for place, change in parts:
            before, after = change.before[0], change.after[0] if len(change.after) == 1 else None
            is_first = place == self.place
            if after and is_first and after.start != before.start:
                start = self._text("start", written.start + after.start - before.start)
            if after and not is_first and after.end != before.end:
                end = self._text("end", written.end + after.end - before.end)
            if not after or (after.end != before.end if is_first else after.start != before.start):
                log.warning("%s: the event runs across files, so only its first and last times can be changed", place)
        return start, end
