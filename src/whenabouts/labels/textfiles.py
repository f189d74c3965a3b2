"""Text and JSON from users' files, with failures that name the cause."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import from_json

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import replacing
from whenabouts.labels import limits
from whenabouts.labels.problems import RowError


@contextmanager
def open_text(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    try:
        limits.check_size(path, path.stat().st_size)
        with path.open(encoding="utf-8-sig", newline=newline) as stream:
            yield stream
    except UnicodeDecodeError as error:
        raise WhenaboutsError(f"{path} is not UTF-8 text; save it with that encoding ('CSV UTF-8' in Excel)") from error
    except OSError as error:
        raise WhenaboutsError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    with open_text(path) as stream:
        return stream.read()


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place: `("line 3", text)`."""
    with open_text(path) as stream:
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
