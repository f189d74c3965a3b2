"""Text and JSON from users' files, with failures that name the cause."""

import codecs
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import from_json

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import replacing
from whenabouts.labels import limits
from whenabouts.labels.problems import RowError

# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF8: "UTF-8",
    codecs.BOM_UTF32_LE: "UTF-32-LE",
    codecs.BOM_UTF32_BE: "UTF-32-BE",
    codecs.BOM_UTF16_LE: "UTF-16-LE",
    codecs.BOM_UTF16_BE: "UTF-16-BE",
}


def mark_and_encoding(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """A file's byte-order mark, if any, and its encoding: the mark's, else the one named, else UTF-8."""
    with path.open("rb") as stream:
        head = stream.read(4)
    return next((marked for marked in _MARKS.items() if head.startswith(marked[0])), (b"", encoding or "UTF-8"))


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    """A user's file as text, less its byte-order mark."""
    try:
        limits.check_size(path, path.stat().st_size)
        mark, encoding = mark_and_encoding(path, encoding)
        with path.open(encoding=encoding, newline=newline) as stream:
            stream.seek(len(mark))
            yield stream
    except UnicodeError as error:
        cure = f"name its encoding, as in {setting('encoding', 'windows-1252')}, or save it as UTF-8"
        raise WhenaboutsError(f"{path} is not {encoding} text; {cure}") from error
    except OSError as error:
        raise WhenaboutsError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as stream:
        return stream.read()


def numbered_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place: `("line 3", text)`."""
    with open_text(path, encoding) as stream:
        for number, line in enumerate(stream, 1):
            if not line.isspace():
                yield f"line {number}", line


def parse_json(text: str) -> Any:
    # Three times as quick as the standard parser, and it bounds nesting at 200 levels.
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion" in str(error):
            raise RowError("JSON is nested deeper than the limit of 200 levels") from error
        raise RowError(f"not valid JSON: {error}") from error


def parse_json_object(line: str) -> dict[str, Any]:
    try:
        record = parse_json(line.rstrip())
    except RowError as error:
        raise RowError(str(error).replace(" at line 1 ", " at ")) from error
    if not isinstance(record, dict):
        raise RowError("each line must be one JSON object")
    return record


def write_json_lines(records: Iterable[dict[str, Any]], path: Path) -> None:
    encode = json.JSONEncoder().encode
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(encode(record) + "\n" for record in records)
