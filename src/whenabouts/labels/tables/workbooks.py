"""The sheets of an xlsx workbook, as the text that a spreadsheet shows."""

import datetime
import re
import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import clock_text
from whenabouts.labels import limits

WORKBOOK_SUFFIXES = ".xlsx", ".xlsm"
# openpyxl's streaming reader tells neither of merged cells nor whether a sheet has formulas.
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=[\"']([A-Z]+\d+:[A-Z]+\d+)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")

Cells = tuple[str, list[str]]
"""A row's place, and its cells."""


@dataclass(frozen=True)
class Worksheet:
    title: str
    hidden: bool
    part: str
    """Its file within the workbook."""
    rows: list[Cells] = field(default_factory=list)
    uncomputed: dict[str, dict[int, str]] = field(default_factory=dict)
    """By place and column: the name, such as `C4`, of each cell whose formula has no saved result."""
    merged: set[tuple[int, int]] = field(default_factory=set)
    """The row number and column of each cell that is merged with one above or below it."""


def read_worksheets(path: Path) -> list[Worksheet]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):  # of styles
            limits.check_size(path, sum(member.file_size for member in archive.infolist()))
            with path.open("rb") as stream, path.open("rb") as again:
                sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
                formulas = load_workbook(again, read_only=True).worksheets
                return [
                    _worksheet(sheet, twin, archive, f"sheet {sheet.title!r} " if len(sheets) > 1 else "")
                    for sheet, twin in zip(sheets, formulas, strict=True)
                ]
    except WhenaboutsError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML layers raise
        raise WhenaboutsError(f"{path} cannot be read as a workbook ({error}); save it again as xlsx") from error


def _worksheet(sheet: Any, formulas: Any, archive: zipfile.ZipFile, prefix: str) -> Worksheet:
    read = Worksheet(sheet.title, sheet.sheet_state != "visible", sheet._worksheet_path)
    xml = archive.read(read.part)
    for view in sheet, formulas:
        view.reset_dimensions()  # some writers state them wrongly, which would hide rows
    grid = {number: list(map(_cell_text, row)) for number, row in enumerate(sheet.iter_rows(values_only=True), 1)}
    if _FORMULA.search(xml):
        for cell in _uncomputed(sheet, formulas):
            read.uncomputed.setdefault(f"{prefix}row {cell.row}", {})[cell.column - 1] = cell.coordinate
    grid = {n: cells for n, cells in grid.items() if "".join(cells).strip() or f"{prefix}row {n}" in read.uncomputed}
    for reference in _MERGED.findall(xml):
        read.merged.update(_fill_down(grid, reference.decode()))
    read.rows.extend((f"{prefix}row {number}", cells) for number, cells in grid.items())
    return read


def _uncomputed(results: Any, formulas: Any) -> list[Any]:
    """The cells of formulas that a program wrote and no spreadsheet has worked out."""
    pairs = [
        (cell, result)
        for row, result_row in zip(formulas.iter_rows(), results.iter_rows(), strict=True)
        for cell, result in zip(row, result_row, strict=True)
        if cell.data_type == "f"
    ]
    if len(pairs) > 1 and all(result.value == 0 for _, result in pairs):  # XlsxWriter's stand-in for a result
        return [cell for cell, _ in pairs]
    return [cell for cell, result in pairs if result.value is None and result.data_type != "str"]


def _fill_down(grid: dict[int, list[str]], reference: str) -> list[tuple[int, int]]:
    """Give each row of a merged range the value that is shown across them all. Returns those cells."""
    from openpyxl.utils import range_boundaries

    column, top, _, bottom = range_boundaries(reference)
    if top == bottom or len(grid.get(top, ())) < column:
        return []
    numbers = [number for number in range(top, min(bottom, next(reversed(grid))) + 1) if number in grid]
    for number in numbers:
        grid[number] += [""] * (column - len(grid[number]))
        grid[number][column - 1] = grid[top][column - 1]
    return [(number, column - 1) for number in numbers]


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        return clock_text(value.total_seconds(), 3, with_hours=True)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
