"""Changing cells of an xlsx workbook in its own XML.

Saving it through openpyxl would drop every formula's result, and the charts and pictures.
"""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape, unescape

from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, get_column_letter

from whenabouts.core.console import log
from whenabouts.labels.cells import clock_seconds
from whenabouts.labels.tables.edits import Edits, NewCells
from whenabouts.labels.tables.sheets import Sheet, number_of


def _element(name: str) -> re.Pattern[str]:
    return re.compile(
        rf"<(?P<prefix>(?:\w+:)?){name}(?P<attributes>\s[^>]*?)?(?:/>|>(?P<body>.*?)</(?P=prefix){name}>)", re.DOTALL
    )


_ROW, _CELL, _FORMULA = map(_element, ["row", "c", "f"])
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CALCULATION_ORDER = "xl/calcChain.xml"
_MENTION_OF_IT = re.compile(rb"<[^<>]*calcChain\.xml[^<>]*/>")

Row = dict[int, str]
"""Each cell's XML, by column."""


def write_workbook(source: Path, sheets: Sequence[tuple[Sheet, Edits]], out: Path) -> None:
    by_part = {sheet.worksheet.part: (sheet, edits) for sheet, edits in sheets if sheet.worksheet}
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(out, "w") as new:
        for member in old.infolist():
            content = old.read(member)
            if member.filename in by_part:
                content = _SheetEditor(content.decode(), *by_part[member.filename]).edited().encode()
            elif member.filename == _CALCULATION_ORDER:
                continue  # Excel builds it again, and calls a file damaged if it lists a formula that is gone
            elif member.filename in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
                content = _MENTION_OF_IT.sub(b"", content)
            elif member.filename == "xl/workbook.xml" and b"fullCalcOnLoad" not in content:
                content = re.sub(rb"(<(?:\w+:)?calcPr)\b", rb'\1 fullCalcOnLoad="1"', content)  # for what uses a time
            new.writestr(member, content)


def _attribute(element: re.Match[str] | None, name: str) -> str:
    found = re.search(rf"\s{name}=[\"']([^\"']*)", element["attributes"] or "") if element else None
    return found[1] if found else ""


def _name(column: int, number: int) -> str:
    return f"{get_column_letter(column + 1)}{number}"


def _named(cell: str, name: str) -> str:
    return re.sub(r"\A(<[\w:]+)([^>]*?)(?:\sr=[\"']\w+[\"']([^>]*))?>", rf'\1 r="{name}"\2\3>', cell)


class _SheetEditor:
    def __init__(self, xml: str, sheet: Sheet, edits: Edits) -> None:
        self._xml, self._sheet, self._edits = _with_own_formulas(xml), sheet, edits
        self._merged = sheet.worksheet.merged if sheet.worksheet else set()
        self._rows: dict[int, re.Match[str]] = {}
        number = 0
        for row in _ROW.finditer(self._xml):
            number = int(_attribute(row, "r") or number + 1)
            self._rows[number] = row
        self._prefix = row["prefix"]
        self._header = number_of(sheet.header_place)
        firsts = [(self._cells(number_of(place)), cells) for place, cells in sheet.sample[:50]]
        self._models = {
            at: xml[at] for xml, cells in reversed(firsts) for at in edits.time_columns & xml.keys() if cells[at]
        }
        """A filled cell of each column of times, for the type and style of one that was blank."""

    def edited(self) -> str:
        headers: NewCells = dict(enumerate(self._edits.headers, self._edits.width))
        wanted = self._edits.rows | ({self._header: [headers]} if headers else {})
        pieces, repeats, done, last = [], [], 0, max(self._rows)
        for number, row in self._rows.items():
            if number in wanted:
                first, *more = [self._changed(number, cells) for cells in wanted[number]] or [self._emptied(number)]
                pieces += [self._xml[done : row.start()], self._row_xml(row, number, first)]
                done = row.end()
                # Rows that moved down would leave formulas, merges and notes behind, so copies go at the end.
                repeats += [(row, {at: _FORMULA.sub("", cell) for at, cell in cells.items()}) for cells in more]
        end = self._rows[last].end()
        pieces.append(self._xml[done:end])
        pieces += [self._row_xml(row, number, cells) for number, (row, cells) in enumerate(repeats, last + 1)]

        def widened(size: re.Match[str]) -> str:
            width = max(column_index_from_string(size[2]), self._edits.width + len(headers))
            return size[1] + _name(width - 1, last + len(repeats))

        xml = "".join(pieces) + self._xml[end:]
        return re.sub(r"(<(?:\w+:)?dimension ref=\"[A-Z]+\d+:)([A-Z]+)\d+", widened, xml, count=1)

    def _cells(self, number: int) -> Row:
        cells, column = {}, -1
        for cell in _CELL.finditer(self._rows[number]["body"] or ""):
            letters = _attribute(cell, "r").rstrip("0123456789")
            column = column_index_from_string(letters) - 1 if letters else column + 1
            cells[column] = cell[0]
        return cells

    def _row_xml(self, like: re.Match[str], number: int, cells: Row) -> str:
        attributes = re.sub(r"\s(?:r|spans)=[\"'][^\"']*[\"']", "", like["attributes"] or "")
        body = "".join(_named(cells[at], _name(at, number)) for at in sorted(cells))
        return f'<{self._prefix}row r="{number}"{attributes}>{body}</{self._prefix}row>'

    def _emptied(self, number: int) -> Row:
        """A row that is left out stays as a blank one, but for cells that other rows share."""
        return {at: cell for at, cell in self._cells(number).items() if (number, at) in self._merged}

    def _changed(self, number: int, new: NewCells) -> Row:
        cells, times = self._cells(number), self._edits.time_columns
        if any((number, at) in self._merged for at in times & new.keys()):
            log.warning("row %s: its times are merged with another row's, and are left as they were", number)
            new = {at: value for at, value in new.items() if at not in times}
        if times & new.keys():  # an end that is worked out from the start must not follow it
            cells |= {at: _FORMULA.sub("", cells[at]) for at in times & cells.keys()}
        for at, value in new.items():
            old = _CELL.match(cells.get(at, ""))
            if number == self._header:
                old = _CELL.match(cells.get(self._edits.width - 1, ""))
            elif at in times:
                old = old if old and old["body"] else _CELL.match(self._models.get(at, ""))
                value = _as_number(value) if _attribute(old, "t") in ("", "n") else value
            cells[at] = self._cell_xml(value, _attribute(old, "s"))
        return cells

    def _cell_xml(self, value: str | float, style: str) -> str:
        x, style = self._prefix, f' s="{style}"' if style else ""
        if value == "":
            return f"<{x}c{style}/>"
        if isinstance(value, str):
            text = f'<{x}t xml:space="preserve">{escape(_NOT_IN_XML.sub("", value))}</{x}t>'
            return f'<{x}c{style} t="inlineStr"><{x}is>{text}</{x}is></{x}c>'
        kind = ' t="b"' * isinstance(value, bool)
        return f"<{x}c{style}{kind}><{x}v>{value + 0}</{x}v></{x}c>"


def _as_number(time: str | float) -> str | float:
    """A spreadsheet keeps a clock time as a fraction of a day."""
    text = str(time).replace(",", ".")
    if (seconds := clock_seconds(text)) is not None:
        return seconds / 86_400
    return float(text) if re.fullmatch(r"-?[\d.]+", text) else time


def _with_own_formulas(xml: str) -> str:
    """Excel stores a filled-down formula in its first cell only, which a correction may replace."""
    shared: dict[str, Translator] = {}

    def own(cell: re.Match[str]) -> str:
        formula, name = _FORMULA.search(cell[0]), _attribute(cell, "r")
        if not formula or not name or _attribute(formula, "t") != "shared":
            return cell[0]
        if formula["body"]:
            shared[_attribute(formula, "si")] = Translator("=" + unescape(formula["body"], {"&quot;": '"'}), name)
        text = escape(shared[_attribute(formula, "si")].translate_formula(name)[1:])
        return cell[0].replace(formula[0], f"<{cell['prefix']}f>{text}</{cell['prefix']}f>")

    return _CELL.sub(own, xml) if 't="shared"' in xml else xml
