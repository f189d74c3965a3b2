"""CSV, TSV and xlsx files as rows of text under a header whose columns have roles."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError, did_you_mean, setting
from whenabouts.labels.cells import from_text
from whenabouts.labels.problems import Outcome, Problem, shown
from whenabouts.labels.tables.headers import Roles, Tool, name_and_unit, tool_of
from whenabouts.labels.tables.workbooks import WORKBOOK_SUFFIXES, Cells, Worksheet, read_worksheets
from whenabouts.labels.textfiles import open_text

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_SAMPLED_ROWS = 1000


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    columns: dict[str, int]
    """The column of each role that was found."""
    rows: Iterator[Cells]
    header_place: str = ""
    sample: list[Cells] = field(default_factory=list)
    """The first of `rows`, from which to tell what a column holds."""
    title: str = ""
    """What stands above the header."""
    delimiter: str = ""
    """Of a text file."""
    worksheet: Worksheet | None = None

    @property
    def tool(self) -> Tool:
        return tool_of(self.header)

    def by_role(self, cells: list[str]) -> dict[str, str]:
        own = {role: cells[at].strip() if at < len(cells) else "" for role, at in self.columns.items()}
        return {role: from_text(text) for role, text in own.items()} if "'" in "".join(cells) else own

    def unit(self, role: str) -> str | None:
        """`milliseconds` or `frames`, where the role's header says so."""
        return name_and_unit(self.header[self.columns[role]])[1]

    def filled_rows(self) -> Iterator[Cells]:
        """The rows, less the header, which files joined end to end repeat."""
        header, first = self.header, self.header[0]
        return (row for row in self.rows if first not in row[1][0] or [cell.strip() for cell in row[1]] != header)

    def headers_of(self, roles: Iterable[str]) -> str:
        return ", ".join(f"{role} from {shown(self.header[self.columns[role]])}" for role in roles)


def number_of(place: str) -> int:
    """The line or row that a place names."""
    return int(place.rpartition(" ")[2])


def read_sheets(path: Path, roles: Roles, encoding: str | None) -> tuple[list[Sheet], list[Problem]]:
    """The table of a text file, or a workbook's visible sheets that have the columns needed; and those passed over."""
    for role in roles.chosen.keys() - roles.usual.keys():
        raise WhenaboutsError(f"{setting('columns')} has no role {role!r}; the roles are {', '.join(roles.usual)}")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        worksheets = [worksheet for worksheet in read_worksheets(path) if worksheet.rows]
        candidates = [replace(_under_header(iter(it.rows), roles), worksheet=it) for it in worksheets if not it.hidden]
        passed_over = {it.title: "it is hidden; unhide it to have it read" for it in worksheets if it.hidden}
        if passed_over and not candidates:
            raise WhenaboutsError(f"{path} has cells only in hidden sheets, such as {shown(worksheets[0].title)}")
    else:
        candidates, passed_over = [_text_sheet(path, roles, encoding)], {}
    sheets = [_sampled(sheet, roles) for sheet in candidates if not roles.lacking(sheet.columns)]
    if not sheets:
        if not any(sheet.header for sheet in candidates):
            raise WhenaboutsError(f"{path} is empty")
        raise WhenaboutsError(f"{path} {_lack(max(candidates, key=lambda sheet: len(sheet.columns)), roles)}")
    for sheet in candidates:
        if roles.lacking(sheet.columns) and sheet.worksheet:
            if {"start", "end"} <= sheet.columns.keys():  # labels, not a sheet of notes
                raise WhenaboutsError(f"{path}, sheet {sheet.worksheet.title!r} {_lack(sheet, roles)}")
            passed_over[sheet.worksheet.title] = f"it {_lack(sheet, roles)}"
    for sheet in sheets:
        ((commonest, count),) = Counter(filter(None, sheet.header)).most_common(1)
        if count > 1:
            raise WhenaboutsError(f"{path} has two columns named {shown(commonest)}; rename one")
    return sheets, [Problem(f"sheet {title!r}", Outcome.LEFT_OUT, cause) for title, cause in passed_over.items()]


def _lack(sheet: Sheet, roles: Roles) -> str:
    role = roles.lacking(sheet.columns)[0]
    if role in roles.chosen:
        name = roles.chosen[role]
        return f"has no column {name!r}{did_you_mean(name, sheet.header)}"
    return (
        f"has no column for the {role} among {', '.join(map(shown, sheet.header[:12]))}; "
        f"head it `{roles.usual[role][0]}`, or add {setting('columns', {role: 'HEADER'})}"
    )


def _under_header(rows: Iterator[Cells], roles: Roles) -> Sheet:
    """The header is the earliest row that names most roles; what stands above it is a title."""
    top = list(islice(rows, _ROWS_ABOVE_HEADER))
    found = [roles.columns(cells) for _, cells in top]
    if not top:
        return Sheet([], {}, rows)
    # One usual word, such as a video called `clip`, does not make a row the header.
    ranks = [
        (not roles.lacking(it), max(len(it), 1), any(cells[1:])) for it, (_, cells) in zip(found, top, strict=True)
    ]
    best = ranks.index(max(ranks))
    place, header = top[best]
    title = "\n".join("\t".join(cells) for _, cells in top[:best])
    return Sheet([cell.strip() for cell in header], found[best], chain(top[best + 1 :], rows), place, title=title)


def _sampled(sheet: Sheet, roles: Roles) -> Sheet:
    sample = list(islice(sheet.rows, _SAMPLED_ROWS))
    filled = {at for _, cells in sample for at, cell in enumerate(cells) if cell.strip()}
    if sheet.worksheet:
        filled.update(*sheet.worksheet.uncomputed.values())
    columns = roles.columns(sheet.header, set(range(len(sheet.header))) - filled)
    return replace(sheet, columns=columns, sample=sample, rows=chain(sample, sheet.rows))


def _text_sheet(path: Path, roles: Roles, encoding: str | None) -> Sheet:
    trials = {mark: _under_header(_text_rows(path, encoding, mark), roles) for mark in _DELIMITERS}
    mark = max(trials, key=lambda mark: (len(trials[mark].columns), len(trials[mark].header)))
    if not trials[mark].header:
        return trials[mark]
    # A title need not be proper CSV, but from the header on an open quote would swallow rows.
    line = number_of(trials[mark].header_place)
    with open_text(path, encoding) as stream:
        title = "".join(islice(stream, line - 1))
    rows = _text_rows(path, encoding, mark, strict_from=line)
    next(rows, None)
    return replace(trials[mark], rows=rows, delimiter=mark, title=title)


def _text_rows(path: Path, encoding: str | None, delimiter: str, strict_from: int = 0) -> Iterator[Cells]:
    with open_text(path, encoding, newline="") as stream:
        first = line = strict_from or 1
        lines = islice(stream, first - 1, None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=bool(strict_from))
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield f"line {line}", cells
                line = reader.line_num + first
        except csv.Error as error:
            if strict_from:
                raise WhenaboutsError(
                    f"{path}, line {line}: a quote is left open or a cell is huge ({error})"
                ) from error
