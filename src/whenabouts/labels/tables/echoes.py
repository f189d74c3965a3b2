"""Columns that repeat a row's times in another form, which a correction leaves out of date."""

from collections.abc import Sequence
from contextlib import suppress

from whenabouts.core.spans import Span
from whenabouts.labels.cells import Numbers
from whenabouts.labels.problems import RowError
from whenabouts.labels.tables.headers import HEADERS, name_and_unit
from whenabouts.labels.tables.sheets import Sheet
from whenabouts.labels.tables.times import Times

_TIMES = {*HEADERS["start"], *HEADERS["end"], "imageindexstart", "imageindexstop"}  # the last two are BORIS's frames
_LENGTHS = {"duration", "length", "dur"}


def echoes(sheet: Sheet, cells: Sequence[str], written: Span, times: Times) -> list[str]:
    """The headers of a row's other cells that hold its start, end or length. `written` is its span as it stands."""
    used = {sheet.columns.get(role) for role in ("video", "query", "start", "end")}
    return [
        header
        for at, (header, cell) in enumerate(zip(sheet.header, cells, strict=False))
        if at not in used and cell.strip()[:1].isdigit() and _is_echo(header, cell.strip(), written, times)
    ]


def _is_echo(header: str, cell: str, written: Span, times: Times) -> bool:
    name, unit = name_and_unit(header)
    if name not in _LENGTHS:
        return name in _TIMES
    lengths = []  # under these headers it may be the video's duration, so the value decides
    if (number := Numbers().read(cell, "")) is not None:
        lengths.append(number / {"milliseconds": 1000, "frames": times.fps or 1}.get(unit or "", 1))
    with suppress(RowError):
        lengths.append(times.seconds("end", cell, ""))
    return any(abs(length - written.length) < 1 for length in lengths)
