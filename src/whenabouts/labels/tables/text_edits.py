"""Changing cells of a CSV or TSV file in place, so that every other byte stays."""

import re
from collections.abc import Iterable
from pathlib import Path

from whenabouts.labels.tables.edits import Edits, NewCells
from whenabouts.labels.tables.sheets import Sheet, number_of
from whenabouts.labels.textfiles import mark_and_encoding, open_text


def edited_text(path: Path, encoding: str | None, sheet: Sheet, rows: Iterable[str], edits: Edits) -> bytes:
    """`rows` are the places of the rows below the header."""
    with open_text(path, encoding, newline="") as stream:
        lines = list(stream)
    delimiter, header_line = sheet.delimiter, number_of(sheet.header_place)
    numbers = [header_line, *map(number_of, rows)]
    line_end = lines[header_line - 1][len(lines[header_line - 1].rstrip("\r\n")) :] or "\n"
    field = re.compile(rf' *"(?:[^"]+|"")*+"|[^{re.escape(delimiter)}\r\n]*')
    header: list[str] = []
    for number, following in zip(numbers, [*numbers[1:], len(lines) + 1], strict=True):
        if number not in edits.rows and not edits.headers:
            continue
        fields, rest = _split("".join(lines[number - 1 : following - 1]), field, delimiter)
        header = header or fields
        quotes_all = all(it.lstrip().startswith('"') for it in fields if it)
        copies = edits.rows.get(number, [{}])
        if edits.headers:
            is_header = fields == header
            fields = fields + [""] * (edits.width + len(edits.headers) - len(fields))
            copies = [dict(enumerate(edits.headers, edits.width))] if is_header else copies
        texts = [delimiter.join(_changed(fields, cells, delimiter, edits.decimal_mark, quotes_all)) for cells in copies]
        lines[number - 1 : following - 1] = [""] * (following - number)
        lines[number - 1] = line_end.join(texts) + (rest if texts else re.sub(r"\A(?:\r\n|\r|\n)", "", rest))
    mark, encoding = mark_and_encoding(path, encoding)
    # Only a cell of ours can hold a character that the encoding lacks.
    return mark + "".join(lines).encode(encoding, "replace").removeprefix("".encode(encoding))


def _split(text: str, field: re.Pattern[str], delimiter: str) -> tuple[list[str], str]:
    """A row's fields as they are written, and what follows it: its line end and any blank rows."""
    fields, at = [], 0
    while found := field.match(text, at):
        fields.append(found[0])
        at = found.end()
        if not text.startswith(delimiter, at):
            break
        at += 1
    return fields, text[at:]


def _changed(fields: list[str], cells: NewCells, delimiter: str, decimal_mark: str, quotes_all: bool) -> list[str]:
    fields = fields + [""] * (max(cells, default=0) + 1 - len(fields))
    for at, value in cells.items():
        old = fields[at]
        text = value if isinstance(value, str) else str(value).replace(".", decimal_mark)
        was_quoted = old.lstrip().startswith('"') if old else quotes_all
        if was_quoted or any(special in text for special in (delimiter, '"', "\r", "\n")):
            text = '"' + text.replace('"', '""') + '"'
        fields[at] = old[: len(old) - len(old.lstrip(" "))] + text
    return fields
