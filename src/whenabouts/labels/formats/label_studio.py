"""Label Studio's JSON export: each region is a label. Corrections go back as predictions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.formats.common import annotated_by, merge_spans, write_json
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, shown
from whenabouts.video import VIDEO_SUFFIXES

FIELD = "label_studio"
"""The carried field that holds what it takes to put a label back in its project."""
_MODEL = "whenabouts"
_TIME_KEYS = "start", "end", "ranges"
_ADDRESS = re.compile(r"/data/|[a-z][a-z\d+-]+://")
_UPLOAD_PREFIX = re.compile(r"^/data/upload/(?:\d+/)?(?:[\da-f]{8}-)?")
_NO_TIMES = {"start": None, "end": None}
_NEW_REGION = [
    {"from_name": "label", "to_name": "audio", "type": "labels", "value": {**_NO_TIMES, "labels": ["moment"]}},
    {"from_name": "sentence", "to_name": "audio", "type": "textarea", "value": {**_NO_TIMES, "text": None}},
]

Result = dict[str, Any]


def parse(tasks: list[Any], reading: Reading) -> list[Row]:
    rows: list[Row] = []
    for number, task in enumerate(tasks, 1):
        place = f"task {shown(task.get('id', number)) if isinstance(task, dict) else number}"
        try:
            rows += _task_rows(place, values.mapping(task, "the task"), reading.fps, number)
        except RowError as error:
            rows.append(Problem(place, Outcome.ERROR, str(error)))
    labels = [row for row in rows if isinstance(row, Label)]
    names = _video_names({label.video for label in labels})
    # Where the project has a box for sentences, a region's class is no stand-in for one that was left empty.
    typed = any(map(_has_sentence_box, labels))
    return merge_spans(
        replace(row, video=names[row.video], query="" if typed and not _has_sentence_box(row) else row.query)
        if isinstance(row, Label)
        else row
        for row in rows
    )


def _task_rows(place: str, task: dict[str, Any], fps: float | None, task_number: int) -> Iterator[Row]:
    data = values.mapping(task.get("data"), "`data`")
    annotations = values.items(task.get("annotations", task.get("completions")), "annotations") or [
        prediction
        for prediction in values.items(task.get("predictions"), "predictions")
        if isinstance(prediction, dict) and prediction.get("model_version") == _MODEL  # other models' are no labels
    ]
    regions: dict[tuple[int, str], list[Result]] = {}
    for number, annotation in enumerate(annotations):
        if not values.mapping(annotation, "an annotation").get("was_cancelled"):
            for index, result in enumerate(values.items(annotation.get("result"), "result")):
                if values.mapping(result, "a result").get("type") != "relation":
                    values.mapping(result.get("value"), "a result's value")
                    regions.setdefault((number, str(result.get("id", index))), []).append(result)
    if not regions:
        yield Problem(place, Outcome.LEFT_OUT, "it is not annotated, or was skipped")
    for count, ((number, name), results) in enumerate(regions.items(), 1):
        where = f"{place} region {shown(name)}"
        spans = next(filter(None, (_spans(result["value"], fps) for result in results)), None)
        if spans is None:
            yield Problem(where, Outcome.LEFT_OUT, f"this {shown(results[0].get('type'))} result has no times")
            continue
        ours = results[0].get("meta")
        ours = values.mapping(ours.get(_MODEL, {}) if isinstance(ours, dict) else {}, "`meta`")
        duration = results[0].get("original_length", ours.get("duration"))
        kept = {"id": task.get("id"), "data": data, "fps": fps, "results": [_emptied(result) for result in results]}
        yield Label(
            values.identifier(ours.get("qid", f"{task.get('id', task_number)}-{count}"), "qid"),
            _sentence(results),
            _address(data),
            spans,
            None if duration is None else values.number(duration, "original_length"),
            None if ours.get("group") is None else str(ours["group"]),
            values.mapping(ours.get("extra", {}), "`meta`") | _annotator(annotations[number]) | {FIELD: kept},
            where,
        )


def _annotator(annotation: dict[str, Any]) -> dict[str, str]:
    """An export gives the user's id, or the whole user."""
    user = annotation.get("completed_by")
    return annotated_by((user.get("email") or user.get("id")) if isinstance(user, dict) else user)


def _spans(value: dict[str, Any], fps: float | None) -> tuple[Span, ...]:
    if "ranges" not in value:
        return (_span(value),) if "start" in value else ()
    if fps is None:
        raise WhenaboutsError(
            f"Label Studio's ranges count frames at a rate that the export lacks; add {setting('fps')} with "
            "the frameRate of the project's <Video> tag (24 if it has none)"
        )
    # Frames count from 1, and the last is included.
    frames = [_span(values.mapping(each, "a range")) for each in values.items(value["ranges"], "ranges")]
    return tuple(Span((first - 1) / fps, last / fps) for first, last in frames)


def _span(value: dict[str, Any]) -> Span:
    return Span(values.number(value.get("start"), "a start"), values.number(value.get("end"), "an end"))


def _sentence(results: list[Result]) -> str:
    typed = [result["value"].get("text") for result in results if result.get("type") == "textarea"]
    classes = [result["value"].get(key) for result in results for key in ("timelinelabels", "labels")]
    lists = [[texts] if isinstance(texts, str) else values.items(texts, "the text") for texts in typed or classes]
    return " ".join(values.sentence(text, "the sentence") for texts in lists for text in texts).strip()


def _has_sentence_box(label: Label) -> bool:
    return any(result.get("type") == "textarea" for result in label.extra[FIELD]["results"])


def _emptied(result: Result) -> Result:
    """A result without its times and sentence, which are the label's to change."""
    value = {key: None if key in (*_TIME_KEYS, "text") else item for key, item in result["value"].items()}
    return {key: result[key] for key in ("from_name", "to_name", "type") if key in result} | {"value": value}


def _address(data: dict[str, Any]) -> str:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    files = (text for text in texts.values() if Path(text.partition("?")[0]).suffix.lower() in VIDEO_SUFFIXES)
    address = texts.get("video") or texts.get("video_url") or next(files, None) or texts.get("url", texts.get("audio"))
    if not address:
        raise RowError(f"`data` names no video: {shown(data)}")
    return address


def _video_names(addresses: set[str]) -> dict[str, str]:
    """The name that each video has on the user's own disk, or its whole path where two would share one."""
    paths = {
        address: unquote(address.partition("?d=")[2] or address.partition("?")[0])
        for address in addresses
        if _ADDRESS.match(address)
    }
    names = {address: _UPLOAD_PREFIX.sub("", path).rpartition("/")[2] for address, path in paths.items()}
    uses = Counter(name for name, _ in {(names[address], path) for address, path in paths.items()})
    unique = {address: name if uses[name] == 1 else paths[address] for address, name in names.items()}
    return {address: unique.get(address, address) for address in addresses}


def write(labels: Sequence[Label], path: Path) -> None:
    tasks: dict[tuple[str, str], dict[str, Any]] = {}
    for number, label in enumerate(labels):
        try:
            kept = label.extra.get(FIELD) or {"data": {"video": label.video}, "results": _NEW_REGION}
            task = tasks.setdefault(
                (label.video, str(kept.get("id"))),
                ({} if kept.get("id") is None else {"id": kept["id"]})
                | {"data": kept["data"], "predictions": [{"model_version": _MODEL, "result": []}]},
            )
            for index, span in enumerate(label.spans):
                task["predictions"][0]["result"] += [
                    _filled(result, f"w{number}-{index}", label, span, kept.get("fps")) for result in kept["results"]
                ]
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise WhenaboutsError(f"qid {label.qid!r}: its `{FIELD}` field is damaged; remove it") from error
    write_json(list(tasks.values()), path)


def _filled(result: Result, region: str, label: Label, span: Span, fps: Any) -> Result:
    value = dict(result["value"])
    if "ranges" in value:
        first = round(span.start * fps) + 1
        value["ranges"] = [{"start": first, "end": max(round(span.end * fps), first)}]
    if "start" in value:
        value |= {"start": span.start, "end": span.end}
    if "text" in value:
        value["text"] = [label.query]
    extra = {key: item for key, item in label.extra.items() if key != FIELD}
    ours = {"qid": label.qid, "duration": label.duration, "group": label.group, "extra": extra}
    return {"id": region, **result, "value": value, "meta": {_MODEL: ours}}
