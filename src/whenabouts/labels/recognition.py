"""Which format a label file has, by its suffix and its first lines."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.formats import activitynet, charades, elan, jsonl, label_studio, subtitles, table
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row, RowError, shown
from whenabouts.labels.sheets import WORKBOOK_SUFFIXES
from whenabouts.labels.textfiles import open_text, parse_json, read_text

CHARADES = "Charades-STA"
_ONE_VIDEO_EACH = {
    ".vtt": ("WebVTT", subtitles.parse),
    ".srt": ("SRT", subtitles.parse),
    ".eaf": ("ELAN", elan.parse),
}
_HEAD_CHARACTERS = 2**16
_JSON_LINES = re.compile(r"\{[^\n]*\}\s*\n\s*\{")


def parse(path: Path, reading: Reading) -> tuple[str, Iterable[Row]]:
    """The name of the file's format, and its rows."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return "a folder", _folder_rows(path, reading)
    if not path.is_file():
        raise WhenaboutsError(f"cannot read {path}: {'not a plain file' if path.exists() else 'no such file'}")
    if suffix in _ONE_VIDEO_EACH:
        name, parser = _ONE_VIDEO_EACH[suffix]
        return name, parser(path, reading)
    if suffix in (".xls", ".ods", ".numbers"):
        raise WhenaboutsError(f"{path}: {suffix} workbooks are not read; save it as .xlsx or CSV")
    if suffix in (".csv", ".tsv", *WORKBOOK_SUFFIXES):
        return "table", table.parse(path, reading)
    with open_text(path, reading.encoding) as stream:
        head = stream.read(_HEAD_CHARACTERS).lstrip()
    if not head.startswith("[") and (suffix in (".jsonl", ".ndjson") or _JSON_LINES.match(head)):
        return "JSON Lines", jsonl.parse(path, reading)
    if suffix == ".json" or head.startswith(("{", "[")):
        return _parse_document(path, reading)
    if head.startswith("WEBVTT"):
        return "WebVTT", subtitles.parse(path, reading)
    if "##" in head and charades.LINE.search(head):
        return CHARADES, charades.parse(path, reading)
    return "table", table.parse(path, reading)


def _parse_document(path: Path, reading: Reading) -> tuple[str, Iterable[Row]]:
    text = read_text(path, reading.encoding)
    try:
        document = parse_json(text)
    except RowError as error:
        raise WhenaboutsError(f"{path}: {error}") from error
    records = document if isinstance(document, list) else [document]
    keys = records[0].keys() if records and isinstance(records[0], dict) else set()
    if "query" in keys and not isinstance(records[0]["query"], dict):
        return "JSON list", jsonl.parse_records(records, reading)
    if "data" in keys and keys & {"annotations", "completions", "predictions"}:
        return "Label Studio", label_studio.parse(records, reading)
    if not isinstance(document, dict):
        raise WhenaboutsError(f"{path} holds no labels in a known form; from Label Studio, export JSON, not JSON-MIN")
    # A parser keeps only the last entry under a key, which would lose a video's earlier labels unseen.
    videos = json.loads(text, object_pairs_hook=lambda pairs: [key for key, _ in pairs], parse_int=str, parse_float=str)
    if len(videos) > len(document):
        raise WhenaboutsError(f"{path} lists {shown(Counter(videos).most_common(1)[0][0])} twice; merge its entries")
    return "TACoS" if '"num_frames"' in text else "ActivityNet Captions", activitynet.parse(document, reading)


def _folder_rows(folder: Path, reading: Reading) -> Iterator[Row]:
    files = [file for file in sorted(folder.rglob("[!.]*")) if file.suffix.lower() in _ONE_VIDEO_EACH]
    if not files:
        raise WhenaboutsError(f"{folder} is a folder without {', '.join(_ONE_VIDEO_EACH)} files; name a label file")
    rows = ((file.relative_to(folder), row) for file in files for row in parse(file, reading)[1])
    for qid, (file, row) in enumerate(rows):
        place = f"{file} {row.place}"
        if isinstance(row, Label):
            named_by_file = file.suffix.lower() != ".eaf"
            video = (file.parent / row.video).as_posix() if named_by_file else row.video
            yield replace(row, qid=qid, video=video, place=place)
        else:
            yield row._replace(place=place)
