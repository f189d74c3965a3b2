"""CSV, TSV and xlsx files as rows of text under a header whose columns have roles."""

import csv
import datetime
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError, did_you_mean, setting
from whenabouts.core.spans import clock_text
from whenabouts.labels import limits
from whenabouts.labels.cells import from_text
from whenabouts.labels.problems import shown
from whenabouts.labels.textfiles import open_text

WORKBOOK_SUFFIXES = ".xlsx", ".xlsm"
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_UNIT = re.compile(
    r"(?P<name>.+?)(?: in)?? "
    r"(?:s|secs?|seconds|(?:h+ )?m+ ss|(?P<milliseconds>ms|msec|milliseconds)|(?P<frames>frames?))"
)

Cells = tuple[str, list[str]]
"""A row's place, and its cells."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    columns: dict[str, int]
    """The column of each role that was found."""
    rows: Iterator[Cells]
    delimiter: str = ""

    def by_role(self, cells: list[str]) -> dict[str, str]:
        return {role: from_text(cells[at].strip()) if at < len(cells) else "" for role, at in self.columns.items()}

    def unit(self, role: str) -> str | None:
        """`milliseconds` or `frames`, where the role's header says so."""
        return name_and_unit(self.header[self.columns[role]])[1]


@dataclass(frozen=True)
class Roles:
    usual: Mapping[str, Sequence[str]]
    """Each role's usual headers, the likeliest first. The first two roles must be present."""
    chosen: Mapping[str, str]

    def columns(self, header: Sequence[str]) -> dict[str, int]:
        written = [cell.strip().casefold() for cell in header]
        chosen = {role: name.strip().casefold() for role, name in self.chosen.items()}
        found = {role: written.index(name) for role, name in chosen.items() if name in written}
        names = ["" if index in found.values() else name_and_unit(cell)[0] for index, cell in enumerate(header)]
        for role in self.usual.keys() - chosen.keys():
            if usual := next((name for name in self.usual[role] if name in names), None):
                # Of `start_frame` and `start_seconds`, the one that needs no conversion.
                namesakes = [index for index, name in enumerate(names) if name == usual]
                found[role] = min(namesakes, key=lambda index: name_and_unit(header[index])[1] is not None)
        return found

    def lacking(self, columns: Mapping[str, int]) -> list[str]:
        return [role for role in dict.fromkeys([*list(self.usual)[:2], *self.chosen]) if role not in columns]


def name_and_unit(header: str) -> tuple[str, str | None]:
    """`Start Time (ms)` gives `("starttime", "milliseconds")`."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:100]).casefold()))
    timed = _UNIT.fullmatch(words)
    unit = timed and next((unit for unit in ("milliseconds", "frames") if timed[unit]), None)
    return (timed["name"] if timed else words).replace(" ", ""), unit


def read_sheets(path: Path, roles: Roles, encoding: str | None) -> list[Sheet]:
    """The table of a text file, or every sheet of a workbook that has the columns needed."""
    for role in roles.chosen.keys() - roles.usual.keys():
        raise WhenaboutsError(f"{setting('columns')} has no role {role!r}; the roles are {', '.join(roles.usual)}")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        candidates = [_under_header(rows, roles) for rows in _worksheets(path)]
    else:
        trials = {mark: _under_header(_text_rows(path, encoding, mark, strict=False), roles) for mark in _DELIMITERS}
        mark = max(trials, key=lambda mark: (len(trials[mark].columns), len(trials[mark].header)))
        candidates = [_under_header(_text_rows(path, encoding, mark, strict=True), roles, mark)]
    sheets = [sheet for sheet in candidates if not roles.lacking(sheet.columns)]
    if not sheets:
        raise _lacking(path, max(candidates, key=lambda sheet: len(sheet.columns)), roles)
    for sheet in candidates:
        if roles.lacking(sheet.columns) and {"start", "end"} <= sheet.columns.keys():  # labels, not a sheet of notes
            raise _lacking(path, sheet, roles)
    for sheet in sheets:
        ((commonest, count),) = Counter(filter(None, sheet.header)).most_common(1)
        if count > 1:
            raise WhenaboutsError(f"{path} has two columns named {shown(commonest)}; rename one")
    return sheets


def _lacking(path: Path, sheet: Sheet, roles: Roles) -> WhenaboutsError:
    if not sheet.header:
        return WhenaboutsError(f"{path} is empty")
    role = roles.lacking(sheet.columns)[0]
    if role in roles.chosen:
        name = roles.chosen[role]
        return WhenaboutsError(f"{path} has no column {name!r}{did_you_mean(name, sheet.header)}")
    return WhenaboutsError(
        f"{path} has no column for the {role} among {', '.join(map(shown, sheet.header[:12]))}; "
        f"head it `{roles.usual[role][0]}`, or add {setting('columns', {role: 'HEADER'})}"
    )


def _under_header(rows: Iterator[Cells], roles: Roles, delimiter: str = "") -> Sheet:
    """The header is the earliest row that names most roles; what stands above it is a title."""
    top = list(islice(rows, _ROWS_ABOVE_HEADER))
    found = [roles.columns(cells) for _, cells in top]
    if not top:
        return Sheet([], {}, rows)
    best = max(range(len(top)), key=lambda row: (not roles.lacking(found[row]), len(found[row])))
    return Sheet([cell.strip() for cell in top[best][1]], found[best], chain(top[best + 1 :], rows), delimiter)


def _text_rows(path: Path, encoding: str | None, delimiter: str, strict: bool) -> Iterator[Cells]:
    with open_text(path, encoding, newline="") as stream:
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield f"line {line}", cells
                line = reader.line_num + 1
        except csv.Error as error:
            if strict:
                raise WhenaboutsError(
                    f"{path}, line {line}: a quote is left open or a cell is huge ({error})"
                ) from error


def _worksheets(path: Path) -> list[Iterator[Cells]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):  # of styles, which do not matter
            sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
            tables = []
            for sheet in sheets:
                sheet.reset_dimensions()  # some writers state them wrongly, which would hide rows
                prefix = f"sheet {sheet.title!r} " if len(sheets) > 1 else ""
                numbered = enumerate(sheet.iter_rows(values_only=True), 1)
                rows = ((f"{prefix}row {number}", list(map(_cell_text, row))) for number, row in numbered)
                tables.append([(place, cells) for place, cells in rows if "".join(cells).strip()])
    except WhenaboutsError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML layers raise
        raise WhenaboutsError(f"{path} cannot be read as a workbook ({error}); save it again as xlsx") from error
    return [iter(table) for table in tables or [[]]]


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        return clock_text(value.total_seconds(), 3, with_hours=True)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
