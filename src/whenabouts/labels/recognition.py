"""Which format a label file has, by its suffix and its first lines."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.formats import charades, elan, folder, json_documents, jsonl, subtitles, table
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row
from whenabouts.labels.tables.footage import Footage
from whenabouts.labels.tables.workbooks import WORKBOOK_SUFFIXES
from whenabouts.labels.textfiles import open_text

CHARADES = "Charades-STA"
_BY_SUFFIX = {".vtt": "WebVTT", ".srt": "SRT", ".eaf": "ELAN"} | dict.fromkeys(
    (".csv", ".tsv", *WORKBOOK_SUFFIXES), table.NAME
)
_PARSERS: dict[str, Callable[[Path, Reading], Iterable[Row]]] = {
    "a folder": folder.parse,
    "WebVTT": subtitles.parse,
    "SRT": subtitles.parse,
    "ELAN": elan.parse,
    "JSON Lines": jsonl.parse,
    CHARADES: charades.parse,
}
_HEAD_CHARACTERS = 2**16
_JSON_LINES = re.compile(r"\{[^\n]*\}\s*\n\s*\{")


def parse(path: Path, reading: Reading, footage: Footage | None = None) -> tuple[str, Iterable[Row]]:
    """The name of the file's format, and its rows."""
    name = format_of(path, reading)
    if name == table.NAME:
        return name, table.parse(path, reading, footage)
    return json_documents.parse(path, reading) if name == "JSON" else (name, _PARSERS[name](path, reading))


def format_of(path: Path, reading: Reading) -> str:
    """`JSON` stands for all the formats that only the parsed document tells apart."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return "a folder"
    if not path.is_file():
        raise WhenaboutsError(f"cannot read {path}: {'not a plain file' if path.exists() else 'no such file'}")
    if suffix in (".xls", ".ods", ".numbers"):
        raise WhenaboutsError(f"{path}: {suffix} workbooks are not read; save it as .xlsx or CSV")
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    with open_text(path, reading.encoding) as stream:
        head = stream.read(_HEAD_CHARACTERS).lstrip()
    if not head.startswith("[") and (suffix in (".jsonl", ".ndjson") or _JSON_LINES.match(head)):
        return "JSON Lines"
    if suffix == ".json" or head.startswith(("{", "[")):
        return "JSON"
    if head.startswith("WEBVTT"):
        return "WebVTT"
    return CHARADES if "##" in head and charades.LINE.search(head) else table.NAME
