"""What `detect` wrote, as JSON or CSV, under the names that the labels give their videos."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, did_you_mean
from whenabouts.core.moments import Moment
from whenabouts.labels import values
from whenabouts.labels.label import Label, sentence_of
from whenabouts.labels.problems import RowError, counted, shown
from whenabouts.labels.tables.headers import Roles
from whenabouts.labels.tables.sheets import read_sheets
from whenabouts.labels.textfiles import numbered_lines, parse_json, read_text
from whenabouts.video.names import match_names

_KEYS = "query", "video", "start", "end", "score"


def holds_detections(path: Path, encoding: str | None) -> bool:
    """Rather than predictions, which are an object on each line."""
    first = _first_line(path, encoding)
    return first.startswith("[") or (not first.startswith("{") and "score" in first.casefold())


def read(path: Path, encoding: str | None) -> list[Moment]:
    records: Iterable[tuple[str, Any]]
    place, detections = "", []
    try:
        if _first_line(path, encoding).startswith("["):
            records = ((f"item {at}", it) for at, it in enumerate(parse_json(read_text(path, encoding)), 1))
        else:
            [sheet], _ = read_sheets(path, Roles({key: [key] for key in _KEYS}, {}), encoding)
            rows = ((line, sheet.by_role(cells)) for line, cells in sheet.filled_rows())
            records = (
                (line, own | {it: own[it].replace(",", ".") for it in own.keys() & _KEYS[2:]}) for line, own in rows
            )
        for where, record in records:
            place = f", {where}"
            detections.append(_moment(values.mapping(record, "a detection")))
    except RowError as error:
        raise WhenaboutsError(f"{path}{place}: {error}") from error
    return detections


def _first_line(path: Path, encoding: str | None) -> str:
    return next((line.lstrip() for _, line in numbered_lines(path, encoding)), "")


def _moment(record: Mapping[str, Any]) -> Moment:
    if lacking := [key for key in _KEYS if key not in record]:
        raise RowError(f"there is no `{lacking[0]}`; give the labels first, and then what `detect` or `predict` wrote")
    start, end, score = (values.number(record[key], key) for key in _KEYS[2:])
    if not math.isfinite(start + end + score) or end < start:
        raise RowError("a detection needs finite numbers, and an end that is not before its start")
    video = str(values.identifier(record["video"], "video"))
    return Moment(video, start, end, score, query=values.sentence(record["query"], "query"))


def of_labels(detections: Sequence[Moment], labels: Sequence[Label], origin: str) -> list[Moment]:
    """The detections of the labels' classes in the labels' videos, which `detect` names by their full paths."""
    names: dict[str, list[str]] = {}
    wanted = dict.fromkeys(label.video for label in labels)
    for ours, theirs in match_names(wanted, {moment.video for moment in detections}, "the detections").items():
        names.setdefault(theirs, []).append(ours)
    classes = {label.sentence for label in labels}
    queries = {query: sentence_of(query) in classes for query in dict.fromkeys(it.query or "" for it in detections)}
    for noun, known, own in (
        ("video", {moment.video: moment.video in names for moment in detections}, wanted),
        ("query", queries, {label.query for label in labels}),
    ):
        if unknown := [name for name, is_known in known.items() if not is_known]:
            example = shown(unknown[0]) + did_you_mean(unknown[0], own)
            if len(unknown) == len(known):
                raise WhenaboutsError(f"no detection has a {noun} that {origin} names; one has {example}")
            ignored = sum(not known[it.video if noun == "video" else it.query or ""] for it in detections)
            log.warning(
                "ignored %s whose %s no label has, such as %s; to count them as false, add a label marked absent",
                *(counted(ignored, "detection"), noun, example),
            )
    return [
        replace(moment, video=name)
        for moment in detections
        if queries[moment.query or ""]
        for name in names.get(moment.video, ())
    ]
