"""The formats whose file is one JSON value, told apart by its shape."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.changes import Changes
from whenabouts.labels.editing import Several, edited_json, rewrite_text
from whenabouts.labels.formats import activitynet, create_ml, detection, ego4d, jsonl, label_studio, via
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row, RowError, shown
from whenabouts.labels.textfiles import parse_json, read_text


class _Format(NamedTuple):
    name: str
    parse: Callable[[Any, Reading], Iterable[Row]]
    edit: Callable[[Any, Reading, Changes], None]
    """Changes the parsed document in place."""
    is_list: bool = False


def parse(path: Path, reading: Reading) -> tuple[str, Iterable[Row]]:
    """The name of the file's format, and its rows."""
    text = read_text(path, reading.encoding)
    try:
        document = parse_json(text)
        form = _format_of(document)
        if not form.is_list:
            _refuse_repeated_videos(path, text)
        elif isinstance(document, dict):
            document = [document]
        return form.name, list(form.parse(document, reading))
    except RowError as error:
        raise WhenaboutsError(f"{path}: {error}") from error


def rewrite(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    def edit(document: Any) -> None:
        form = _format_of(document)
        records = [document] if form.is_list and isinstance(document, dict) else document
        form.edit(records, reading, changes)
        if records is not document and isinstance(records[0], Several):
            document.clear()

    rewrite_text(source, reading.encoding, out, lambda text: edited_json(text, edit))


def _format_of(document: Any) -> _Format:
    first = document[0] if isinstance(document, list) and document else document
    keys = first.keys() if isinstance(first, dict) else set()
    if "query" in keys and not isinstance(first["query"], dict):
        return _Format("JSON list", jsonl.parse_records, jsonl.edit_records, is_list=True)
    if "data" in keys and keys & {"annotations", "completions", "predictions"}:
        return _Format("Label Studio", label_studio.parse, label_studio.edit, is_list=True)
    if not isinstance(document, dict):
        if isinstance(document, list) and any(map(create_ml.is_entry, document)):
            return _Format("Create ML", create_ml.FORMAT.parse, create_ml.FORMAT.edit, is_list=True)
        raise RowError("it holds no labels in a known form; from Label Studio, export JSON, not JSON-MIN")
    if isinstance(document.get("database"), dict) and "sentences" not in document["database"]:
        return _Format("YouCook2 or ActivityNet detection", detection.FORMAT.parse, detection.FORMAT.edit)
    if isinstance(document.get("videos"), list):
        return _Format("Ego4D NLQ", ego4d.FORMAT.parse, ego4d.FORMAT.edit)
    if keys >= {"file", "metadata", "attribute"}:
        return _Format("VIA", via.FORMAT.parse, via.FORMAT.edit)
    counts_frames = any(isinstance(entry, dict) and "num_frames" in entry for entry in document.values())
    return _Format("TACoS" if counts_frames else "ActivityNet Captions", activitynet.parse, activitynet.edit)


def _refuse_repeated_videos(path: Path, text: str) -> None:
    """A parser keeps only the last entry under a key, which would lose a video's earlier labels unseen."""

    def check(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise WhenaboutsError(f"{path} lists {shown(key)} twice; merge its entries")

    json.loads(text, object_pairs_hook=check, parse_int=str, parse_float=str)
